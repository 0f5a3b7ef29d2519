"""Syncing the drives with their remotes, and following what other machines have purged."""

from __future__ import annotations

from afterwit.memory.drives import Drives, DriveStatus
from afterwit.memory.service import Memory
from afterwit.sharing import purge
from afterwit.system.errors import AfterwitError, NothingToDo


def sync_all(memory: Memory) -> list[DriveStatus]:
    """Sync every drive that has a remote. One that fails does not stop the others."""
    if not any(drive.url for drive in Drives(memory).listing()):
        raise NothingToDo("No drive has a remote. Name one with `afterwit drive remote URL`.")
    failures = _synced(memory, only_own=False)
    if failures:
        failures[0].args = (" ".join(map(str, failures)),)
        raise failures[0]
    return Drives(memory).listing()


def sync_own_drive(memory: Memory) -> None:
    """Sync one's own drive, if it has a remote."""
    for failure in _synced(memory, only_own=True):
        raise failure


def _synced(memory: Memory, *, only_own: bool) -> list[AfterwitError]:
    drives = Drives(memory)
    failures = drives.sync_each(only_own=only_own)
    if drives.purged:
        purge.erase_copies(memory, drives.purged)
    return failures
