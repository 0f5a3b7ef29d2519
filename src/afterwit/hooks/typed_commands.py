"""Carrying out the commands that the user types inside the agent, where that falls to the hook."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from afterwit.config.settings import Settings
from afterwit.hooks import review_command, undo_command
from afterwit.hosts.host import Host, Reply
from afterwit.hosts.sessions import Session
from afterwit.hosts.typed import Typed
from afterwit.screen.masking import mask
from afterwit.system.errors import AfterwitError
from afterwit.system.escape import escape_unsafe

_Command = Callable[[Settings, Host, Session, Sequence[str]], Reply]
_COMMANDS: dict[str, _Command] = {
    "undo": undo_command.carry_out,
    "review": review_command.carry_out,
}


def carry_out(settings: Settings, host: Host, session: Session, typed: Typed) -> Reply:
    """Return what came of a command, or an empty reply if it is for the agent to follow."""
    command = _COMMANDS.get(typed.name)
    if not (command and host.shows_warnings):  # The user would not see its questions.
        return Reply()
    return _guarded(command, settings, host, session, typed.words)


def finish(settings: Settings, host: Host, session: Session) -> Reply:
    """Do at a turn's end what its command had to leave until the transcript bore it out."""
    reply = _guarded(review_command.settle, settings, host, session, session.to_settle)
    return reply._replace(context="")


def _guarded(
    command: _Command, settings: Settings, host: Host, session: Session, words: Sequence[str]
) -> Reply:
    try:
        reply = command(settings, host, session, words)
    except AfterwitError as error:
        reply = Reply("Nothing was changed. The user has been shown why.", mask(str(error)))
    for_the_user = reply.warning and f"afterwit: {escape_unsafe(reply.warning)}"
    return Reply(f"afterwit: {reply.context}", for_the_user)
