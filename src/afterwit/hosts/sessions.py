"""The agent sessions that hooks have seen: where each works, where its transcript is, and whether a turn is open."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.system import files

_SHORT_ID = 8
_KEPT = 90 * 86_400


class Session(NamedTuple):
    name: str  # As `HOST/ID`.
    root: str = ""  # It stays put when the agent's shell moves into a subfolder.
    transcript: str = ""
    seen: float = 0.0
    is_open: bool = False
    turns: int = 0  # That have ended.
    offset: int = 0  # The transcript's size when the open turn began.
    is_primed: bool = False
    has_more_to_hear: bool = False  # Prime had to leave entries out.
    shown: Sequence[str] = ()  # The ids of the entries that are in its context.
    heard_until: int = 0  # In nanoseconds: what was indexed after that is news to it.
    notes_stamp: str = ""  # Of the notes files as they were then.
    warned: str = ""  # A hash of the last warning.

    @classmethod
    def load(cls, home: Path, name: str) -> Session:
        return _read(_file(home, name)) or cls(name)

    def root_for(self, project: Workspace | None) -> Path | None:
        """A linked worktree is a project of its own, even inside the session's."""
        if (
            project
            and Path(self.root) in project.root.parents
            and project.main_folder == project.root
        ):
            return Path(self.root)
        return project.root if project else None

    def save(self, home: Path) -> None:
        files.private_folder(home, "sessions")
        files.replace(
            _file(home, self.name),
            json.dumps(self._replace(seen=time.time())._asdict()).encode(),
            durable=False,
        )


def known(home: Path, within: float = _KEPT) -> list[Session]:
    """Newest first."""
    found = (_read(file) for file in (home / "sessions").glob("*.json") if _age(file) < within)
    return sorted(filter(None, found), key=lambda session: -session.seen)


def is_named(name: str, given: str) -> bool:
    """Either may lack its host, and the id may be cut short."""
    (host, _, own_id), (given_host, _, given_id) = name.rpartition("/"), given.rpartition("/")
    is_that_id = own_id.startswith(given_id) if len(given_id) >= _SHORT_ID else own_id == given_id
    return bool(given_id) and is_that_id and (host == given_host or not host or not given_host)


def forget_old(home: Path) -> None:
    for file in (home / "sessions").glob("*"):
        if _age(file) > _KEPT:
            file.unlink(missing_ok=True)


def is_a_repeat(home: Path, event: str, route: str) -> bool:
    """Whether this event has just come by another route: through Claude Code's settings as well as the host's own."""
    from afterwit.system.locking import locked

    last = _file(home, event).with_suffix(".event")
    with locked(files.private_folder(home, "sessions") / "lock", timeout=1):
        if _age(last) < 10 and last.read_text() != route:
            last.unlink()
            return True
        last.write_text(route)
        return False


def _read(file: Path) -> Session | None:
    with suppress(FileNotFoundError, ValueError, TypeError):  # The next hook writes it again.
        return Session(**json.loads(file.read_bytes()))
    return None


def _age(file: Path) -> float:
    with suppress(FileNotFoundError):
        return time.time() - file.stat().st_mtime
    return float("inf")


def _file(home: Path, name: str) -> Path:
    return home / "sessions" / f"{hashlib.sha256(ascii(name).encode()).hexdigest()[:20]}.json"
