"""Having a running `afterwit-mcp` do a hook's lookup, since it can keep the model loaded.

Both ends are here. A server gives the very answer that the hook would have found, or none.
"""

import hashlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts.sessions import Session
from afterwit.reminders.context import Context
from afterwit.system import channel, files
from afterwit.system.errors import AfterwitError
from afterwit.system.source_checksum import source_stamp
from afterwit.system.version import VERSION

if TYPE_CHECKING:
    from afterwit.system.listener import Listener

_FOLDER = "run"
# What the gate and the indexes are made of. A server whose code is older than the files must not
# fill an index, or screen for a hook.
_DECIDING_PACKAGES = (
    "config",
    "history",
    "memory.index",
    "memory.model",
    "notes",
    "reminders",
    "screen",
    "screen.rules",
    "search",
)


class _Question(NamedTuple):
    # Only to be compared: a host may give its servers other variables than its hooks.
    settings: str
    session: dict[str, Any]
    root: str  # Of the project that the agent's shell is in. Empty if there is none.
    prompt: str


def ask(
    settings: Settings, session: Session, project: Workspace | None, prompt: str, timeout: float
) -> Context | None:
    """Return a server's lookup, or None if no server gives one in time."""
    root = str(project.root) if project else ""
    question = _Question(_comparable(settings), session._asdict(), root, prompt)
    name = _channel_name(session.main_folder or session.root)
    answer = channel.ask(settings.home / _FOLDER, name, question, timeout)
    return Context(*answer) if answer else None


class Answerer:
    """The server's end. While it is closed, hooks do their lookups themselves."""

    def __init__(self, home: Path, drive: str | None) -> None:
        self._home = home
        self._drive = drive
        self._loaded_code = source_stamp(*_DECIDING_PACKAGES)
        self._listener: Listener | None = None

    def move_to(self, project: Workspace | None) -> None:
        """Answer for this project, in any of its worktrees, and no longer for any other."""
        from afterwit.system.listener import Listener

        self.close()
        with suppress(AfterwitError, OSError):
            served = _main_folder(project)
            folder = files.private_folder(self._home, _FOLDER)
            self._listener = Listener(folder, _channel_name(served), partial(self._answer, served))

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener = None

    def _answer(self, served: str, fields: list[Any]) -> Context | None:
        with suppress(Exception):  # The hook meets the same fault, and reports it.
            if source_stamp(*_DECIDING_PACKAGES) == self._loaded_code:
                return _looked_up(Settings.load(self._drive), served, _Question(*fields))
        return None


def _looked_up(settings: Settings, served: str, question: _Question) -> Context | None:
    from afterwit.reminders.lookup import look_up

    session = Session(**question.session)
    project = Workspace(Path(question.root)) if question.root else None
    if {_main_folder(project), _main_folder(session.project)} != {served}:
        return None
    if question.settings != _comparable(settings):
        return None
    return look_up(settings, session, project, question.prompt)


def _main_folder(project: Workspace | None) -> str:
    return str(project.main_folder) if project else ""


def _comparable(settings: Settings) -> str:
    # Promotion is turned on for a server alone, and has no bearing on a lookup.
    return ascii(settings._replace(promotion=False))


def _channel_name(main_folder: str) -> str:
    """Return a name that only the same version in the same place shares."""
    identity = (main_folder, VERSION, __file__)
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:10]
