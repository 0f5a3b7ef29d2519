"""A first build, in the background. It exits when that is done."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from afterwit.code.paths import IndexPaths
from afterwit.code.service import Code
from afterwit.config import settings
from afterwit.config.workspace import Workspace
from afterwit.screen.masking import mask
from afterwit.system import error_log
from afterwit.system.errors import Busy, NoProject, TooLarge, as_afterwit_error


def build(root: Path, drive: str) -> None:
    try:
        Code(settings.Settings.load(drive), Workspace(root), timeout=2).index()
    except Busy:
        pass  # Another process is doing the same work.
    except Exception as error:
        IndexPaths.of(settings.home(), root).failed.touch()
        if not isinstance(error, NoProject | TooLarge):  # Whoever searches hears of those.
            error_log.record(settings.home(), f"code index: {mask(str(as_afterwit_error(error)))}")


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)  # The agent's own work comes first.
    build(Path(sys.argv[1]), sys.argv[2])
