"""Dropping old turns, and freeing the space that only they used.

Objects are never packed. That costs disk blocks, but freeing one is then an unlink and not a
rewrite of all the rest.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from afterwit.checkpoints import patch
from afterwit.checkpoints.ledger import ENDED, Checkpoint, Ledger
from afterwit.checkpoints.quota import trim_other_stores
from afterwit.checkpoints.store import Store
from afterwit.system import files

_TEMPORARY_FILES = ("scratch/*", "objects/tmp_*", "objects/pack/tmp_*", "objects/pack/.tmp-*")


def collect_garbage(ledger: Ledger) -> None:
    """Bring a store within its limits of turns and size, and delete what nothing needs."""
    store = ledger.store
    size_limit = store.options.max_store_bytes
    for is_minor in (True, False):
        alike = [turn for turn in ledger.checkpoints if turn.is_minor == is_minor]
        _drop_least_recently_used(ledger, alike, len(alike) - store.options.keep)
    _free_space(ledger)
    while ledger.size > size_limit and len(ledger.checkpoints) > 1:
        _drop_least_recently_used(ledger, ledger.checkpoints, max(1, len(ledger.checkpoints) // 4))
        _free_space(ledger)
    if ledger.size > size_limit and not ledger.open_turns:
        # With no index, the next turn measures the whole project, and declines if it must.
        store.index.unlink(missing_ok=True)
    ledger.has_garbage = False
    store.was_interrupted = False
    ledger.save()
    trim_other_stores(ledger)


def _drop_least_recently_used(ledger: Ledger, among: list[Checkpoint], count: int) -> None:
    """Take `count` of these checkpoints out of the ledger, with whatever it held only for them."""
    if count > 0:
        for checkpoint in sorted(among, key=_last_used)[:count]:
            ledger.checkpoints.remove(checkpoint)
            if not checkpoint.is_undone:
                _add_to_session_total(ledger, checkpoint)
        oldest = min((checkpoint.opened for checkpoint in ledger.checkpoints), default=math.inf)
        ledger.turns = [
            turn for turn in ledger.turns if turn.phase != ENDED or turn.opened > oldest
        ]
    sessions = {checkpoint.session for checkpoint in ledger.checkpoints}
    ledger.session_totals = {
        session: record for session, record in ledger.session_totals.items() if session in sessions
    }


def _last_used(checkpoint: Checkpoint) -> float:
    """Return when a turn was last used. An undo counts: the turn then holds what it overwrote."""
    if checkpoint.reversal:
        return checkpoint.toggled
    return checkpoint.opened


def _add_to_session_total(ledger: Ledger, checkpoint: Checkpoint) -> None:
    """Keep a dropped turn's changes, so that `afterwit diff` still covers its whole session."""
    turns = [ledger.public_changes(checkpoint)]
    if checkpoint.session in ledger.session_totals:
        turns.insert(0, ledger.changes(ledger.session_totals[checkpoint.session]))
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
    ledger.measured_size = ledger.size


def _change_records(ledger: Ledger) -> set[str]:
    """Return the names of the records in use that are lists of changes."""
    records = set(ledger.session_totals.values())
    for checkpoint in ledger.checkpoints:
        records.add(checkpoint.changes)
        records.add(checkpoint.reversal)
    records.update(turn.others for turn in ledger.turns)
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
        start = ledger.start_of(turn)
        entries.add(f"040000 tree {start.tree}\t{turn.id}\n")
        entries.update(f"100644 blob {blob}\t{blob}\n" for _, blob in start.private.values())
    return ledger.store.objects.git.text("mktree", "--missing", stdin="".join(entries).encode())


def _prune_records(ledger: Ledger, change_records: Iterable[str]) -> None:
    needed = set(change_records)
    needed.update(checkpoint.skipped for checkpoint in ledger.checkpoints)
    needed.update(checkpoint.private for checkpoint in ledger.checkpoints)
    needed.update(turn.before for turn in ledger.turns)
    for record in (ledger.store.folder / "records").iterdir():
        if record.name not in needed:
            record.unlink()


def _remove_temporary_files(store: Store) -> None:
    """Remove what a killed process leaves behind."""
    for pattern in _TEMPORARY_FILES:
        for path in store.folder.glob(pattern):
            if path.is_dir():
                files.remove_tree(path)
            else:
                files.remove(path)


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
