"""Having a running `afterwit-mcp` do a hook's lookup, since it can keep the model loaded.

Both ends are here. A server gives the very answer that the hook would have found, or none.
"""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts.sessions import Session
from afterwit.reminders.context import Context
from afterwit.system import channel, files
from afterwit.system.version import VERSION

if TYPE_CHECKING:
    from afterwit.system.listener import Listener

_FOLDER = "run"


class _Question(NamedTuple):
    settings: (
        str  # Only to be compared. A host may give its servers other variables than its hooks.
    )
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


def serve(home: Path, drive: str | None, project: Workspace | None) -> "Listener":
    """Start answering the hooks of one project, in any of its worktrees."""
    from afterwit.system.listener import Listener

    served = _main_folder(project)

    def answer(fields: list[Any]) -> Context | None:
        try:
            return _answer(Settings.load(drive), served, _Question(*fields))
        except Exception:  # The hook meets the same fault, and reports it.
            return None

    return Listener(files.private_folder(home, _FOLDER), _channel_name(served), answer)


def _answer(settings: Settings, served: str, question: _Question) -> Context | None:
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
    """Return a name that only the same installation shares. A server outlives an upgrade."""
    identity = (main_folder, VERSION, __file__, Path(__file__).stat().st_mtime_ns)
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:10]
