"""The process that `upkeep` starts. It exits when the caches are up to date."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path

from afterwit.config import settings
from afterwit.config.workspace import Workspace
from afterwit.memory.index import background_indexing
from afterwit.memory.model.actor import USER
from afterwit.memory.service import Memory
from afterwit.screen.masking import mask
from afterwit.system import error_log
from afterwit.system.errors import Busy, as_afterwit_error
from afterwit.system.locking import locked

if __name__ == "__main__":
    drive, root = sys.argv[1:]
    try:
        if sys.platform != "win32":
            os.nice(10)
        options = settings.Settings.load(drive)
        with suppress(Busy), locked(background_indexing.lock_file(options.home), timeout=1):
            Memory(options, Workspace(Path(root)) if root else None, USER).catch_up()
    except Exception as error:
        error_log.record(settings.home(), f"index: {mask(str(as_afterwit_error(error)))}")
