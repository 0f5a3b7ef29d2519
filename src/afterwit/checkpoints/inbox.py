"""The way into a store. Events that a hook had no time for wait in its inbox, for whoever comes next."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from afterwit.checkpoints.ledger import Ledger
from afterwit.checkpoints.recorder import Event, Recorded, Recorder
from afterwit.checkpoints.scan import TooSlowForHook
from afterwit.checkpoints.store import Store
from afterwit.screen.masking import mask
from afterwit.system import error_log, files
from afterwit.system.errors import AfterwitError, as_afterwit_error

LOCK_TIMEOUT = 600.0  # A first snapshot of the largest project that is allowed.


@contextmanager
def opened(
    store: Store, timeout: float = LOCK_TIMEOUT, *, in_hook: bool = False
) -> Iterator[Ledger]:
    """The ledger, under the lock, with all that was left unfinished done."""
    with store.locked(timeout):
        ledger = Ledger(store)
        if in_hook and (ledger.pending or _waiting(store)):
            raise TooSlowForHook
        if ledger.pending:
            from afterwit.checkpoints import journal

            journal.finish(ledger)
        while letters := _waiting(store):
            ledger = _take(ledger, letters[0])
        yield ledger
        ledger.save()


def post(store: Store, event: Event) -> Path:
    """Returns a file that is there until the event has been recorded."""
    letter = store.inbox / f"{time.time_ns()}-{os.getpid()}.event"
    files.replace(letter, json.dumps(event).encode())
    return letter


def reply_to(letter: Path) -> Recorded | str:
    """What came of an event, or why nothing did."""
    reply = json.loads(letter.with_suffix(".reply").read_bytes())
    return reply if isinstance(reply, str) else Recorded(None, *reply)


def _waiting(store: Store) -> list[Path]:
    return sorted(store.inbox.glob("*.event"))


def _take(ledger: Ledger, letter: Path) -> Ledger:
    store = ledger.store
    reply: object
    try:
        reply = Recorder(ledger).record(Event(*json.loads(letter.read_bytes())))[1:]
    except (AfterwitError, OSError) as error:
        reply = mask(str(as_afterwit_error(error)))
        error_log.record(store.settings.home, f"checkpoint: {reply}")
        ledger = Ledger(store)
    files.replace(letter.with_suffix(".reply"), json.dumps(reply).encode())
    letter.unlink()
    if not _waiting(store):
        for old in store.inbox.iterdir():
            if old.suffix in (".git", ".reply") and time.time() - old.stat().st_mtime > 10:
                old.unlink()
    return ledger
