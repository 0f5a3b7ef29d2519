"""The project folders that the page can switch between."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from afterwit.config.folders import Folders
from afterwit.hosts import sessions


class ProjectFolders:
    """The folder in which the page was started, and each in which an agent has worked.

    An empty path stands for "no project".
    """

    def __init__(self, home: Path, start: str) -> None:
        self._known = Folders(home)
        self._present = [folder for folder in self._known.all.values() if folder.is_there]
        of_sessions = [session.root for session in sessions.known(home) if session.root]
        with_turns = [str(each.path) for each in self._present if self._known.has_turns(each)]
        with_notes = [str(each.path) for each in self._present if each.uses]
        listed = map(self._followed, [start, *of_sessions, *with_turns])
        self.listed = [path for path in dict.fromkeys(listed) if not path or Path(path).is_dir()]
        self._allowed = {*self.listed, *with_notes}

    def find(self, path: str) -> str | None:
        """Return where the folder that was at this path is now. None if that is not known."""
        present = self._followed(path)
        return present if present in self._allowed else None

    def with_notes_of(self, workspace: str) -> str:
        """Return a folder of the project with this workspace. Empty if this machine has none."""
        users = [folder for folder in self._present if workspace in folder.uses]
        # A fork is told its upstream's notes too.
        users.sort(key=lambda folder: folder.origin != workspace)
        return str(users[0].path) if users else ""

    def name_of(self, path: str) -> str:
        """Return as much of the end of a path as tells it from the others."""
        if not path:
            return "No project"
        others = [Path(other).parts for other in self.listed if other != path]
        return str(Path(*_distinct_end(Path(path).parts, others)))

    def _followed(self, path: str) -> str:
        if not path or Path(path).is_dir():
            return path
        moved = (str(each.path) for each in self._present if each.has_been_at(Path(path)))
        return next(moved, path)


def _distinct_end(parts: Sequence[str], others: Sequence[Sequence[str]]) -> Sequence[str]:
    for length in range(1, len(parts)):
        if all(other[-length:] != parts[-length:] for other in others):
            return parts[-length:]
    return parts
