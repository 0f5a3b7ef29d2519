"""What hooks have no time for: a first snapshot, the events in the inbox, and tidying. It exits when that is done."""

from __future__ import annotations

import sys
from pathlib import Path

from afterwit import faults, sessions, settings
from afterwit.checkpoints import inbox
from afterwit.checkpoints.recorder import Recorder
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.tidy import tidy
from afterwit.errors import Declined, explained
from afterwit.screen.masking import mask


def catch_up(store: Store) -> None:
    with inbox.opened(store) as ledger:
        if not store.index.exists() and not ledger.turns:
            Recorder(ledger).snapshot(for_a_start=True)
        if ledger.wants_tidying:
            tidy(ledger)
    sessions.forget_old(store.settings.home)


if __name__ == "__main__":
    try:
        catch_up(Store(settings.Settings.load(), Path(sys.argv[1])))
    except Declined:
        pass  # The user hears of it at the first prompt.
    except Exception as error:
        faults.record(settings.home(), f"checkpoint: {mask(str(explained(error)))}")
