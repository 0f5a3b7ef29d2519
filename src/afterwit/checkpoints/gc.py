"""Dropping old turns, and freeing the space that only they used.

Objects are never packed. That costs disk blocks, but freeing one is then an unlink and not a
rewrite of all the rest.
"""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from afterwit.checkpoints import patch
from afterwit.checkpoints.ledger import OPEN, Checkpoint, Ledger
from afterwit.checkpoints.store import Store
from afterwit.system.errors import AfterwitError
from afterwit.system.locking import locked

_MONTH_SECONDS = 30 * 86_400
_TEMPORARY_FILES = ("scratch/*", "objects/tmp_*", "objects/pack/tmp_*", "objects/pack/.tmp-*")


def collect_garbage(ledger: Ledger) -> None:
    """Bring a store within its limits of turns and size, and delete what nothing needs."""
    store = ledger.store
    size_limit = store.options.max_store_bytes
    _drop_least_recently_used(ledger, len(ledger.checkpoints) - store.options.keep)
    _free_space(ledger)
    while ledger.size > size_limit and len(ledger.checkpoints) > 1:
        _drop_least_recently_used(ledger, max(1, len(ledger.checkpoints) // 4))
        _free_space(ledger)
    if ledger.size > size_limit and not ledger.open_turns:
        # With no index, the next turn measures the whole project, and declines if it must.
        store.index.unlink(missing_ok=True)
    ledger.has_garbage = False
    store.was_interrupted = False
    ledger.save()
    _remove_orphaned_stores(store)


def _drop_least_recently_used(ledger: Ledger, count: int) -> None:
    """Take `count` checkpoints out of the ledger, with whatever it held only for them."""
    if count > 0:
        for checkpoint in sorted(ledger.checkpoints, key=_last_used)[:count]:
            ledger.checkpoints.remove(checkpoint)
            if not checkpoint.is_undone:
                _add_to_session_total(ledger, checkpoint)
        oldest = min((checkpoint.started for checkpoint in ledger.checkpoints), default=time.time())
        ledger.turns = [
            turn for turn in ledger.turns if turn.phase == OPEN or turn.started > oldest
        ]
    sessions = {checkpoint.session for checkpoint in ledger.checkpoints}
    ledger.session_totals = {
        session: record for session, record in ledger.session_totals.items() if session in sessions
    }


def _last_used(checkpoint: Checkpoint) -> float:
    """Return when a turn was last used. An undo counts: the turn then holds what it overwrote."""
    if checkpoint.reversal:
        return checkpoint.toggled
    return checkpoint.started


def _add_to_session_total(ledger: Ledger, checkpoint: Checkpoint) -> None:
    """Keep a dropped turn's changes, so that `afterwit diff` still covers its whole session."""
    records = (ledger.session_totals.get(checkpoint.session), checkpoint.changes)
    turns = [ledger.changes(record) for record in records if record]
    total = patch.combine(ledger.store.objects, turns)
    ledger.session_totals[checkpoint.session] = ledger.store.write_record(total)


def _free_space(ledger: Ledger) -> None:
    """Delete the objects and records that the ledger does not need, and measure what is left."""
    ledger.save()  # First, so that the ledger never names what is gone.
    _remove_temporary_files(ledger.store)
    change_records = _change_records(ledger)
    _prune_objects(ledger, change_records)
    _prune_records(ledger, change_records)
    ledger.size = _disk_usage(ledger.store.folder)


def _change_records(ledger: Ledger) -> set[str]:
    """Return the names of the records in use that are lists of changes."""
    records = set(ledger.session_totals.values())
    for checkpoint in ledger.checkpoints:
        records.add(checkpoint.changes)
        records.add(checkpoint.reversal)
    records.discard("")
    return records


def _prune_objects(ledger: Ledger, change_records: Iterable[str]) -> None:
    git = ledger.store.objects.git
    needed_tree = _tree_of_needed_objects(ledger, change_records)
    needed_refs = {f"refs/turns/{checkpoint.id}" for checkpoint in ledger.checkpoints}
    refs = git.text("for-each-ref", "--format=%(refname)", "refs/turns").split()
    commands = [f"delete {ref}\n" for ref in refs if ref not in needed_refs]
    commands.append(f"update refs/kept {needed_tree}\n")
    git.run("update-ref", "--stdin", stdin="".join(commands).encode())
    git.run("prune", "--expire=now")


def _tree_of_needed_objects(ledger: Ledger, change_records: Iterable[str]) -> str:
    """Write a tree of every object that the ledger names, to keep git from pruning them."""
    entries = set()
    for record in change_records:
        for change in ledger.changes(record):
            for version in (change.before, change.after):
                if version and version.blob:
                    entries.add(f"100644 blob {version.blob}\t{version.blob}\n")
    for turn in ledger.turns:
        entries.add(f"040000 tree {ledger.start_of(turn).tree}\t{turn.id}\n")
    return ledger.store.objects.git.text("mktree", "--missing", stdin="".join(entries).encode())


def _prune_records(ledger: Ledger, change_records: Iterable[str]) -> None:
    needed = set(change_records)
    needed.update(checkpoint.skipped for checkpoint in ledger.checkpoints)
    needed.update(turn.before for turn in ledger.turns)
    for record in (ledger.store.folder / "records").iterdir():
        if record.name not in needed:
            record.unlink()


def _remove_temporary_files(store: Store) -> None:
    """Remove what a killed process leaves behind."""
    for pattern in _TEMPORARY_FILES:
        for path in store.folder.glob(pattern):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _disk_usage(folder: Path) -> int:
    total = 0
    for entry in os.scandir(folder):
        with suppress(FileNotFoundError):
            status = entry.stat()
            if entry.is_dir():
                total += _disk_usage(Path(entry))
            else:
                allocated = getattr(status, "st_blocks", 0) * 512  # Windows reports no blocks.
                total += allocated or status.st_size
    return total


def _remove_orphaned_stores(store: Store) -> None:
    """Remove the stores whose project folders are gone, once they have been idle for a month.

    The wait is for a folder that a turn deleted, or that is on an unplugged disk.
    """
    for project_file in store.folder.parent.glob("*/project"):
        folder = project_file.parent
        with suppress(OSError, AfterwitError):
            if time.time() - folder.stat().st_mtime <= _MONTH_SECONDS:
                continue
            root = Path(store.read(f"../{folder.name}/project"))
            if not root.exists():
                with locked(folder / "lock", timeout=0):
                    shutil.rmtree(folder, ignore_errors=True)
