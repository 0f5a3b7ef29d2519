"""Healing a store whose objects are damaged, and naming what could not be got back."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from afterwit.checkpoints import damage, losses
from afterwit.checkpoints.ignored_files import UNKNOWN_STATE
from afterwit.checkpoints.ledger import ENDED, Checkpoint, Ledger, Turn
from afterwit.checkpoints.messages import listed
from afterwit.checkpoints.object_ids import blob_id
from afterwit.checkpoints.project import Project
from afterwit.checkpoints.recorder import Recorder
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, file_changes
from afterwit.checkpoints.worktree import Worktree
from afterwit.system import files
from afterwit.system.errors import Declined, GitFailed

_LOST = "its saved copy was damaged"


def repair(ledger: Ledger) -> None:
    """Remove the damaged objects, save again what can be, and make the ledger name no other."""
    store = ledger.store
    damage.flag(store)  # So that a repair that is killed is made again.
    _remove_damaged_objects(store)
    store.index.unlink(missing_ok=True)
    # The refs are only for people and for `git prune`, which would stop at what they lack.
    files.remove_tree(store.folder / "refs/turns")
    (store.folder / "refs/kept").unlink(missing_ok=True)
    with suppress(Declined):
        Recorder(ledger).snapshot()

    lost: set[str] = set()
    ledger.checkpoints = [_repaired(ledger, turn, lost) for turn in ledger.checkpoints]
    for session, record in ledger.session_totals.items():
        whole, _ = _split_off_lost(store, ledger.changes(record))
        ledger.session_totals[session] = store.write_record(whole)
    warnings = _repair_turns(ledger)
    if lost:
        warnings.append(f"Earlier turns can no longer be undone in {listed(lost)}.")
    if warnings:
        losses.announce(store, [" ".join(["The checkpoints were damaged.", *warnings])])
    ledger.has_garbage = True
    ledger.save()
    damage.clear_flag(store)


def _remove_damaged_objects(store: Store) -> None:
    for entry in damage.loose_objects(store):
        file = Path(entry)
        with suppress(zlib.error):
            data = zlib.decompress(file.read_bytes())
            if hashlib.sha1(data, usedforsecurity=False).hexdigest()[2:] == file.name:
                continue
        files.remove(file)


def _repaired(ledger: Ledger, turn: Checkpoint, all_lost: set[str]) -> Checkpoint:
    """Return a checkpoint without the changes that cannot be made any more, and note those."""
    store = ledger.store
    changes, lost = _split_off_lost(store, ledger.changes(turn.changes))
    if turn.reversal:
        reversal, lost_steps = _split_off_lost(store, ledger.changes(turn.reversal))
        turn = turn._replace(reversal=store.write_record(reversal))
        lost += lost_steps
    all_lost.update(lost)
    return turn._replace(
        changes=store.write_record(changes),
        skipped=store.write_record({**ledger.skipped(turn), **dict.fromkeys(lost, _LOST)}),
        has_files=bool(file_changes(changes)),
    )


def _split_off_lost(store: Store, changes: Collection[Change]) -> tuple[list[Change], list[str]]:
    """Return the changes of which both sides are saved, and the paths of the others."""
    missing = _missing(store, (side for _, *sides in changes for side in sides))
    whole = []
    lost = []
    for change in changes:
        if change.before in missing or change.after in missing:
            lost.append(change.path)
        else:
            whole.append(change)
    return whole, lost


def _missing(store: Store, versions: Iterable[Version | None]) -> set[Version]:
    """Return the versions that the store lacks, having fetched those that the project's git has."""
    files = (version for version in versions if version and version.blob)
    missing = {version for version in files if not store.has_object(version.blob)}
    git = Project(store.root).git
    if missing and git:
        with suppress(OSError, GitFailed), git.blobs() as read_blob:
            blobs = {version.blob for version in missing}
            contents = (read_blob(blob) for blob in blobs)
            store.objects.save(data for data in contents if blob_id(data) in blobs)
    return {version for version in missing if not store.has_object(version.blob)}


def _repair_turns(ledger: Ledger) -> list[str]:
    """Mend the starts of the unfinished turns. Return a warning if one has to start again."""
    ledger.turns = [turn for turn in ledger.turns if turn.phase != ENDED]
    without_start = []
    for position, turn in enumerate(ledger.turns):
        try:
            ledger.turns[position] = _with_repaired_start(ledger, turn)
        except GitFailed:
            without_start.append(turn)
    if not without_start:
        return []
    Recorder(ledger).restart(without_start)
    return ["What the unfinished turn has changed so far cannot be undone."]


def _with_repaired_start(ledger: Ledger, turn: Turn) -> Turn:
    store = ledger.store
    start = ledger.start_of(turn)
    files = {**store.objects.files(start.tree), **start.private}
    missing = _missing(store, files.values())
    worktree = Worktree(store)
    lost = [path for path, version in files.items() if version in missing]
    changed = [path for path in lost if worktree.version(path) != files[path]]
    repaired = start._replace(
        private={path: version for path, version in start.private.items() if path not in lost},
        skipped={**start.skipped, **dict.fromkeys(lost, _LOST)},
        watched={**start.watched, **dict.fromkeys(changed, UNKNOWN_STATE)},
    )
    return turn._replace(before=store.write_record(repaired), others="")
