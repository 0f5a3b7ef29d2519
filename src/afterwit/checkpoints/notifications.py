"""What agents have yet to hear about turns that were undone or redone.

The list has a lock of its own, because a prompt cannot wait for the store's.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from afterwit.checkpoints.store import Store
from afterwit.system import files
from afterwit.system.locking import locked

_FILE = "news.json"
_MAX_NOTIFICATIONS = 10


class Notification(NamedTuple):
    """A message for the session that made a turn, and for whichever session prompts first."""

    checkpoint: str
    session: str
    text: str  # It has passed the gate.
    is_heard: bool = False  # By some other session.


def announce(store: Store, notification: Notification) -> None:
    """Queue a notification. An undo and a redo that nobody has heard of cancel out."""
    with _editing(store) as queue:
        same_turn = [old for old in queue if old.checkpoint == notification.checkpoint]
        other_turns = [old for old in queue if old.checkpoint != notification.checkpoint]
        queue[:] = other_turns[-(_MAX_NOTIFICATIONS - 1) :]
        if same_turn and not same_turn[0].is_heard and same_turn[0] != notification:
            return
        queue.append(notification)


def take(store: Store, session: str) -> list[str]:
    """Return the texts that a session should hear, and note that it has heard them."""
    if not (store.folder / _FILE).exists():
        return []
    with _editing(store) as queue:
        texts = [item.text for item in queue if item.session == session or not item.is_heard]
        queue[:] = [item._replace(is_heard=True) for item in queue if item.session != session]
        return texts


@contextmanager
def _editing(store: Store) -> Iterator[list[Notification]]:
    """Yield the queue under its lock, and save it afterwards if it was changed."""
    with locked(store.inbox / "news", timeout=1):
        queue = [Notification(*fields) for fields in store.read(_FILE) or ()]
        before = list(queue)
        yield queue
        if queue != before:
            files.replace(store.folder / _FILE, json.dumps(queue).encode())
