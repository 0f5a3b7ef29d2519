"""Reading and replacing files that people also edit."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from afterwit.system.errors import BadFile

BOM = "\ufeff"


def decode(data: bytes, name: object) -> str:
    """Return a file's text with its BOM and line endings, so that it encodes to the same bytes."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(f"{name}:{line} is not UTF-8. Save the file as UTF-8.") from None


def newline_of(text: str) -> str:
    """Return the line ending that a new line in this text should have: the one that most have."""
    if text.count("\r\n") * 2 > text.count("\n"):
        return "\r\n"
    return "\n"


def replace(
    path: Path,
    data: bytes,
    *,
    scratch: Path | None = None,
    new_mode: int = 0o666,
    durable: bool = True,
) -> None:
    """Replace a file's contents atomically, keeping its mode.

    The data is first written to `scratch`, which must be on the same file system. `new_mode` is
    for a file that does not exist yet. With `durable`, the data is flushed to the disk.
    """
    scratch = scratch or path.with_name(f".{path.name}.{os.getpid()}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    old_mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    scratch.unlink(missing_ok=True)

    def open_with_mode(name: str, flags: int) -> int:
        return os.open(name, flags, old_mode or new_mode)

    try:
        with open(scratch, "xb", opener=open_with_mode) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if old_mode is not None:
            scratch.chmod(old_mode)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def private_folder(path: Path, *below: str) -> Path:
    """Make a folder and the nested folders `below` it, and return the innermost.

    Only the owner can enter those that are made. One that exists is left as it is.
    """
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in below:
        path = path / name
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
