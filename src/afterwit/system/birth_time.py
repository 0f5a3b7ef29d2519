"""When a file was made. A rename keeps that, and a reused inode number does not."""

from __future__ import annotations

import os
import sys
from pathlib import Path

_AT_FDCWD = -100
_STATX_BTIME = 0x800
_STATX_BYTES = 256
_BTIME_OFFSET = 80


def birth_time(path: Path) -> int:
    """Return nanoseconds since 1970, or zero if the file system does not record it."""
    if sys.platform == "win32":
        status = path.stat()
        # Before Python 3.12 it went by the other name, whose meaning is to change.
        return int(getattr(status, "st_birthtime_ns", status.st_ctime_ns))
    elif sys.platform == "linux":  # noqa: RET505 - mypy needs the chain.
        return _by_statx(path)
    else:
        return int(getattr(path.stat(), "st_birthtime", 0) * 1e9)


def _by_statx(path: Path) -> int:
    """Ask Linux itself, since Python's `os.stat` leaves the time out there."""
    import ctypes
    import struct

    statx = getattr(ctypes.CDLL(None), "statx", None)
    result = ctypes.create_string_buffer(_STATX_BYTES)
    if not statx or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, result):
        return 0
    (filled,) = struct.unpack_from("I", result)
    seconds, nanoseconds = struct.unpack_from("qI", result, _BTIME_OFFSET)
    return int(seconds * 10**9 + nanoseconds) if filled & _STATX_BTIME else 0
