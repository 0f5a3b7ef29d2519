"""Starting the worker that indexes history. Nothing waits for it."""

from __future__ import annotations

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history.paths import every_index
from afterwit.system import background, files
from afterwit.system.background import Job

EVERYWHERE = "everywhere"


def start_indexing(
    settings: Settings, project: Workspace | None, *, everywhere: bool = False
) -> None:
    """Start a worker, unless history is off and has left nothing to delete."""
    options = settings.history
    if options.is_on or (not options.is_paused and every_index(settings.home)):
        root = str(project.root) if project else ""
        reach = EVERYWHERE if everywhere else ""
        background.start(files.private_folder(settings.home), Job.INDEX_HISTORY, root, reach)
