"""When the drives are synced in the background. Hooks ask, so this loads little and runs no git."""

from __future__ import annotations

import time
from contextlib import suppress

from afterwit.config.settings import Settings
from afterwit.memory import signatures
from afterwit.system import background, files
from afterwit.system.background import Job

_SECONDS_BETWEEN_LOOKS = 60


def sync_if_due(settings: Settings) -> None:
    """At once if a drive has changed here; else once a minute, for what others have pushed."""
    state = signatures.of_synced_drives(settings).encode()
    if not state:
        return
    stamp = settings.home / "cache" / "synced"
    with suppress(FileNotFoundError):
        if (
            stamp.read_bytes() == state
            and 0 <= time.time() - stamp.stat().st_mtime < _SECONDS_BETWEEN_LOOKS
        ):
            return
    files.private_folder(settings.home)
    files.replace(stamp, state, durable=False)
    background.start(settings.home, Job.SYNC, str(settings.drive))
