"""Where a project's store is. A session's start needs no more of the checkpoints than this."""

from __future__ import annotations

import time
from pathlib import Path

from afterwit.config.folders import Folders
from afterwit.config.workspace import Workspace
from afterwit.system import agent_folder


def store_folder(home: Path, root: Path) -> Path:
    """Return the store of the folder at `root`. It follows that folder when it is renamed."""
    folders = Folders(home)
    last = None if root.is_dir() else folders.holder(root, time.time())  # A turn may delete it.
    folder = last if last and last.path == root else folders.at(root)
    return home / "checkpoints" / folder.key


def has_snapshot(home: Path, root: Path) -> bool:
    return (store_folder(home, root) / "index").exists()


def continue_deleted_store(
    home: Path, root: Path, *, since: float = 0.0, to_undo: bool = False
) -> None:
    """Give a new folder the turns of the deleted one whose path it has, if it is that project.

    It is if it has the same remote; if a turn that was under way at `since` made it; or if it is
    empty, and the user wants `to_undo` there.
    """
    if not root.is_dir():
        return
    folders = Folders(home)
    folder = folders.at(root)
    previous = folders.predecessor(folder)
    if not previous or folders.has_turns(folder) or not folders.has_turns(previous):
        return
    is_made_in_the_turn = 0 < since <= folder.stays[0].since
    is_empty = all(child.name == agent_folder.NAME for child in root.iterdir())
    is_cloned_again = bool(previous.origin) and previous.origin == Workspace(root).remote
    if is_made_in_the_turn or (to_undo and is_empty) or is_cloned_again:
        folders.take_key(folder, previous)
