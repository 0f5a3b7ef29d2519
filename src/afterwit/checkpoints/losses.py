"""The losses that the user has yet to hear of.

They wait in a file, since a turn may be closed by a worker, or by a hook that cannot speak.
"""

from __future__ import annotations

import json
from collections.abc import Sequence

from afterwit.checkpoints.store import Store
from afterwit.system import files
from afterwit.system.locking import locked

_FILE = "losses.json"
_MAX_WARNINGS = 5


def announce(store: Store, warnings: Sequence[str]) -> None:
    """Queue these warnings."""
    if not warnings:
        return
    with locked(store.inbox / "news", timeout=1):
        queue = list(dict.fromkeys([*(store.read(_FILE) or ()), *warnings]))
        files.replace(store.folder / _FILE, json.dumps(queue[-_MAX_WARNINGS:]).encode())


def take(store: Store) -> list[str]:
    """Return the queued warnings, and forget them."""
    if not (store.folder / _FILE).exists():
        return []
    with locked(store.inbox / "news", timeout=1):
        warnings = list(store.read(_FILE) or ())
        (store.folder / _FILE).unlink(missing_ok=True)
        return warnings
