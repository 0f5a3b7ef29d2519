"""Clearing the lock files that a killed git has left in the drive.

Git does not say who holds a lock, but only the index's is kept for long: full while `git commit`
has its editor open, and empty while a slow `git add` runs. We can write without that one, and
bring the index up to date next time.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from afterwit.system.errors import Busy

_SECONDS_UNTIL_STALE = 3.0
_SLOWEST_ADD_SECONDS = 60.0
_SLOWEST_WRITE_SECONDS = 60.0
_POLL_SECONDS = 0.02
_SMALLEST_INDEX_BYTES = 32  # A header and a checksum.


def clear_stale(root: Path, journal: Path) -> None:
    """Wait for git's locks in the drive, and remove those whose holder is dead.

    `journal` is the file that a write of ours makes before it runs git, and removes when done.
    """
    git_dir = root / ".git"
    locks = [git_dir / f"{name}.lock" for name in ("index", "HEAD", "config")]
    locks += git_dir.glob("refs/heads/**/*.lock")
    for lock in locks:
        with suppress(FileNotFoundError):  # There is no such lock, or its holder has let go.
            _clear_if_stale(root, lock, journal)


def _clear_if_stale(root: Path, lock: Path, journal: Path) -> None:
    status = _wait_until_stale(lock)
    if not _is_from_our_write(status, journal) and lock.name == "index.lock":
        if status.st_size >= _SMALLEST_INDEX_BYTES:
            raise Busy(f"Git is at work in {root}. Let it finish; if it is not, delete {lock}.")
        if time.time() - status.st_mtime < _SLOWEST_ADD_SECONDS:
            return
    lock.unlink()


def _wait_until_stale(lock: Path) -> os.stat_result:
    """Wait a few seconds at most for a lock to grow old, and return its status."""
    deadline = time.monotonic() + _SECONDS_UNTIL_STALE
    while True:
        status = lock.stat()
        age = time.time() - status.st_mtime
        if age >= _SECONDS_UNTIL_STALE or time.monotonic() >= deadline:
            return status
        time.sleep(_POLL_SECONDS)


def _is_from_our_write(lock_status: os.stat_result, journal: Path) -> bool:
    """Return whether a lock was made just after a write of ours began that never finished."""
    if not journal.exists():
        return False
    seconds_after_start = lock_status.st_mtime - journal.stat().st_mtime
    return 0 <= seconds_after_start < _SLOWEST_WRITE_SECONDS
