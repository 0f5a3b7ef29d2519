"""Where a project's store is. A session's start needs no more of the checkpoints than this."""

from __future__ import annotations
import json
import time
from contextlib import suppress
from pathlib import Path
from afterwit.config.folders import Folders
from afterwit.system import agent_folder


_LONGEST_TURN = 12 * 3600


def store_folder(home: Path, root: Path) -> Path:
    """Return the store of the folder at `root`. It follows that folder when it is renamed."""
    stores = home / "checkpoints"
    folders = Folders(home)
    if not root.is_dir():  # A turn may have deleted it.
        last = folders.holder(root, time.time())
        if last and last.path == root:
            return stores / last.key
    folder = folders.at(root)
    if not (stores / folder.key).exists():
        previous = folders.predecessor(folder)
        if previous and _goes_on_at(root, stores / previous.key):
            folders.swap_keys(folder, previous)
            return stores / previous.key
    return stores / folder.key


def has_snapshot(home: Path, root: Path) -> bool:
    return (store_folder(home, root) / "index").exists()


def _goes_on_at(root: Path, store: Path) -> bool:
    """Return whether a new folder was made by a turn of the old, or to undo the old one's loss."""
    with suppress(OSError, ValueError, LookupError):
        ledger = store / "ledger.json"
        is_recent = time.time() - ledger.stat().st_mtime < _LONGEST_TURN
        is_empty = all(child.name == agent_folder.NAME for child in root.iterdir())
        return is_recent and (is_empty or bool(json.loads(ledger.read_bytes())["turns"]))
    return False
