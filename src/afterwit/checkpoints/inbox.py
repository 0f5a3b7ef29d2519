"""Opening a store, and its queue of events that a hook had no time to record.

Each such event is a file in the inbox. Whoever opens the store next records it and leaves a reply.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from afterwit.checkpoints import damage
from afterwit.checkpoints.ledger import Ledger
from afterwit.checkpoints.recorder import Event, Recorded, Recorder
from afterwit.checkpoints.scan import TooSlowForHook
from afterwit.checkpoints.store import Store
from afterwit.system import error_log, files
from afterwit.system.errors import AfterwitError, GitFailed, as_afterwit_error

LOCK_TIMEOUT = 600.0  # Enough for a first snapshot of the largest project that is allowed.
_KEEP_REPLY_SECONDS = 10


@contextmanager
def opened(
    store: Store,
    timeout: float = LOCK_TIMEOUT,
    *,
    in_hook: bool = False,
    only_to_list: bool = False,
) -> Iterator[Ledger]:
    """Lock the store, heal it, finish any undo and queued events, and yield the ledger."""
    with store.locked(timeout):
        ledger = Ledger(store)
        can_skim = in_hook or (only_to_list and not ledger.pending)
        is_damaged = damage.is_damaged(store, thorough=not can_skim)
        if in_hook and (is_damaged or ledger.pending or _queued_events(store)):
            raise TooSlowForHook
        if is_damaged:
            _repair(ledger)
        if ledger.pending:
            from afterwit.checkpoints import journal

            journal.finish(ledger)
        while event_files := _queued_events(store):
            ledger = _record_queued_event(ledger, event_files[0])
        try:
            yield ledger
        except GitFailed as error:
            if damage.note_failure(store, error) and in_hook:
                raise TooSlowForHook from None
            raise
        ledger.save()


def post(store: Store, event: Event) -> Path:
    """Queue an event. Return a file that exists until the event has been recorded."""
    # Its name puts it last, even if the clock has been set back.
    queued = [int(file.name.partition("-")[0]) + 1 for file in _queued_events(store)]
    event_file = store.inbox / f"{max([time.time_ns(), *queued])}-{os.getpid()}.event"
    files.replace(event_file, json.dumps(event).encode())
    return event_file


def read_reply(event_file: Path) -> Recorded | str:
    """Return what came of a queued event, or the message of the error that it met."""
    reply = json.loads(event_file.with_suffix(".reply").read_bytes())
    if isinstance(reply, str):
        return reply
    return Recorded(None, *reply)


def _repair(ledger: Ledger) -> None:
    from afterwit.checkpoints.repair import repair

    repair(ledger)


def _queued_events(store: Store) -> list[Path]:
    return sorted(store.inbox.glob("*.event"))


def _record_queued_event(ledger: Ledger, event_file: Path) -> Ledger:
    """Record an event and reply to it. Return the ledger, which is read again after a failure."""
    store = ledger.store
    reply: object
    try:
        event = Event(*json.loads(event_file.read_bytes()))
        try:
            recorded = Recorder(ledger).record(event)
        except GitFailed as error:
            if not damage.note_failure(store, error):
                raise
            ledger = Ledger(store)
            _repair(ledger)
            recorded = Recorder(ledger).record(event)
        reply = [recorded.skipped, recorded.uncommitted, recorded.files]
    except (AfterwitError, OSError) as error:
        from afterwit.screen.masking import mask

        reply = mask(str(as_afterwit_error(error)))
        error_log.record(store.settings.home, f"checkpoint: {reply}")
        ledger = Ledger(store)
    files.replace(event_file.with_suffix(".reply"), json.dumps(reply).encode())
    files.remove(event_file)
    if not _queued_events(store):
        _remove_old_files(store)
    return ledger


def _remove_old_files(store: Store) -> None:
    """Remove the replies, and the notes for late snapshots, that nobody waits for any more."""
    for path in store.inbox.iterdir():
        if path.suffix not in (".git", ".names", ".reply"):
            continue
        if time.time() - path.stat().st_mtime > _KEEP_REPLY_SECONDS:
            path.unlink()
