"""Tying an entry to the files and symbols that it names, so that it is noticed when the code moves on."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afterwit.config.workspace import Workspace
from afterwit.system.errors import GitFailed

_PATH = r"(?<![\w/:~.@-])(?:\./)?((?:[\w.@-]+/)+[\w.@-]*|[\w.-]+\.[A-Za-z]\w{0,9}|\w+file)(?![\w/])"
_SYMBOL = r"`([A-Za-z_]\w{2,})(?:\(\))?`|\b([A-Za-z_]\w+)\(\)|\b([A-Za-z_]\w*(?:[a-z][A-Z]|[A-Za-z0-9]_[A-Za-z])\w*)"
_MOST = 8
_LARGEST_FILE = 1_000_000


class Anchors:
    """Of one project, as it is now."""

    def __init__(self, project: Workspace) -> None:
        self._project = project
        self._words: dict[str, set[str] | None] = {}

    def named_in(self, text: str) -> str:
        """As `path` or `path#symbol`, separated by commas."""
        named = (path.rstrip("./") for path in re.findall(_PATH, text))
        paths = self._kept_by_git(
            [path for path in dict.fromkeys(named) if self._is_there(path)][:_MOST]
        )
        if not paths:
            return ""
        symbols = dict.fromkeys(
            "".join(groups) for groups in re.findall(_SYMBOL, re.sub(_PATH, " ", text))
        )
        return ", ".join(
            [anchor for path in paths for anchor in self._in_file(path, [*symbols])][:_MOST]
        )

    def gone(self, anchors: str) -> list[str]:
        return [
            anchor
            for anchor in map(str.strip, anchors.split(",")[:_MOST])
            if anchor and not self._holds(anchor)
        ]

    def _in_file(self, path: str, symbols: list[str]) -> Iterator[str]:
        found = [symbol for symbol in symbols if symbol in (self._words_of(path) or ())]
        yield from [f"{path}#{symbol}" for symbol in found] or [path]

    def _holds(self, anchor: str) -> bool:
        path, _, symbol = anchor.partition("#")
        if not self._is_there(path):
            return False
        return not symbol or (words := self._words_of(path)) is None or symbol in words

    def _is_there(self, path: str) -> bool:
        """An anchor may have come with a pull, and must not be a way to ask about other files of the machine."""
        place = os.path.realpath(self._project.root / path)
        return self._project.root in Path(place).parents and os.path.exists(place)  # noqa: PTH110 - it raises less.

    def _words_of(self, path: str) -> set[str] | None:
        """None for what is too large to read, or no file."""
        if path not in self._words:
            self._words[path], file = None, self._project.root / path
            with suppress(OSError):
                if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
                    self._words[path] = set(re.findall(r"\w+", file.read_text("utf-8", "replace")))
        return self._words[path]

    def _kept_by_git(self, paths: list[str]) -> list[str]:
        """What is ignored, such as a build's output, comes and goes without the entry being wrong."""
        if paths and (git := self._project.git):
            with suppress(GitFailed):
                asked = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
                ignored = git.paths("check-ignore", "-z", "--stdin", stdin=asked, accept=(0, 1))
                return [path for path in paths if f"./{path}" not in ignored]
        return paths
