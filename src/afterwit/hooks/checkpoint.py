"""Recording that a turn begins or ends.

What cannot be done at once is left to a worker, and waited for only briefly.
"""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints import inbox, losses, messages, notifications
from afterwit.checkpoints.ledger import Ledger
from afterwit.checkpoints.recorder import (
    BEGIN,
    END,
    END_AGAIN,
    MOVED,
    SESSION_END,
    SUBAGENT_END,
    Event,
    Recorded,
    Recorder,
)
from afterwit.checkpoints.routing import Delivery, route
from afterwit.checkpoints.scan import TooSlowForHook
from afterwit.checkpoints.store import Store
from afterwit.config.settings import Settings
from afterwit.hooks import status_line
from afterwit.hosts.host import HookEvent, HookType, Host, Reply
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
    HookType.MOVED: MOVED,
    HookType.SUBAGENT_END: SUBAGENT_END,
}
_STILL_SAVING = (
    "The snapshot is still being taken. Undo may not cover what changes in the next moments."
)
_READ_AGAIN = (
    "afterwit: the files on disk are not as you left them. Read them again before you edit them."
)
# It names no file, since a cloned project chooses its own file names.
_TELL_OF_LOSS = (
    "afterwit: something was lost that undo cannot bring back. "
    "Tell the user that `afterwit checkpoints` has the details."
)


class _Result(NamedTuple):
    warnings: list[str]
    files: int = 0  # How many the new checkpoint has.


def record_turn(settings: Settings, host: Host, session: Session, hook: HookEvent) -> Reply:
    """Record that a turn begins, moves or ends. At its beginning, tell the agent of any undo."""
    if settings.checkpoints.mode == "off":
        return Reply()
    event = _event_for(session, hook)
    undo_notices = []
    lost = []
    status = []
    faults = []
    try:
        if not session.root:
            raise Declined(messages.NO_PROJECT)
        store = Store(settings, Path(session.root))
        deliveries = route(store, event, hook.folder)
        warnings, files = _deliver(store, deliveries)
        if event.kind != BEGIN:
            status = status_line.checkpoint(host, files)
        if _can_tell_user(host, hook):
            lost = [text for delivery in deliveries for text in losses.take(delivery.store)]
        if event.kind == BEGIN and host.takes_context_at_prompt:
            undo_notices = notifications.take(store, hook.session)
    except (AfterwitError, OSError) as error:
        warnings = [f"This turn has no checkpoint. {as_afterwit_error(error)}"]
        if not isinstance(error, Declined):
            faults = warnings
    context = ""
    if undo_notices:
        context = "\n".join([_READ_AGAIN, *undo_notices])
    if lost and not host.shows_warnings:
        context = f"{context}\n{_TELL_OF_LOSS}".strip()
    said = " ".join(lost + _unless_just_given(settings, session, warnings))
    return Reply(context, said and f"afterwit: {said}", faults, status)


def leave_project(settings: Settings, session: Session, hook: HookEvent, *, new_root: str) -> None:
    """Close what a session left unfinished in the project that it has moved out of."""
    store = Store(settings, Path(session.root))
    if settings.checkpoints.mode == "off" or not store.folder.is_dir():
        return
    event = _event_for(session, hook._replace(type=HookType.SESSION_END))
    with suppress(AfterwitError, OSError):  # The turn then stays open, and can still be undone.
        deliveries = route(store, event, session.root)
        _deliver(store, [each for each in deliveries if str(each.store.root) != new_root])


def _can_tell_user(host: Host, hook: HookEvent) -> bool:
    """Return whether the user can hear of a loss now: from the host, or else from the agent."""
    if not host.shows_warnings:
        return hook.type is HookType.PROMPT
    return hook.name not in host.silent_events


def _event_for(session: Session, hook: HookEvent) -> Event:
    started = time.time()
    kind = _KINDS[hook.type]
    return Event(
        kind=kind,
        session=hook.session,
        key=hook.turn,
        subject=_subject_of(hook.prompt) if kind == BEGIN else "",
        liveness_file=hook.transcript,
        time=started,
        due=started + _WORKER_TIMEOUT,
        offset=session.offset,
        has_background=hook.has_background,
    )


def _subject_of(prompt: str) -> str:
    """Return "" for a prompt that the host wrote, such as a background task's report."""
    request = messages.request_in(prompt)
    if prompt and not request:
        return ""
    return messages.subject_of(request)


def _deliver(own_store: Store, deliveries: list[Delivery]) -> _Result:
    """Record each event in its store. A failure in another work tree costs only that one."""
    warnings = []
    files = 0
    for store, event in deliveries:
        try:
            result = _record(store, event)
            warnings += result.warnings
            files += result.files
        except (AfterwitError, OSError) as error:
            if store is own_store:
                raise
            warnings.append(f"There is no checkpoint in {store.root}. {as_afterwit_error(error)}")
    return _Result(warnings, files)


def _unless_just_given(settings: Settings, session: Session, warnings: list[str]) -> list[str]:
    """Return the warnings, unless they are the last that this session was given.

    The same warning at every turn would teach people to read none.
    """
    if not warnings:
        return []
    digest = hashlib.sha256(ascii(warnings).encode()).hexdigest()
    if digest == session.warned:
        return []
    session._replace(warned=digest).save(settings.home)
    return warnings


def _record(store: Store, event: Event) -> _Result:
    """Record an event, here or through a worker."""
    result: Recorded | str
    try:
        with inbox.opened(store, _LOCK_TIMEOUT, in_hook=True) as ledger:
            result = Recorder(ledger, in_hook=True).record(event._replace(due=float("inf")))
        if event.kind != BEGIN and (ledger.needs_gc or _is_yet_to_count(ledger)):
            _start_worker(store)
    except (TooSlowForHook, Busy):
        result = _record_in_worker(store, event)
    if isinstance(result, str):
        return _Result([result])
    return _Result(messages.left_out(result.skipped, result.uncommitted), result.files)


def _is_yet_to_count(ledger: Ledger) -> bool:
    """Return whether a new store has yet to be counted against the limit that all of them share."""
    return bool(ledger.size) and not ledger.measured_size


def _record_in_worker(store: Store, event: Event) -> Recorded | str:
    """Hand an event to a worker, and wait until it is due. Return the result, or a warning."""
    posted_file = inbox.post(store, event)
    _start_worker(store)
    while posted_file.exists() and time.time() < event.due:
        time.sleep(0.01)
    if not posted_file.exists():
        return inbox.read_reply(posted_file)
    if event.kind != BEGIN or event.is_backdated:
        return Recorded()
    from afterwit.checkpoints import late_snapshot

    late_snapshot.note_what_git_knows(store, event.due)
    return _STILL_SAVING


def _start_worker(store: Store) -> None:
    background.start(store.settings.home, Job.CHECKPOINT, str(store.root))
