"""Starting work that outlives a hook."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

NESTED = "AFTERWIT_NESTED"  # Hooks do nothing under it, so no work of ours can set off more of itself.


def start(home: Path, module: str, *arguments: str) -> None:
    """From afterwit's own folder, since Python would import from a project that it was started in."""
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        cwd=home,
        env={**os.environ, "AFTERWIT_HOME": str(home), NESTED: "1"},
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
