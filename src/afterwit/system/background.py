"""Starting work that outlives a hook."""

from __future__ import annotations

import os
import subprocess
import sys
from enum import Enum
from pathlib import Path

from afterwit.system import NESTED


class Job(Enum):
    """What `afterwit.worker` can do. The value starts its lines in the error log."""

    CHECKPOINT = "checkpoint"
    INDEX_NOTES = "index"
    INDEX_CODE = "code index"
    INDEX_HISTORY = "history"
    DREAM = "dream"
    SYNC = "sync"


def start(home: Path, job: Job, *arguments: str) -> None:
    """Start a worker process, and do not wait for it.

    It runs in afterwit's own folder, since Python would import from a project that it started in.
    """
    subprocess.Popen(
        [sys.executable, "-m", "afterwit.worker", job.value, *arguments],
        cwd=home,
        env={**os.environ, "AFTERWIT_HOME": str(home), NESTED: "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
