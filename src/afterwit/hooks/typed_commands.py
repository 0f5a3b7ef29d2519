"""Carrying out `undo` and `review` when the user types them inside the agent."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from afterwit.checkpoints import messages, notifications
from afterwit.checkpoints.service import Checkpoints
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.undo import NeedsConsent, Report
from afterwit.config.settings import Settings
from afterwit.hosts.commands import Typed
from afterwit.hosts.host import Host, Reply
from afterwit.hosts.sessions import Session
from afterwit.screen.masking import mask
from afterwit.system.errors import AfterwitError, NeedsForce
from afterwit.system.escape import escape_unsafe

_WORDS_OF_UNDO = {"redo", "yes", "force"}
_TURN_ID = re.compile("[0-9a-f]{4,12}")
_SHOWN_TO_THE_USER = "The user has been shown the details."


def carry_out(settings: Settings, host: Host, session: Session, typed: Typed) -> Reply:
    """Return what came of a command, or an empty reply if it is for the agent to follow."""
    words = [word.lower() for word in typed.words]
    try:
        if typed.name == "undo":
            return _undo(settings, host, session, words)
        if typed.name == "review":
            from afterwit.hooks import review_command

            return review_command.carry_out(settings, host, session, words)
    except AfterwitError as error:
        return _reply(f"Nothing was changed. {_SHOWN_TO_THE_USER}", mask(str(error)))
    return Reply()


def _undo(settings: Settings, host: Host, session: Session, words: Sequence[str]) -> Reply:
    """Undo or redo this session's last turn that changed files, or the one with a given id."""
    ids = [word for word in words if word not in _WORDS_OF_UNDO]
    if len(ids) > 1 or not all(map(_TURN_ID.fullmatch, ids)):
        return Reply()  # The user has said in words which turn they mean.
    turn_id = ids[0] if ids else None
    turns = Checkpoints(settings, session.project, session.name)
    again = " ".join([f"{host.command_prefix}undo", *words])
    is_redo = "redo" in words
    try:
        if is_redo:
            report = turns.redo(turn_id, force="force" in words)
        else:
            report = turns.undo(turn_id, force="force" in words, is_agreed="yes" in words)
    except NeedsConsent as question:
        files = messages.listed([change.path for change in question.files])
        named = again if turn_id else f"{again} {question.turn_id}"
        doubt = f"Not all of this may be the agent's: {question.reason}. It would undo {files}."
        return _reply(
            f"Nothing was changed yet. {_SHOWN_TO_THE_USER}", f"{doubt} To go on: {named} yes"
        )
    except NeedsForce as clash:
        return _reply(
            f"Nothing was changed. {_SHOWN_TO_THE_USER}", f"{clash} To go on: {again} force"
        )
    notices = notifications.take(Store(settings, Path(session.root)), session.name)
    done = " ".join(["It is done. Read the files again before you edit them.", *notices])
    way_back = f"{host.command_prefix}undo{'' if is_redo else ' redo'} takes this back."
    return _reply(done, " ".join([*_sentences(report, "Redid" if is_redo else "Undid"), way_back]))


def _sentences(report: Report, verb: str) -> Iterator[str]:
    subject = report.checkpoint.subject.partition(": ")[2]
    files = messages.listed([change.path for change in report.files]) or "no file had to change"
    yield f"{verb} “{subject}”: {files}."
    yield from messages.by_reason("Left alone:", report.skipped)


def _reply(for_the_agent: str, for_the_user: str) -> Reply:
    return Reply(f"afterwit: {for_the_agent}", f"afterwit: {escape_unsafe(for_the_user)}")
