"""Undoing a turn when the user types the command inside the agent."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from afterwit.checkpoints import messages, notifications
from afterwit.checkpoints.service import Checkpoints
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.undo import EditsClash, NeedsConsent, Report
from afterwit.config.settings import Settings
from afterwit.hosts.host import Host, Reply
from afterwit.hosts.sessions import Session
from afterwit.system.errors import BadInput

_OPTIONS = {"redo", "yes", "force"}
_TURN_ID = re.compile("[0-9a-f]{4,12}")
_OVER_TO_THE_AGENT = (
    "Nothing was undone yet, since the user has said more than the command. Run "
    "`afterwit checkpoints`, choose what they mean, and run `afterwit undo ID` or "
    "`afterwit undo ID -- PATH`. Ask if that is not clear. Add no --force or --yes by yourself."
)
_HAS_ASKED = "Nothing was changed yet. The user has been asked whether to go on."


def carry_out(settings: Settings, host: Host, session: Session, words: Sequence[str]) -> Reply:
    """Undo or redo this session's last turn that changed files, or the one with a given id."""
    ids = [word for word in words if word not in _OPTIONS]
    if len(ids) > 1 or not all(map(_TURN_ID.fullmatch, ids)):
        return Reply(_OVER_TO_THE_AGENT)
    is_redo = "redo" in words
    command = f"{host.command_prefix}undo{' redo' if is_redo else ''}"
    if not ids and {"yes", "force"} & set(words):  # By now the latest may be another turn.
        raise BadInput(f"`yes` and `force` need the turn's id. {command} alone gives it.")
    turn_id = ids[0] if ids else None
    turns = Checkpoints(settings, session.project, session.name)
    try:
        if is_redo:
            report = turns.redo(turn_id, force="force" in words)
        else:
            report = turns.undo(turn_id, force="force" in words, is_agreed="yes" in words)
    except NeedsConsent as question:
        files = messages.listed([change.path for change in question.files])
        doubt = f"Not all of this may be the agent's: {question.reason}. It would undo {files}."
        return Reply(_HAS_ASKED, f"{doubt} To go on: {command} {question.turn_id} yes")
    except EditsClash as clash:
        cost = f"That would overwrite later edits in {messages.listed(clash.paths)}."
        return Reply(_HAS_ASKED, f"{cost} To go on: {command} {clash.turn_id} force")
    notices = notifications.take(Store(settings, Path(session.root)), session.name)
    done = " ".join(["It is done. Read the files again before you edit them.", *notices])
    way_back = f"{host.command_prefix}undo{'' if is_redo else ' redo'} takes this back."
    return Reply(done, " ".join([*_sentences(report, "Redid" if is_redo else "Undid"), way_back]))


def _sentences(report: Report, verb: str) -> Iterator[str]:
    subject = report.checkpoint.subject.partition(": ")[2]
    files = messages.listed([change.path for change in report.files]) or "no file had to change"
    yield f"{verb} “{subject}”: {files}."
    yield from messages.by_reason("Left alone:", report.skipped)
    yield from report.notices
