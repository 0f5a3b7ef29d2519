"""What a hook or a search has no time for: indexing many notes, and making many vectors."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from afterwit import background, files
from afterwit.errors import Busy
from afterwit.locking import locked
from afterwit.settings import Settings
from afterwit.workspace import Workspace


def lock_file(home: Path) -> Path:
    return files.private_folder(home, "cache") / "upkeep.lock"


def is_under_way(home: Path) -> bool:
    try:
        with suppress(OSError), locked(lock_file(home), patience=0):
            pass
    except Busy:
        return True
    return False


def start(settings: Settings, project: Workspace | None) -> None:
    if not is_under_way(settings.home):
        root = str(project.root) if project else ""
        background.start(settings.home, "afterwit.memory.worker", str(settings.drive), root)
