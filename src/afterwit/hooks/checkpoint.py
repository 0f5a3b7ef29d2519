"""A turn begins or ends. What cannot be done at once is left to a worker, and waited for only briefly."""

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

_LOCK_TIMEOUT = 1.0  # For the lock.
_WAIT = 3.0  # For the worker, from the start of the hook.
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


def pass_edge(settings: Settings, session: Session, hook: HookEvent, *, hears: bool) -> Reply:
    """`hears` is whether the host lets a prompt hook speak to the model."""
    if settings.checkpoints.mode == "off":
        return Reply()
    kind, now = _KINDS[hook.type], time.time()
    told, faults = [], []
    try:
        if not session.root:
            raise Declined(messages.NO_PROJECT)
        store = Store(settings, Path(session.root))
        subject = messages.subject_of(hook.prompt) if kind == BEGIN else ""
        warnings = _record(
            store, Event(kind, hook.session, hook.turn, subject, hook.transcript, now, now + _WAIT)
        )
        told = notifications.take(store, hook.session) if kind == BEGIN and hears else []
    except (AfterwitError, OSError) as error:
        warnings = [f"This turn has no checkpoint. {as_afterwit_error(error)}"]
        faults = [] if isinstance(error, Declined) else warnings
    # The same warning at every turn would teach people to read none.
    warned = hashlib.sha256(ascii(warnings).encode()).hexdigest() if warnings else session.warned
    if warned != session.warned:
        session._replace(warned=warned).save(settings.home)
    warning = "afterwit: " + " ".join(warnings) if warned != session.warned else ""
    return Reply("\n".join([_READ_AGAIN, *told]) if told else "", warning, faults)


def _record(store: Store, event: Event) -> list[str]:
    """Returns what the user should be warned of."""
    result: Recorded | str
    try:
        with inbox.opened(store, _LOCK_TIMEOUT, in_hook=True) as ledger:
            result = Recorder(ledger, in_hook=True).record(event._replace(due=float("inf")))
        if event.kind != BEGIN and ledger.needs_gc:
            _start_worker(store)
    except (TooSlowForHook, Busy):
        result = _delegated(store, event)
    return (
        [result]
        if isinstance(result, str)
        else messages.left_out(result.skipped, result.uncommitted)
    )


def _delegated(store: Store, event: Event) -> Recorded | str:
    letter = inbox.post(store, event)
    _start_worker(store)
    while letter.exists() and time.time() < event.due:
        time.sleep(0.01)
    if not letter.exists():
        return inbox.read_reply(letter)
    if event.kind != BEGIN:
        return Recorded()
    from afterwit.checkpoints import late_snapshot

    late_snapshot.note_what_git_knows(store, event.due)
    return _STILL_SAVING


def _start_worker(store: Store) -> None:
    background.start(store.settings.home, Job.CHECKPOINT, str(store.root))
