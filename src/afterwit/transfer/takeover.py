"""Taking in the database that devin-memory's server entry names, each time that it has changed."""

from __future__ import annotations

import hashlib
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.hosts import inside_an_agent
from afterwit.memory.model.actor import AGENT, USER, Actor
from afterwit.memory.service import Memory
from afterwit.system import files
from afterwit.system.errors import BadFile
from afterwit.transfer import devin_database, server_configs
from afterwit.transfer.service import ImportOptions, import_from


def require_readable(file: Path) -> None:
    """Raise unless a file is such a database. Like devin-memory, take a missing one for empty."""
    if _has_content(file) and not devin_database.is_one(file):
        raise BadFile(f"{file} is not a database of devin-memory's, and has been left alone.")


def take_in(settings: Settings, file: Path) -> None:
    """Import what is new in a database, which stays as it is."""
    if not _has_content(file):
        return
    parts = [each for each in (file, Path(f"{file}-wal")) if each.exists()]
    state = ascii([(part.stat().st_size, part.stat().st_mtime_ns) for part in parts])
    name = hashlib.sha256(ascii((file.resolve(), settings.drive)).encode()).hexdigest()[:20]
    mark = files.private_folder(settings.home, "cache", "taken-in") / name
    if not (settings.drive.exists() and mark.exists() and mark.read_text() == state):
        import_from(Memory(settings, None, _actor_for(file)), file, ImportOptions())
        mark.write_text(state)


def _actor_for(file: Path) -> Actor:
    """An agent's shell and its host look alike, so there the user's own config must name it."""
    named = (store.path.resolve() for store in server_configs.stores(()))
    if inside_an_agent() and file.resolve() not in named:
        return AGENT
    return USER


def _has_content(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0
