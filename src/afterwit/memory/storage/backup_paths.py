"""Where `notes_backup` keeps its copies. Every hook asks, so this loads little and runs no git."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from afterwit.config import settings
from afterwit.config.folders import Folders
from afterwit.memory.model.location import Location

_FOLDER = "afterwit/notes-1"  # The number is the format's version.
_IN_HOME = "notes-1"
_PRIVATE = "private"
_SHARED = "shared"


def copies(place: Location) -> list[Path]:
    """Return the files that may have copies of a notes file's lines. The first takes new ones.

    The main worktree also has those of the worktrees that were removed.
    """
    git_folder = _git_folder(project_root(place))
    if not git_folder:
        return _copies_without_git(place)
    kind = _SHARED if place.is_shared else _PRIVATE
    if (git_folder / "commondir").is_file():
        return [git_folder.parent.parent / _FOLDER / f"{kind}-{git_folder.name}.txt"]
    folder = git_folder / _FOLDER
    orphans = [
        copy
        for copy in sorted(folder.glob(f"{kind}-*.txt"))
        if not (git_folder / "worktrees" / copy.stem.removeprefix(f"{kind}-")).exists()
    ]
    return [folder / f"{kind}.txt", *orphans]


def _copies_without_git(place: Location) -> list[Path]:
    """Return the private file's copy in afterwit's home.

    The shared file gets none: without git, a lost line cannot be told from a deleted one.
    """
    home = settings.home()
    if place.is_shared or not (place.store.exists() or (home / _IN_HOME).is_dir()):
        return []
    return [home / _IN_HOME / Folders(home).at(project_root(place)).id / f"{_PRIVATE}.txt"]


def all_copies(place: Location) -> list[Path]:
    """Return the copies of every notes file of a repository, in any of its worktrees."""
    own = copies(place)
    return sorted(own[0].parent.glob("*.txt")) if own else []


def project_root(place: Location) -> Path:
    """Return the folder of the project that a notes file is in."""
    return place.store.parents[place.file.count("/")]


def _git_folder(root: Path) -> Path | None:
    """Return a work tree's own git folder, or None if it has none."""
    folder = root / ".git"
    with suppress(OSError, ValueError):
        if folder.is_file():
            folder = (root / folder.read_text("utf-8").removeprefix("gitdir:").strip()).resolve()
        if (folder / "HEAD").is_file():
            return folder
    return None
