"""Starting the worker that does what a hook or a search has no time for.

That is indexing many notes, and making many vectors.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.system import background, files
from afterwit.system.background import Job
from afterwit.system.errors import Busy
from afterwit.system.locking import locked


def lock_file(home: Path) -> Path:
    """Return the file that the worker keeps locked while it runs."""
    return files.private_folder(home, "cache") / "upkeep.lock"


def is_under_way(home: Path) -> bool:
    """Return whether a worker is running."""
    try:
        with suppress(OSError), locked(lock_file(home), timeout=0):
            pass
    except Busy:
        return True
    return False


def start(settings: Settings, project: Workspace | None) -> None:
    """Start a worker, unless one is running."""
    if not is_under_way(settings.home):
        root = str(project.root) if project else ""
        background.start(settings.home, Job.INDEX_NOTES, str(settings.drive), root)
