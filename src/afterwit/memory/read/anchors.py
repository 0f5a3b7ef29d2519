"""Tying an entry to the files and symbols that it names, to notice when the code moves on.

An anchor is written as `path` or `path#symbol`. An entry's anchors are separated by commas.
So are its hashes, each written as `KEY-HASH`: a hash of the anchor, and one of a definition of its
symbol. They do not spell the symbol out, since `password=1a2b3c` would look like a secret.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afterwit.config.workspace import Workspace
from afterwit.memory.model.entry import StaleAnchor
from afterwit.system.errors import GitFailed

_PATH = r"""(?x)
    (?<![\w/:~.@-]) (?:\./)?
    ( (?:[\w.@-]+/)+[\w.@-]*    # src/app
    | [\w.-]+\.[A-Za-z]\w{0,9}  # app.py
    | \w+file                   # Makefile
    ) (?![\w/])
"""
_SYMBOL = r"""(?x)
      `([A-Za-z_]\w{2,})(?:\(\))?`                             # `name` or `name()`
    | \b([A-Za-z_]\w+)\(\)                                     # name()
    | \b([A-Za-z_]\w*(?:[a-z][A-Z]|[A-Za-z0-9]_[A-Za-z])\w*)   # camelCase or snake_case
"""
_MAX_ANCHORS = 8
_MAX_FILE_BYTES = 1_000_000
_MAX_HASHES_PER_ANCHOR = 3


class Anchors:
    """Finds and checks anchors in one project, as it is at present."""

    def __init__(self, project: Workspace) -> None:
        self._project = project
        self._text_by_path: dict[str, str | None] = {}
        self._definitions_by_anchor: dict[str, list[str]] = {}

    def named_in(self, text: str) -> str:
        """Return the anchors for the files and symbols that a text names and the project has."""
        named = dict.fromkeys(path.rstrip("./") for path in re.findall(_PATH, text))
        existing = [path for path in named if self._exists(path)]
        paths = self._not_ignored(existing[:_MAX_ANCHORS])
        if not paths:
            return ""
        symbols = _symbols_in(text)
        anchors = []
        for path in paths:
            anchors += self._anchors_in_file(path, symbols)
        return ", ".join(anchors[:_MAX_ANCHORS])

    def hashes_of(self, anchors: str) -> str:
        """Return the hashes by which `stale` can tell that these anchors' symbols have changed."""
        hashes = []
        for anchor in _listed(anchors):
            definitions = self._definitions_of(anchor)
            # With a hash for each, another method of the same name may be added to the file.
            if len(definitions) > min(len(set(definitions)), _MAX_HASHES_PER_ANCHOR):
                definitions = [_as_one(definitions)]
            hashes += [f"{_hash(anchor)}-{definition}" for definition in definitions]
        return ", ".join(hashes)

    def stale(self, anchors: str, hashes: str) -> Iterator[StaleAnchor]:
        """Yield those of an entry's anchors that are gone, or no longer fit its hashes."""
        pairs = re.findall(r"\b(\w{6})-(\w{6})\b", hashes)
        for anchor in _listed(anchors):
            if not self._is_present(anchor):
                yield StaleAnchor(anchor, is_gone=True)
                continue
            recorded = {value for key, value in pairs if key == _hash(anchor)}
            if not recorded or self._text_of(anchor.partition("#")[0]) is None:
                continue
            definitions = self._definitions_of(anchor)
            if not recorded <= {*definitions, _as_one(definitions)}:
                yield StaleAnchor(anchor, is_gone=not definitions)

    def _anchors_in_file(self, path: str, symbols: list[str]) -> list[str]:
        """Return an anchor for each of the symbols that a file has, or else one for the file."""
        text = self._text_of(path) or ""
        return [f"{path}#{symbol}" for symbol in symbols if _has_word(text, symbol)] or [path]

    def _is_present(self, anchor: str) -> bool:
        path, _, symbol = anchor.partition("#")
        if not self._exists(path):
            return False
        if not symbol:
            return True
        text = self._text_of(path)
        return text is None or _has_word(text, symbol)

    def _definitions_of(self, anchor: str) -> list[str]:
        """Return a hash of each definition of an anchor's symbol, in the order of the hashes."""
        path, _, symbol = anchor.partition("#")
        if not symbol:
            return []
        if anchor not in self._definitions_by_anchor:
            from afterwit.syntax.definitions import definitions_of

            found = definitions_of(symbol, path, self._text_of(path) or "")
            self._definitions_by_anchor[anchor] = sorted(map(_hash, found))
        return self._definitions_by_anchor[anchor]

    def _exists(self, path: str) -> bool:
        """Return whether a path exists inside the project.

        An anchor may have come with a pull, and must not be a way to ask about other files of the
        machine.
        """
        real_path = os.path.realpath(self._project.root / path)
        if self._project.root not in Path(real_path).parents:
            return False
        return os.path.exists(real_path)  # noqa: PTH110 - `Path.exists` raises for some paths.

    def _text_of(self, path: str) -> str | None:
        """Return the text of a file, or None if it is too large to read or is no file."""
        if path not in self._text_by_path:
            self._text_by_path[path] = _read(self._project.root / path)
        return self._text_by_path[path]

    def _not_ignored(self, paths: list[str]) -> list[str]:
        """Return the paths that git does not ignore.

        What is ignored, such as a build's output, comes and goes without the entry being wrong.
        """
        if not paths:
            return paths
        git = self._project.git
        if not git:
            return paths
        stdin = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
        try:
            ignored = git.paths("check-ignore", "-z", "--stdin", stdin=stdin, accept=(0, 1))
        except GitFailed:
            return paths
        return [path for path in paths if f"./{path}" not in ignored]


def _symbols_in(text: str) -> list[str]:
    """Return the words of a text that look like names in code, each once."""
    without_paths = re.sub(_PATH, " ", text)
    # Only one of a match's groups has text.
    symbols = ("".join(groups) for groups in re.findall(_SYMBOL, without_paths))
    return list(dict.fromkeys(symbols))


def _listed(anchors: str) -> list[str]:
    stripped = (anchor.strip() for anchor in anchors.split(",")[:_MAX_ANCHORS])
    return [anchor for anchor in stripped if anchor]


def _has_word(text: str, word: str) -> bool:
    # The word comes first in the pattern, which lets `re` skip ahead to it.
    escaped = re.escape(word)
    return bool(re.search(rf"{escaped}(?<!\w{escaped})(?!\w)", text))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def _as_one(hashes: list[str]) -> str:
    return _hash(" ".join(hashes))


def _read(file: Path) -> str | None:
    """Return a file's text without a BOM, and with a line feed for any line ending."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= _MAX_FILE_BYTES:
            return file.read_text("utf-8", "replace").removeprefix("\ufeff")
    return None
