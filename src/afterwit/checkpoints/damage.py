"""Noticing that a store's objects are damaged. A crash can leave the newest ones empty.

Git takes an empty object for one that it has, so it would never write it again.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from afterwit.checkpoints.store import Store
from afterwit.system.errors import GitFailed

_CHECKED_FILE = "checked"  # Holds when the system had started, as of the last full check.
_FLAG_FILE = "damaged"
_SAMPLE = 100
_ZLIB_FIRST_BYTE = b"\x78"
_SAME_BOOT_SECONDS = 60
_GIT_COMPLAINTS = (
    "is empty",
    "corrupt",
    "inflate",
    "unable to unpack",
    "unable to read tree",
    "bad object",
    "bad tree",
    "not a tree object",
    "not a valid object",
    "reference broken",
)


def is_damaged(store: Store, *, thorough: bool) -> bool:
    """Return whether the store needs repair. All of it is looked at only after a restart.

    With `thorough` it always is, which takes a fifth of a second for 50,000 files.
    """
    if (store.folder / _FLAG_FILE).exists():
        return True
    is_new_boot = abs(_boot_time() - _last_checked_boot(store)) > _SAME_BOOT_SECONDS
    objects = loose_objects(store)
    if not all(map(_starts_like_an_object, islice(objects, _SAMPLE))):
        return True
    if (is_new_boot or thorough) and any(not entry.stat().st_size for entry in objects):
        return True
    if is_new_boot:
        (store.folder / _CHECKED_FILE).write_text(str(_boot_time()))
    return False


def note_failure(store: Store, error: GitFailed) -> bool:
    """Flag the store for repair if this error points to damage, and return whether it does."""
    if not any(complaint in str(error).lower() for complaint in _GIT_COMPLAINTS):
        return False
    flag(store)
    return True


def flag(store: Store) -> None:
    (store.folder / _FLAG_FILE).touch()


def clear_flag(store: Store) -> None:
    (store.folder / _FLAG_FILE).unlink(missing_ok=True)


def loose_objects(store: Store) -> Iterator[os.DirEntry[str]]:
    for folder in list(os.scandir(store.folder / "objects")):
        if len(folder.name) == 2:
            for entry in list(os.scandir(folder)):
                if not entry.name.startswith("tmp_"):
                    yield entry


def _starts_like_an_object(entry: os.DirEntry[str]) -> bool:
    """Return False for a file that is empty or, as some file systems leave it, full of zeros."""
    with open(entry, "rb", buffering=0) as file:  # noqa: PTH123 - `Path` costs a hook more.
        return file.read(1) == _ZLIB_FIRST_BYTE


def _boot_time() -> float:
    """Return about when the system started. Sleep moves it too, which costs just one check."""
    return time.time() - time.monotonic()


def _last_checked_boot(store: Store) -> float:
    with suppress(FileNotFoundError, ValueError):
        return float((store.folder / _CHECKED_FILE).read_text())
    return 0.0
