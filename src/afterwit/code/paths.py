"""What is kept about a project's index outside the project, where no clone or pull can put it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from afterwit.config.folders import Folders
from afterwit.system import files


class IndexPaths(NamedTuple):
    """A project's folder in afterwit's cache, and the files in it."""

    folder: Path

    @classmethod
    def of(cls, home: Path, root: Path) -> IndexPaths:
        return cls(home / "cache" / "code" / Folders(home).at(root).key)

    def make(self) -> None:
        """Make the folder, and those above it up to afterwit's home, for their owner only."""
        files.private_folder(self.folder.parents[2], *self.folder.parts[-3:])

    @property
    def lock(self) -> Path:
        return self.folder / "lock"

    @property
    def spare_database(self) -> Path:
        """The index's file when its place in the project is taken or cannot be written."""
        return self.folder / "memory.db"

    @property
    def built(self) -> Path:
        """A file that exists once a build has been finished."""
        return self.folder / "built"

    @property
    def failed(self) -> Path:
        """A file that is touched when a build in the background fails or is refused."""
        return self.folder / "failed"
