"""Recording that a turn begins or ends.

What cannot be done at once is left to a worker, and waited for only briefly.
"""

from __future__ import annotations

import hashlib
import time
from pathlib import Path

from afterwit.checkpoints import inbox, messages, notifications
from afterwit.checkpoints.recorder import (
    BEGIN,
    END,
    END_AGAIN,
    SESSION_END,
    Event,
    Recorded,
    Recorder,
)
from afterwit.checkpoints.scan import TooSlowForHook
from afterwit.checkpoints.store import Store
from afterwit.config.settings import Settings
from afterwit.hosts.host import HookEvent, HookType, Reply
from afterwit.hosts.sessions import Session
from afterwit.system import background
from afterwit.system.background import Job
from afterwit.system.errors import AfterwitError, Busy, Declined, as_afterwit_error

_LOCK_TIMEOUT = 1.0
_WORKER_TIMEOUT = 3.0  # Seconds from the start of the hook.
_KINDS = {
    HookType.PROMPT: BEGIN,
    HookType.TURN_END: END,
    HookType.TURN_END_AGAIN: END_AGAIN,
    HookType.SESSION_END: SESSION_END,
}
_STILL_SAVING = (
    "The snapshot is still being taken. Undo may not cover what changes in the next moments."
)
_READ_AGAIN = (
    "afterwit: the files on disk are not as you left them. Read them again before you edit them."
)


def record_turn(
    settings: Settings, session: Session, hook: HookEvent, *, takes_context: bool
) -> Reply:
    """Record the beginning or end of a turn, and at its beginning tell the agent of any undo.

    `takes_context` is whether the host lets a prompt hook speak to the model.
    """
    if settings.checkpoints.mode == "off":
        return Reply()
    started = time.time()
    undo_notices = []
    faults = []
    try:
        if not session.root:
            raise Declined(messages.NO_PROJECT)
        store = Store(settings, Path(session.root))
        event = _event_for(hook, started)
        warnings = _record(store, event)
        if event.kind == BEGIN and takes_context:
            undo_notices = notifications.take(store, hook.session)
    except (AfterwitError, OSError) as error:
        warnings = [f"This turn has no checkpoint. {as_afterwit_error(error)}"]
        if not isinstance(error, Declined):
            faults = warnings
    context = ""
    if undo_notices:
        context = "\n".join([_READ_AGAIN, *undo_notices])
    return Reply(context, _warn_once(settings, session, warnings), faults)


def _event_for(hook: HookEvent, started: float) -> Event:
    kind = _KINDS[hook.type]
    return Event(
        kind=kind,
        session=hook.session,
        key=hook.turn,
        subject=messages.subject_of(hook.prompt) if kind == BEGIN else "",
        liveness_file=hook.transcript,
        time=started,
        due=started + _WORKER_TIMEOUT,
    )


def _warn_once(settings: Settings, session: Session, warnings: list[str]) -> str:
    """Return the warnings as one text, unless they are the last that this session was given.

    The same warning at every turn would teach people to read none.
    """
    if not warnings:
        return ""
    digest = hashlib.sha256(ascii(warnings).encode()).hexdigest()
    if digest == session.warned:
        return ""
    session._replace(warned=digest).save(settings.home)
    return "afterwit: " + " ".join(warnings)


def _record(store: Store, event: Event) -> list[str]:
    """Record an event, here or through a worker. Return what the user should be warned of."""
    result: Recorded | str
    try:
        with inbox.opened(store, _LOCK_TIMEOUT, in_hook=True) as ledger:
            result = Recorder(ledger, in_hook=True).record(event._replace(due=float("inf")))
        if event.kind != BEGIN and ledger.needs_gc:
            _start_worker(store)
    except (TooSlowForHook, Busy):
        result = _record_in_worker(store, event)
    if isinstance(result, str):
        return [result]
    return messages.left_out(result.skipped, result.uncommitted)


def _record_in_worker(store: Store, event: Event) -> Recorded | str:
    """Hand an event to a worker, and wait until it is due. Return the result, or a warning."""
    posted_file = inbox.post(store, event)
    _start_worker(store)
    while posted_file.exists() and time.time() < event.due:
        time.sleep(0.01)
    if not posted_file.exists():
        return inbox.read_reply(posted_file)
    if event.kind != BEGIN:
        return Recorded()
    from afterwit.checkpoints import late_snapshot

    late_snapshot.note_what_git_knows(store, event.due)
    return _STILL_SAVING


def _start_worker(store: Store) -> None:
    background.start(store.settings.home, Job.CHECKPOINT, str(store.root))
