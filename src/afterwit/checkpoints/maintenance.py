"""The background job for checkpoints: a first snapshot, the inbox's events, and freeing space."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from afterwit.checkpoints import inbox
from afterwit.checkpoints.gc import collect_garbage
from afterwit.checkpoints.recorder import Recorder
from afterwit.checkpoints.store import Store
from afterwit.config.settings import Settings
from afterwit.system.errors import Declined


def catch_up(settings: Settings, root: Path) -> None:
    """Do what the hooks of this project had no time for."""
    with suppress(Declined):  # The user hears of it at the first prompt.
        store = Store(settings, root)
        with inbox.opened(store) as ledger:
            if not store.index.exists() and not ledger.turns:
                Recorder(ledger).snapshot(is_turn_start=True)
            if ledger.needs_gc or not ledger.measured_size:
                collect_garbage(ledger)
