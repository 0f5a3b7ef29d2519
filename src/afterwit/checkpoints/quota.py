"""One size limit over the stores of all projects."""

from __future__ import annotations

import json
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints import losses
from afterwit.checkpoints.ledger import FORMAT, OPEN, Ledger
from afterwit.checkpoints.messages import listed
from afterwit.system import files
from afterwit.system.errors import Busy
from afterwit.system.locking import locked

_DAY_SECONDS = 86_400
_MONTH_SECONDS = 30 * _DAY_SECONDS


class _OtherStore(NamedTuple):
    """Another project's store. They sort in the order in which they are let go."""

    has_project: bool
    last_used: float
    size: int
    is_in_a_turn: bool
    folder: Path
    root: Path


def trim_other_stores(ledger: Ledger) -> None:
    """Remove other stores until all fit the limit together, and those that are long orphaned.

    An orphan waits a month if there is room: a turn may have deleted its folder, or its disk may
    be unplugged.
    """
    others = sorted(_other_stores(ledger.store.folder))
    excess = ledger.size + sum(other.size for other in others)
    excess -= ledger.store.options.max_store_bytes
    still_there = []
    for other in others:
        idle = time.time() - other.last_used
        is_expired = not other.has_project and idle > _MONTH_SECONDS
        is_in_use = other.has_project and other.is_in_a_turn and idle < _DAY_SECONDS
        if is_expired or (excess > 0 and not is_in_use):
            with suppress(OSError, Busy):
                _remove(other.folder)
                excess -= other.size
                if other.has_project:
                    still_there.append(str(other.root))
    if still_there:
        warning = (
            f"The checkpoints of {listed(still_there)} were deleted to make room. "
            "Raise `checkpoints.max_store_mb` to keep more."
        )
        losses.announce(ledger.store, [warning])


def _other_stores(own_folder: Path) -> Iterator[_OtherStore]:
    """Yield the other stores, but none that is damaged or of a newer format."""
    for project_file in own_folder.parent.glob("*/project"):
        folder = project_file.parent
        if folder == own_folder:
            continue
        with suppress(OSError, ValueError, LookupError, TypeError):
            ledger_file = folder / "ledger.json"
            stored = json.loads(ledger_file.read_bytes())
            if stored["format"] <= FORMAT:
                root = Path(json.loads(project_file.read_bytes()))
                yield _OtherStore(
                    has_project=root.exists(),
                    last_used=folder.stat().st_mtime,
                    size=stored["size"],
                    is_in_a_turn=any(turn["phase"] == OPEN for turn in stored["turns"]),
                    folder=folder,
                    root=root,
                )


def _remove(folder: Path) -> None:
    with locked(folder / "lock", timeout=0):
        for file in folder.glob("objects/*/*"):
            file.chmod(stat.S_IRUSR | stat.S_IWUSR)  # Windows deletes no read-only file.
        files.remove_tree(folder)
