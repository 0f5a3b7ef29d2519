"""The process that `upkeep` starts. It exits when the caches are up to date."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path

from afterwit import faults, settings
from afterwit.errors import Busy, explained
from afterwit.locking import locked
from afterwit.memory import upkeep
from afterwit.memory.actor import USER
from afterwit.memory.operations import Memory
from afterwit.screen.masking import mask
from afterwit.workspace import Workspace

if __name__ == "__main__":
    drive, root = sys.argv[1:]
    try:
        if sys.platform != "win32":
            os.nice(10)
        options = settings.Settings.load(drive)
        with suppress(Busy), locked(upkeep.lock_file(options.home), patience=1):
            Memory(options, Workspace(Path(root)) if root else None, USER).catch_up()
    except Exception as error:
        faults.record(settings.home(), f"index: {mask(str(explained(error)))}")
