"""The agent sessions that hooks have seen, in one small file each.

A session's file says where it works, where its transcript is, and whether a turn is open.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.system import files
from afterwit.system.errors import AfterwitError

_MIN_ID_PREFIX = 8
_SECONDS_KEPT = 90 * 86_400
_REPEAT_WITHIN_SECONDS = 10
_SIGN_OF_LIFE = 120  # Seconds.
_LONGEST_TURN = 12 * 3600


class Session(NamedTuple):
    """What the hooks remember of one session. The field names are the keys in its file."""

    name: str  # As `HOST/ID`.
    root: str = ""  # Its project. This stays put when the agent's shell moves into a subfolder.
    transcript: str = ""
    seen: float = 0.0  # When it was last saved.
    is_open: bool = False  # Whether a turn is under way.
    turns: int = 0  # How many have ended.
    offset: int = 0  # The transcript's size when the open turn began.
    is_primed: bool = False
    has_more_to_hear: bool = False  # Whether `prime` had to leave entries out.
    shown: Sequence[str] = ()  # The ids of the entries that are in its context.
    heard_until: int = 0  # In nanoseconds. What was indexed after that is new to it.
    notes_stamp: str = ""  # The state of the notes files at that time.
    is_compacted: bool = False  # If so, it is told of itself and not of the last session.
    main_folder: str = ""  # It outlives the root, if that is a worktree.
    left: Sequence[str] = ()  # The other projects that it has worked in, in order.
    waiting: Sequence[str] = ()  # The ids of the held entries that the user has been told of.
    to_settle: Sequence[str] = ()  # What this turn's prompt has answered to `review`.
    offered: Mapping[str, Sequence[str]] = {}  # By code: the held entries that the user was shown.
    warned: str = ""  # A hash of the last warning.

    @classmethod
    def load(cls, home: Path, name: str) -> "Session":
        """Return the saved session of this name, or else a new one."""
        return _read(_file(home, name)) or cls(name)

    @property
    def project(self) -> Workspace | None:
        return Workspace(Path(self.root)) if self.root else None

    def moved_to(self, root: Path | None) -> "Session":
        """Return the session in a folder, which may be another project's."""
        if str(root or "") == self.root:
            return self
        old = self.project
        new = Workspace(root) if root else None
        moved = self._replace(root=str(root or ""), main_folder="")
        with suppress(AfterwitError):  # A broken repository is reported by what needs it.
            moved = moved._replace(main_folder=str(new.main_folder) if new else "")
            if old and self.turns and old.is_marked and not (new and new.origin == old.origin):
                moved = moved._replace(left=list(dict.fromkeys([*self.left, self.root])))
        return moved

    def root_for(self, project: Workspace | None) -> Path | None:
        """Return the root to work in when the agent's shell is in `project`.

        That is the session's own root if the project lies below it. But a linked worktree is a
        project of its own, even there.
        """
        if not project:
            return None
        own_root = Path(self.root)
        if own_root in project.root.parents and project.main_folder == project.root:
            return own_root
        return project.root

    def project_at(self, folder: str) -> Workspace | None:
        """Return the project whose notes apply when the agent's shell is in this folder.

        Without git, nothing marks a project's root, so a subfolder counts as the session's.
        A hook whose host names no folder is in no project.
        """
        project = Workspace.find(folder) if folder else None
        if (
            project
            and self.root
            and not project.is_marked
            and Path(self.root) in project.root.parents
        ):
            return Workspace(Path(self.root))
        return project

    def save(self, home: Path) -> None:
        files.private_folder(home, "sessions")
        fields = self._replace(seen=time.time())._asdict()
        files.replace(_file(home, self.name), json.dumps(fields).encode(), durable=False)


def known(home: Path, within: float = _SECONDS_KEPT) -> list[Session]:
    """Return the sessions that were seen within so many seconds, newest first."""
    return sorted(latest_first(home, within), key=lambda session: -session.seen)


def latest_first(home: Path, within: float) -> Iterator[Session]:
    """Yield those sessions by their files' times, reading each only when it is asked for."""
    since = time.time() - within
    saved = []
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(home / "sessions") as children:
        for child in children:
            if child.name.endswith(".json"):
                with suppress(FileNotFoundError):
                    saved.append((child.stat().st_mtime, child.path))
    for modified, path in sorted(saved, reverse=True):
        if modified <= since:
            return
        session = _read(Path(path))
        if session:
            yield session


def in_mid_turn(home: Path) -> list[Session]:
    """Return the sessions that have a turn under way, newest first."""
    return [session for session in known(home, _LONGEST_TURN) if session.is_open]


def ending_a_turn(home: Path, host: str, folder: str) -> Session | None:
    """Return whose turn ends, for a host that does not say. `folder` is empty if that is unknown.

    That is the only one of the host's with a turn under way. In doubt this returns None:
    a turn that stays open can be undone, but one that is ended early misses its later edits.
    """
    recent = [each for each in known(home, _LONGEST_TURN) if each.name.startswith(f"{host}/")]
    if folder:
        project = Workspace.find(folder)
        recent = [each for each in recent if str(each.root_for(project) or "") == each.root]
    at_a_turn = [each for each in recent if each.is_open]
    if len(at_a_turn) != 1:
        return None
    later = recent[: recent.index(at_a_turn[0])]
    # One that has started and sent no prompt may be headless, and then announces only its end.
    return at_a_turn[0] if all(each.turns for each in later) else None


def at_work(home: Path) -> list[Session]:
    """Return those in mid-turn that still show life. One that was killed never ends its turn."""
    return [
        session
        for session in in_mid_turn(home)
        if min(time.time() - session.seen, _age_of_transcript(session)) < _SIGN_OF_LIFE
    ]


def project_of_a_shell(home: Path) -> Workspace | None:
    """Return the project of an agent's shell: that of the nearest session with a turn under way."""
    project = Workspace.find()
    if not project or project.is_marked:
        return project
    roots = {Path(each.root) for each in in_mid_turn(home) if each.root}
    around = (folder for folder in (project.root, *project.root.parents) if folder in roots)
    return Workspace(next(around, project.root))


def is_named(name: str, given: str) -> bool:
    """Return whether `given` refers to the session `name`.

    Either may lack its host, and the given id may be cut short.
    """
    host, _, session_id = name.rpartition("/")
    given_host, _, given_id = given.rpartition("/")
    if not given_id:
        return False
    if host and given_host and host != given_host:
        return False
    if len(given_id) >= _MIN_ID_PREFIX:
        return session_id.startswith(given_id)
    return session_id == given_id


def forget_old(home: Path) -> None:
    """Delete the files of the sessions that were last seen more than 90 days ago."""
    for file in (home / "sessions").glob("*"):
        if _age(file) > _SECONDS_KEPT:
            file.unlink(missing_ok=True)


def is_a_repeat(home: Path, event: str, route: str) -> bool:
    """Record an event, and return whether it has just come by another route.

    Some hosts send each event twice: through Claude Code's settings, and through their own.
    """
    from afterwit.system.locking import locked

    last_route = _file(home, event).with_suffix(".event")
    with locked(files.private_folder(home, "sessions") / "lock", timeout=1):
        if _age(last_route) < _REPEAT_WITHIN_SECONDS and last_route.read_text() != route:
            last_route.unlink()
            return True
        last_route.write_text(route)
        return False


def _read(file: Path) -> Session | None:
    try:
        return Session(**json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None  # The next hook writes it again.


def _age(file: Path) -> float:
    """Return the seconds since a file was changed. A missing file is infinitely old."""
    try:
        return time.time() - file.stat().st_mtime
    except FileNotFoundError:
        return float("inf")


def _age_of_transcript(session: Session) -> float:
    return _age(Path(session.transcript)) if session.transcript else float("inf")


def _file(home: Path, name: str) -> Path:
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()
    return home / "sessions" / f"{digest[:20]}.json"
