"""Reading one of the project's files, if it is text that may be searched."""

from __future__ import annotations

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

from afterwit.code import kinds

MAX_BYTES = 1_000_000
_MINIFIED_LINE_LENGTH = 400  # On average, over the file.
# The path may have become a link or a pipe since it was listed.
_SAFE_OPEN_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Contents(NamedTuple):
    text: str  # Not masked.
    digest: bytes


def read(root: Path, path: str) -> Contents | None:
    """Return a file's contents, or None if it is not one to search or cannot be read."""
    if kinds.is_off_limits(path):
        return None
    data = _read_regular_file(root / path)
    if data is None or b"\0" in data or _is_minified(path, data):
        return None
    return Contents(data.decode("utf-8-sig", "replace"), hashlib.sha256(data).digest()[:16])


def _read_regular_file(file: Path) -> bytes | None:
    """Return a file's bytes, unless it is special, too large, behind a link or unreadable."""
    try:
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES or file.resolve() != file:
            return None
        with open(file, "rb", opener=_open_safely) as stream:
            return stream.read(status.st_size)
    except OSError:
        return None


def _open_safely(name: str, flags: int) -> int:
    return os.open(name, flags | _SAFE_OPEN_FLAGS)


def _is_minified(path: str, data: bytes) -> bool:
    line_count = max(data.count(b"\n"), 3)  # A short file may be one long line.
    return len(data) > _MINIFIED_LINE_LENGTH * line_count and not kinds.is_prose(path)
