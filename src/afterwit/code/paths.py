"""What is kept about a project's index outside the project, where no clone or pull can supply it."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from afterwit.system import files


class IndexPaths(NamedTuple):
    folder: Path

    @classmethod
    def of(cls, home: Path, root: Path) -> IndexPaths:
        return cls(home / "cache" / "code" / hashlib.sha256(os.fsencode(root)).hexdigest()[:16])

    def make(self) -> None:
        for folder in (*reversed(self.folder.parents[:3]), self.folder):
            files.private_folder(folder)

    @property
    def lock(self) -> Path:
        return self.folder / "lock"

    @property
    def spare_database(self) -> Path:
        """Used when the project's own place is taken or cannot be written."""
        return self.folder / "memory.db"

    @property
    def built(self) -> Path:
        """There once a build has been finished."""
        return self.folder / "built"

    @property
    def failed(self) -> Path:
        """Touched when a build in the background fails or is refused."""
        return self.folder / "failed"
