"""Starting a project's first build. Every prompt hook asks, so this loads nothing slow and waits for nothing."""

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
    """Whether it started one: it does if the project has no index, and none is being built."""
    places = IndexPaths.of(home, root)
    databases = (root / agent_folder.NAME / agent_folder.CODE_INDEX, places.spare_database)
    if places.built.exists() and any(database.exists() for database in databases):
        return False
    if (
        places.failed.exists()
        and time.time() - places.failed.stat().st_mtime < _SECONDS_BEFORE_RETRY
    ):
        return False
    places.make()
    try:
        with locked(places.lock, timeout=0):
            background.start(home, Job.INDEX_CODE, str(drive), str(root))
    except Busy:
        return False
    return True
