"""When the drives are synced in the background. Hooks ask, so this loads little and runs no git."""

from __future__ import annotations

import hashlib
import time
from contextlib import suppress

from afterwit.config.settings import Settings
from afterwit.memory.storage import mounts, sources
from afterwit.system import background, files
from afterwit.system.background import Job

_SECONDS_BETWEEN_LOOKS = 60


def sync_if_due(settings: Settings) -> None:
    """At once if a drive has changed here; else once a minute, for what others have pushed."""
    if not (links := mounts.linked(settings.home, settings.drive)):
        return
    stamp = settings.home / "cache" / "synced"
    state = hashlib.sha256(
        ascii([[*sources.walk(link.root)] for link in links if link.is_writable]).encode()
    ).digest()
    with suppress(FileNotFoundError):
        if (
            stamp.read_bytes() == state
            and 0 <= time.time() - stamp.stat().st_mtime < _SECONDS_BETWEEN_LOOKS
        ):
            return
    files.private_folder(settings.home)
    files.replace(stamp, state, durable=False)
    background.start(settings.home, Job.SYNC, str(settings.drive))
