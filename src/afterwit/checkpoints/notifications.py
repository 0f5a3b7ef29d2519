"""What agents have yet to hear about undone turns. It has its own lock: a prompt cannot wait for the store's."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from afterwit.checkpoints.store import Store
from afterwit.system import files
from afterwit.system.locking import locked

_MAX_ITEMS = 10


class Item(NamedTuple):
    """`text` has passed the gate. The session that made the turn hears it, and so does whichever speaks first."""

    checkpoint: str
    session: str
    text: str
    is_heard: bool = False


def announce(store: Store, item: Item) -> None:
    """An undo and a redo that nobody has heard of cancel out."""
    with _items(store) as items:
        earlier = [each for each in items if each.checkpoint == item.checkpoint]
        items[:] = [each for each in items if each not in earlier][1 - _MAX_ITEMS :]
        if not earlier or earlier[0].is_heard or earlier[0] == item:
            items.append(item)


def take(store: Store, session: str) -> list[str]:
    if not (store.folder / "news.json").exists():
        return []
    with _items(store) as items:
        told = [item.text for item in items if item.session == session or not item.is_heard]
        items[:] = [item._replace(is_heard=True) for item in items if item.session != session]
        return told


@contextmanager
def _items(store: Store) -> Iterator[list[Item]]:
    with locked(store.inbox / "news", timeout=1):
        items = [Item(*item) for item in store.read("news.json") or ()]
        before = list(items)
        yield items
        if items != before:
            files.replace(store.folder / "news.json", json.dumps(items).encode())
