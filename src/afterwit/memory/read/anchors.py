"""Tying an entry to the files and symbols that it names, to notice when the code moves on.

An anchor is written as `path` or `path#symbol`. An entry's anchors are separated by commas.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from afterwit.config.workspace import Workspace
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


class Anchors:
    """Finds and checks anchors in one project, as it is at present."""

    def __init__(self, project: Workspace) -> None:
        self._project = project
        self._words_by_path: dict[str, set[str] | None] = {}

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

    def missing(self, anchors: str) -> list[str]:
        """Return those of an entry's anchors that the project no longer has."""
        listed = [anchor.strip() for anchor in anchors.split(",")[:_MAX_ANCHORS]]
        return [anchor for anchor in listed if anchor and not self._is_present(anchor)]

    def _anchors_in_file(self, path: str, symbols: list[str]) -> list[str]:
        """Return an anchor for each of the symbols that a file has, or else one for the file."""
        found = [symbol for symbol in symbols if symbol in (self._words_of(path) or ())]
        return [f"{path}#{symbol}" for symbol in found] or [path]

    def _is_present(self, anchor: str) -> bool:
        path, _, symbol = anchor.partition("#")
        if not self._exists(path):
            return False
        if not symbol:
            return True
        words = self._words_of(path)
        return words is None or symbol in words

    def _exists(self, path: str) -> bool:
        """Return whether a path exists inside the project.

        An anchor may have come with a pull, and must not be a way to ask about other files of the
        machine.
        """
        real_path = os.path.realpath(self._project.root / path)
        if self._project.root not in Path(real_path).parents:
            return False
        return os.path.exists(real_path)  # noqa: PTH110 - `Path.exists` raises for some paths.

    def _words_of(self, path: str) -> set[str] | None:
        """Return the words in a file, or None if it is too large to read or is no file."""
        if path not in self._words_by_path:
            self._words_by_path[path] = _read_words(self._project.root / path)
        return self._words_by_path[path]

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


def _read_words(file: Path) -> set[str] | None:
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= _MAX_FILE_BYTES:
            return set(re.findall(r"\w+", file.read_text("utf-8", "replace")))
    return None
