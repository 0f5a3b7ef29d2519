"""Starting the first build of a project's index.

Every prompt hook calls this, so it loads nothing slow and waits for nothing.
"""

from __future__ import annotations

import time
from pathlib import Path

from afterwit.code.paths import IndexPaths
from afterwit.system import agent_folder, background
from afterwit.system.background import Job
from afterwit.system.errors import Busy
from afterwit.system.locking import locked

_SECONDS_BEFORE_RETRY = 24 * 3600


def start_first_build(home: Path, drive: Path, root: Path) -> bool:
    """Start a build in the background if there is no index, and none is being built.

    Return whether one was started.
    """
    paths = IndexPaths.of(home, root)
    if _is_built(paths, root) or _failed_recently(paths):
        return False
    paths.make()
    try:
        with locked(paths.lock, timeout=0):
            background.start(home, Job.INDEX_CODE, str(drive), str(root))
    except Busy:
        return False
    return True


def _is_built(paths: IndexPaths, root: Path) -> bool:
    project_database = root / agent_folder.NAME / agent_folder.CODE_INDEX
    return paths.built.exists() and (project_database.exists() or paths.spare_database.exists())


def _failed_recently(paths: IndexPaths) -> bool:
    if not paths.failed.exists():
        return False
    return time.time() - paths.failed.stat().st_mtime < _SECONDS_BEFORE_RETRY
