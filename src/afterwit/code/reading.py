"""Reading one of the project's files, if it is text that may be searched."""

from __future__ import annotations

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

from afterwit.code import kinds, notebooks

MAX_BYTES = 1_000_000
MAX_NOTEBOOK_BYTES = 50_000_000  # With its outputs. Its source has the limit of any file.
_MINIFIED_LINE_LENGTH = 400  # On average, over the file.
# The path may have become a link or a pipe since it was listed.
_SAFE_OPEN_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Contents(NamedTuple):
    text: str  # Not masked. Its lines end in "\n".
    digest: bytes
    cell_starts: tuple[int, ...] = ()  # In a notebook, the line at which each cell starts.
    prose: tuple[range, ...] = ()  # In a notebook, the lines that are not code.


class Reader:
    """Reads some of a project's files. It looks at each folder once, so do not keep it long."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._is_real_by_folder: dict[str, bool] = {}

    def read(self, path: str) -> Contents | None:
        """Return a file's contents, or None if it is not one to search or cannot be read."""
        if kinds.is_off_limits(path):
            return None
        is_notebook = path.endswith(notebooks.SUFFIX)
        data = self._read_regular_file(path, MAX_NOTEBOOK_BYTES if is_notebook else MAX_BYTES)
        if data is None or b"\0" in data:
            return None
        digest = hashlib.sha256(data).digest()[:16]
        text = data.decode("utf-8-sig", "replace")
        if not is_notebook:
            return None if _is_minified(path, data) else Contents(_with_lf(text), digest)
        source = notebooks.source_of(text)
        if not source or len(source.text) > MAX_BYTES:
            return None
        return Contents(_with_lf(source.text), digest, source.cell_starts, source.prose)

    def _read_regular_file(self, path: str, max_bytes: int) -> bytes | None:
        """Return a file's bytes, unless it is special, too large, behind a link or unreadable."""
        file = f"{self._root}/{path}"  # Not pathlib, which takes longer than the reading.
        try:
            status = os.lstat(file)
            if not stat.S_ISREG(status.st_mode) or status.st_size > max_bytes:
                return None
            if not self._is_real(path.rpartition("/")[0]):
                return None
            with open(file, "rb", opener=_open_safely) as stream:
                return stream.read(status.st_size)
        except OSError:
            return None

    def _is_real(self, folder: str) -> bool:
        """Return whether a folder is reached without a link."""
        if folder not in self._is_real_by_folder:
            path = self._root / folder
            self._is_real_by_folder[folder] = path.resolve() == path
        return self._is_real_by_folder[folder]


def _open_safely(name: str, flags: int) -> int:
    return os.open(name, flags | _SAFE_OPEN_FLAGS)


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _is_minified(path: str, data: bytes) -> bool:
    line_count = max(data.count(b"\n"), 3)  # A short file may be one long line.
    return len(data) > _MINIFIED_LINE_LENGTH * line_count and not kinds.is_prose(path)
