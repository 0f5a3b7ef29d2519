"""Where a project's history is, and whether it has one. Hooks ask, so this loads little."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace, normalise_remote
from afterwit.system import files
from afterwit.system.birth_time import birth_time


class IndexPaths(NamedTuple):
    """The folder of one project's index. All its clones and worktrees share it."""

    folder: Path

    @classmethod
    def of(cls, home: Path, project: Workspace | None) -> "IndexPaths":
        identity = project.origin if project else ""
        if Path(identity).is_absolute() and Path(identity).is_dir():
            identity += f" {birth_time(Path(identity))}"  # Another project may have had the path.
        name = hashlib.sha256(ascii(identity).encode()).hexdigest()[:20]
        return cls(all_indexes(home) / name)

    @property
    def database(self) -> Path:
        return self.folder / "index.db"

    @property
    def vectors(self) -> Path:
        return self.folder / "vectors.db"

    @property
    def root(self) -> Path:
        """The file that names the project's folder."""
        return self.folder / "root"

    @property
    def lock(self) -> Path:
        return self.folder / "index.lock"

    @property
    def queue_lock(self) -> Path:
        return self.folder / "queue.lock"

    @property
    def vectors_lock(self) -> Path:
        return self.folder / "vectors.lock"

    def make(self) -> None:
        files.private_folder(self.folder.parents[2], *self.folder.parts[-3:])


def every_index(home: Path) -> list[IndexPaths]:
    return [IndexPaths(folder) for folder in all_indexes(home).glob("*")]


def all_indexes(home: Path) -> Path:
    return home / "cache" / "sessions"


def why_not(settings: Settings, project: Workspace | None) -> str:
    """Return why a project has no history, or "" if it has one."""
    if settings.history.is_paused:
        return "History is off, since AFTERWIT_HISTORY says so."
    if not settings.history.is_on:
        return "History is off. The user can turn it on: `afterwit config history.index on`."
    if project and any(_covers(name, project) for name in settings.history.excluded):
        return "This project has no history, since the setting history.exclude names it."
    return ""


def _covers(name: str, project: Workspace) -> bool:
    """Return whether a folder or an address is the project's, or lies above or in it."""
    folder = Path(name).expanduser()
    if folder.is_absolute():
        folder = folder.resolve()
        if any(
            place.is_relative_to(folder) or folder.is_relative_to(place)
            for place in (project.root, project.main_folder)
        ):
            return True
        return (folder / ".git").exists() and Workspace(folder).origin == project.origin
    address = normalise_remote(name) or normalise_remote(f"https://{name}")
    return f"{project.remote}/".startswith(f"{address}/")


def repository_of(project: Workspace | None) -> str:
    """Return the name under which a clone's commits are indexed."""
    return ascii(str(project.repository_folder)) if project else ""
