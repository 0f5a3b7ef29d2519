"""Reading and replacing files that people also edit."""

from __future__ import annotations

import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from afterwit.system.errors import BadFile

BOM = "\ufeff"
_WAIT_FOR_A_READER = 2.0  # In seconds.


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
        move(scratch, path)
    finally:
        remove(scratch, missing_ok=True)


def move(source: Path, target: Path) -> None:
    """Rename a file or folder, in place of any file at `target`."""
    _insisting(lambda: source.replace(target), target)


def remove(path: Path, *, missing_ok: bool = False) -> None:
    """Delete a file."""
    _insisting(lambda: path.unlink(missing_ok), path)


def remove_tree(folder: Path) -> None:
    """Delete as much of a folder as can be deleted. No link is followed."""
    import shutil  # Slow to load, for a hook.

    shutil.rmtree(folder, ignore_errors=True)
    if sys.platform == "win32" and folder.exists():
        # What is left is open or read-only, as all of git's objects are.
        def try_again(_function: object, path: str, _error: object) -> None:
            with suppress(OSError):
                if Path(path).is_file():
                    remove(Path(path))

        shutil.rmtree(folder, onerror=try_again)


def _insisting(change: Callable[[], object], path: Path) -> None:
    """Replace or delete the file at `path`, as other systems would let one.

    Windows refuses if the file is read-only, and while any program has it open: an editor, a virus
    scanner, or another afterwit.
    """
    deadline = time.monotonic() + _WAIT_FOR_A_READER
    was_read_only = False
    while True:
        try:
            change()
        except PermissionError:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                if was_read_only:
                    path.chmod(stat.S_IREAD)
                raise
            if path.is_file() and not path.is_symlink() and not os.access(path, os.W_OK):
                was_read_only = True
                path.chmod(stat.S_IWRITE)
            time.sleep(0.01)
        else:
            return


def private_folder(path: Path, *below: str) -> Path:
    """Make a folder and the nested folders `below` it, and return the innermost.

    Only the owner can enter those that are made. One that exists is left as it is.
    """
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in below:
        path = path / name
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
