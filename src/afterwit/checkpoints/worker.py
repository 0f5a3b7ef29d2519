"""What hooks have no time for: a first snapshot, the events in the inbox, and tidying. It exits when that is done."""

from __future__ import annotations

import sys
from pathlib import Path

from afterwit.checkpoints import inbox
from afterwit.checkpoints.gc import tidy
from afterwit.checkpoints.recorder import Recorder
from afterwit.checkpoints.store import Store
from afterwit.config import settings
from afterwit.hosts import sessions
from afterwit.screen.masking import mask
from afterwit.system import error_log
from afterwit.system.errors import Declined, as_afterwit_error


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
        error_log.record(settings.home(), f"checkpoint: {mask(str(as_afterwit_error(error)))}")
