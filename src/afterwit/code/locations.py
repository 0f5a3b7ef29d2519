"""The files that a query points at: by a traceback's frames, by paths, or by modules' names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit.code import fields
from afterwit.code.lookup import Lookup
from afterwit.code.query import phrase

_MAX_MENTIONS = 200
_MAX_PARTS = 12
_SEPARATOR = re.compile(r"[/\\.]+|::")
_MENTION = re.compile(
    r"(?<![\w-])(?P<name>[\w-]+(?:(?:[/\\]+|\.|::)[\w-]+)+)"
    # How Python, most other languages, C#, TypeScript, PHP and Perl, and a link give a line.
    r"""(?:(?:", line |:|:line |\(| (?:on )?line |#L)(?P<line>\d{1,7})\b)?"""
)
_NAMES_OF_A_FOLDERS_OWN_FILE = ("__init__", "index", "mod")
_SOURCE_FOLDERS = ("src", "lib")  # Installing or building a project drops these from its paths.


class Location(NamedTuple):
    """How surely a query points at a file."""

    share: float  # 1, divided by the number of files that fit the same words.
    line: int | None = None  # From 1.
    depth: int | None = None  # Of a frame: how many frames of the project are further in.


class _Name(NamedTuple):
    """A path or a module's name, taken apart."""

    parts: tuple[str, ...]
    suffix: str  # Empty for a module.

    @classmethod
    def of_path(cls, path: str) -> _Name:
        *parts, suffix = _SEPARATOR.split(path) if "." in path else [*path.split("/"), ""]
        if len(parts) > 1 and parts[-1] in _NAMES_OF_A_FOLDERS_OWN_FILE:
            parts.pop()
        return cls(tuple(parts), suffix)


def locations_in(text: str, lookup: Lookup) -> dict[int, Location]:
    """Return the files that a text names, by their ids."""
    mentions = _mentions(text)
    finder = _Finder(lookup)
    locations: dict[int, Location] = {}
    depth = 0
    for name, line in mentions:
        file_ids = finder.files_named(name)
        for file_id in file_ids:
            location = Location(1 / len(file_ids), line, depth if line else None)
            known = locations.setdefault(file_id, location)
            if not known.line and location.share > known.share:
                locations[file_id] = location
        if file_ids and line:
            depth += 1
    return locations


def _mentions(text: str) -> list[tuple[str, int | None]]:
    """Return what looks like a path or a module, with its line. The innermost frame is first."""
    found = [(match["name"], match["line"]) for match in _MENTION.finditer(text)]
    frames = [(name, int(line)) for name, line in found if line]
    if any(name.endswith(".py") for name, _ in frames):  # Python alone prints the innermost last.
        frames.reverse()
    others = [(name, None) for name, line in found if not line]
    return list(dict.fromkeys([*frames, *others]))[:_MAX_MENTIONS]


class _Finder:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._names_by_ending: dict[tuple[str, ...], dict[int, _Name]] = {}

    def files_named(self, mention: str) -> list[int]:
        """Return the files that fit a path or a module's name best."""
        fits = list(self._fits_as_path(_Name.of_path(mention)))
        if not fits:
            fits = list(self._fits_as_module(tuple(_SEPARATOR.split(mention))[-_MAX_PARTS:]))
        best = max((fit for fit, _ in fits), default=0)
        return sorted({file_id for fit, file_id in fits if fit == best})

    def _fits_as_path(self, wanted: _Name) -> Iterator[tuple[int, int]]:
        """Yield how well each file fits, and its id. A path may be from another machine."""
        for file_id, name in self._ending_in(wanted.parts[-1:]).items():
            if name.suffix != wanted.suffix:
                continue
            shared = _shared_ending(name.parts, wanted.parts)
            is_all_of_file = all(part in _SOURCE_FOLDERS for part in name.parts[:-shared])
            # With only its name in common, it is likely another program's file.
            if shared > 1 or shared == len(wanted.parts) or is_all_of_file:
                yield shared, file_id

    def _fits_as_module(self, parts: tuple[str, ...]) -> Iterator[tuple[int, int]]:
        """The same for `shop.cart.Cart.total`, in which a class or a function may follow."""
        for end in range(2, len(parts) + 1):
            for file_id, name in self._ending_in(parts[end - 2 : end]).items():
                yield _shared_ending(name.parts, parts[:end]), file_id

    def _ending_in(self, parts: tuple[str, ...]) -> dict[int, _Name]:
        if parts not in self._names_by_ending:
            terms = fields.terms(" ".join(parts)).split()
            files = self._lookup.files(self._lookup.matching("path", phrase(terms)))
            names = {
                file_id: _Name.of_path(file.path.decode(errors="replace"))
                for file_id, file in files.items()
            }
            self._names_by_ending[parts] = {
                file_id: name
                for file_id, name in names.items()
                if name.parts[-len(parts) :] == parts
            }
        return self._names_by_ending[parts]


def _shared_ending(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    """Return how many parts at their ends two names have in common."""
    count = 0
    for one, other in zip(reversed(first), reversed(second), strict=False):
        if one != other:
            break
        count += 1
    return count
