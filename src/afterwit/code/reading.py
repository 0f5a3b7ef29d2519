"""Reading one of the project's files, if it is text that may be searched."""

from __future__ import annotations

import hashlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

from afterwit.code import kinds

MAX_BYTES = 1_000_000
_MINIFIED_LINE = 400  # On average, over the file.
# The path may have become a link or a pipe since it was listed.
_CAUTIOUSLY = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Contents(NamedTuple):
    text: str  # Not masked.
    digest: bytes


def read(root: Path, path: str) -> Contents | None:
    if kinds.is_off_limits(path):
        return None
    file = root / path
    try:
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES or file.resolve() != file:
            return None
        with open(
            file, "rb", opener=lambda name, flags: os.open(name, flags | _CAUTIOUSLY)
        ) as stream:
            data = stream.read(status.st_size)
    except OSError:
        return None
    if b"\0" in data or (
        len(data) > _MINIFIED_LINE * max(data.count(b"\n"), 3) and not kinds.is_prose(path)
    ):
        return None
    return Contents(data.decode("utf-8-sig", "replace"), hashlib.sha256(data).digest()[:16])
