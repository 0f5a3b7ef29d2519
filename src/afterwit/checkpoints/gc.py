"""Letting old turns go, and really freeing what only they held.

Objects are never packed. That costs disk blocks, but freeing one is then an unlink and not a rewrite of all the rest.
"""

from __future__ import annotations

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from afterwit.checkpoints import patch
from afterwit.checkpoints.ledger import OPEN, Checkpoint, Ledger
from afterwit.checkpoints.store import Store
from afterwit.system.errors import AfterwitError
from afterwit.system.locking import locked

_MONTH = 30 * 86_400


def tidy(ledger: Ledger) -> None:
    store = ledger.store
    _let_go(ledger, len(ledger.checkpoints) - store.options.keep)
    _free(ledger)
    while ledger.size > store.options.max_store_bytes and len(ledger.checkpoints) > 1:
        _let_go(ledger, max(1, len(ledger.checkpoints) // 4))
        _free(ledger)
    if ledger.size > store.options.max_store_bytes and not ledger.open_turns:
        store.index.unlink(
            missing_ok=True
        )  # The next turn then weighs the whole project, and declines if it must.
    ledger.has_garbage = store.was_interrupted = False
    ledger.save()
    _remove_orphaned_stores(store)


def _let_go(ledger: Ledger, count: int) -> None:
    """An undo counts as use, since the turn then holds what the undo overwrote."""

    def last_used(checkpoint: Checkpoint) -> float:
        return checkpoint.toggled if checkpoint.reversal else checkpoint.started

    for old in sorted(ledger.checkpoints, key=last_used)[: max(count, 0)]:
        ledger.checkpoints.remove(old)
        if not old.is_undone:
            records = filter(None, (ledger.earlier.get(old.session), old.changes))
            total = patch.added_up(ledger.store.objects, map(ledger.changes, records))
            ledger.earlier[old.session] = ledger.store.record(total)
    if count > 0:
        oldest = min((checkpoint.started for checkpoint in ledger.checkpoints), default=time.time())
        ledger.turns = [
            turn for turn in ledger.turns if turn.phase == OPEN or turn.started > oldest
        ]
    sessions = {checkpoint.session for checkpoint in ledger.checkpoints}
    ledger.earlier = {
        session: record for session, record in ledger.earlier.items() if session in sessions
    }


def _free(ledger: Ledger) -> None:
    ledger.save()  # First, so that the ledger never names what is gone.
    store, git = ledger.store, ledger.store.objects.git
    _clear_litter(store)
    lists = {
        *ledger.earlier.values(),
        *(r for c in ledger.checkpoints for r in (c.changes, c.reversal) if r),
    }
    versions = (
        version for record in lists for change in ledger.changes(record) for version in change[1:]
    )
    kept = {f"100644 blob {v.blob}\t{v.blob}\n" for v in versions if v and v.blob}
    kept |= {f"040000 tree {ledger.start_of(turn).tree}\t{turn.id}\n" for turn in ledger.turns}
    wanted = {f"refs/turns/{checkpoint.id}" for checkpoint in ledger.checkpoints}
    refs = git.text("for-each-ref", "--format=%(refname)", "refs/turns").split()
    orders = [f"delete {ref}\n" for ref in refs if ref not in wanted]
    orders.append(
        f"update refs/kept {git.text('mktree', '--missing', stdin=''.join(kept).encode())}\n"
    )
    git.run("update-ref", "--stdin", stdin="".join(orders).encode())
    git.run("prune", "--expire=now")
    records = {
        *lists,
        *(c.skipped for c in ledger.checkpoints),
        *(turn.before for turn in ledger.turns),
    }
    for record in (store.folder / "records").iterdir():
        if record.name not in records:
            record.unlink()
    ledger.size = _size(store.folder)


def _clear_litter(store: Store) -> None:
    """What a killed process leaves behind."""
    patterns = ("scratch/*", "objects/tmp_*", "objects/pack/tmp_*", "objects/pack/.tmp-*")
    for litter in (path for pattern in patterns for path in store.folder.glob(pattern)):
        shutil.rmtree(litter) if litter.is_dir() else litter.unlink()


def _size(folder: Path) -> int:
    total = 0
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            status = entry.stat()
            total += (
                _size(Path(entry))
                if entry.is_dir()
                else getattr(status, "st_blocks", 0) * 512 or status.st_size
            )
    return total


def _remove_orphaned_stores(store: Store) -> None:
    """Those of folders that are gone. The month is for one that a turn deleted, or on a disk that is unplugged."""
    for other in store.folder.parent.glob("*/project"):
        with suppress(OSError, AfterwitError):
            is_idle = time.time() - other.parent.stat().st_mtime > _MONTH
            if is_idle and not Path(store.read(f"../{other.parent.name}/project")).exists():
                with locked(other.with_name("lock"), timeout=0):
                    shutil.rmtree(other.parent, ignore_errors=True)
