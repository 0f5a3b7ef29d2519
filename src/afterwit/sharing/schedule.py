"""When the drives are synced in the background. Hooks ask, so this loads little and runs no git."""

from __future__ import annotations

import time
from contextlib import suppress

from afterwit.config.settings import Settings
from afterwit.memory import signatures
from afterwit.system import background, files
from afterwit.system.background import Job

_SECONDS_BETWEEN_SYNCS = 60


def sync_if_due(settings: Settings) -> None:
    """Start a sync in the background if one is due.

    That is at once if a drive has changed here. Else it is once a minute, for what others push.
    """
    state = signatures.of_synced_drives(settings).encode()
    if not state:
        return
    stamp = settings.home / "cache" / "synced"
    with suppress(FileNotFoundError):
        is_unchanged = stamp.read_bytes() == state
        age = time.time() - stamp.stat().st_mtime
        if is_unchanged and 0 <= age < _SECONDS_BETWEEN_SYNCS:
            return
    files.private_folder(settings.home)
    files.replace(stamp, state, durable=False)
    background.start(settings.home, Job.SYNC, str(settings.drive))
