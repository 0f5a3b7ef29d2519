"""Reading and replacing files that people also edit."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from afterwit.system.errors import BadFile

BOM = "\ufeff"


def decode(data: bytes, name: object) -> str:
    """The text of a file, BOM and line endings included, so that encoding it gives the same bytes."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadFile(f"{name}:{line} is not UTF-8. Save the file as UTF-8.") from None


def newline_of(text: str) -> str:
    """The line ending that a new line in this text should have."""
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def replace(
    path: Path,
    data: bytes,
    *,
    scratch: Path | None = None,
    new_mode: int = 0o666,
    durable: bool = True,
) -> None:
    """Swap in new contents whole or not at all. `scratch` must be on the same file system."""
    scratch = scratch or path.with_name(f".{path.name}.{os.getpid()}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    old_mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    scratch.unlink(missing_ok=True)
    try:
        with open(
            scratch, "xb", opener=lambda name, flags: os.open(name, flags, old_mode or new_mode)
        ) as file:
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
    """Make a folder that only its owner can enter, unless it exists, and so each one below it. Returns the last."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return private_folder(path / below[0], *below[1:]) if below else path
