"""A first build, in the background. It exits when that is done."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from afterwit import faults, settings
from afterwit.code.operations import Code
from afterwit.code.places import Places
from afterwit.errors import Busy, NoProject, TooLarge, explained
from afterwit.screen.masking import mask
from afterwit.workspace import Workspace


def build(root: Path, drive: str) -> None:
    try:
        Code(settings.Settings.load(drive), Workspace(root), patience=2).index()
    except Busy:
        pass  # Another process is doing the same work.
    except Exception as error:
        Places.of(settings.home(), root).failed.touch()
        if not isinstance(error, NoProject | TooLarge):  # Whoever searches hears of those.
            faults.record(settings.home(), f"code index: {mask(str(explained(error)))}")


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)  # The agent's own work comes first.
    build(Path(sys.argv[1]), sys.argv[2])
