"""Whether the memory's files have changed, from their stats alone. Every hook asks."""

from __future__ import annotations

import hashlib

from afterwit.config.settings import Settings
from afterwit.config.workspace import NOTES_NAME, Workspace
from afterwit.memory.storage import mounts


def of_notes(settings: Settings, project: Workspace | None) -> str:
    """Return a signature of every file that could hold news for this project."""
    from afterwit.memory.storage import sources  # The end of a turn needs neither.
    from afterwit.notes.folder import signature

    drives = sources.scan(sources.drives(settings.home, settings.drive), [])
    names = (NOTES_NAME, sources.PRIVATE_NOTES)
    own = [signature(project.root / name) for name in names] if project else []
    return _hashed(([source.signature for source in drives], own))


def of_synced_drives(settings: Settings) -> str:
    """Return a signature of what a sync would push. It is empty if no drive has a remote."""
    links = mounts.linked(settings.home, settings.drive)
    if not links:
        return ""
    from afterwit.notes.folder import walk

    return _hashed([list(walk(link.root)) for link in links if link.is_writable])


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
