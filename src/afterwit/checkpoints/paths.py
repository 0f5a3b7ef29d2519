"""Where a project's store is. A session's start needs no more of the checkpoints than this."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path


def store_folder(home: Path, root: Path) -> Path:
    return home / "checkpoints" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


def has_snapshot(home: Path, root: Path) -> bool:
    return (store_folder(home, root) / "index").exists()
