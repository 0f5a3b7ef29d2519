"""What is remembered of an agent session from one hook to the next."""

from __future__ import annotations

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit import files
from afterwit.workspace import Workspace

_MONTH = 30 * 86_400


class Session(NamedTuple):
    """`root` stays put when the agent's shell moves into a subfolder. `warned` is a hash of the last warning."""

    name: str
    root: str = ""
    warned: str = ""

    @classmethod
    def load(cls, home: Path, name: str) -> Session:
        with suppress(FileNotFoundError, ValueError, TypeError):  # It is a cache.
            return cls(*json.loads(_file(home, name).read_bytes()))
        return cls(name)

    def root_for(self, project: Workspace | None) -> Path | None:
        """A linked worktree is a project of its own, even inside the session's."""
        if project and Path(self.root) in project.root.parents and project.main_folder == project.root:
            return Path(self.root)
        return project.root if project else None

    def save(self, home: Path) -> None:
        if self != self.load(home, self.name):
            files.private_folder(files.private_folder(home) / "cache")
            files.replace(_file(home, self.name), json.dumps(self).encode())


def forget_old(home: Path) -> None:
    for file in _file(home, "").parent.glob("*.json"):
        with suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > _MONTH:
                file.unlink()


def _file(home: Path, name: str) -> Path:
    return home / "cache/sessions" / f"{hashlib.sha256(ascii(name).encode()).hexdigest()[:20]}.json"
