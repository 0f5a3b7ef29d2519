"""A lock between processes, which the system frees when its holder dies.

This is not `filelock` for two reasons. Importing that takes longer than a whole hook may. And a git
child must inherit the lock, or it could go on writing after its parent was killed and the next
writer had begun.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from afterwit.system.errors import Busy

LOCK_TIMEOUT = 30.0


@contextmanager
def locked(path: Path, timeout: float = LOCK_TIMEOUT) -> Iterator[int]:
    """Hold the lock at `path`, and yield its descriptor for children to inherit."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + timeout
        while not _try_to_acquire(descriptor):
            if time.monotonic() > deadline:
                raise Busy(
                    f"Another afterwit has held {path} for {timeout:.0f} seconds. "
                    "Try again when it is done."
                )
            time.sleep(0.005)
        yield descriptor
    finally:
        os.close(descriptor)


def _try_to_acquire(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
