"""Where a project's store is. A session's start needs no more of the checkpoints than this."""

from __future__ import annotations

import time
from pathlib import Path

from afterwit.config.folders import Folders
from afterwit.system import agent_folder


def store_folder(home: Path, root: Path) -> Path:
    """Return the store of the folder at `root`. It follows that folder when it is renamed."""
    folders = Folders(home)
    last = None if root.is_dir() else folders.holder(root, time.time())  # A turn may delete it.
    folder = last if last and last.path == root else folders.at(root)
    return home / "checkpoints" / folder.key


def has_snapshot(home: Path, root: Path) -> bool:
    return (store_folder(home, root) / "index").exists()


def continue_deleted_store(home: Path, root: Path, *, since: float = 0.0) -> None:
    """Give a new folder the turns of the deleted one whose path it has.

    That is right for a folder that a turn made in place of its own, and for an empty one that the
    user has made in order to undo. `since` is a time at which that turn was under way.
    """
    if not root.is_dir():
        return
    folders = Folders(home)
    folder = folders.at(root)
    previous = None if (home / "checkpoints" / folder.key).exists() else folders.predecessor(folder)
    is_made_in_the_turn = 0 < since <= folder.stays[0].since
    is_empty = previous and all(child.name == agent_folder.NAME for child in root.iterdir())
    if previous and (is_made_in_the_turn or is_empty):
        folders.swap_keys(folder, previous)
