"""Undoing some files of a turn, which splits its checkpoint in two until they are redone."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from afterwit.checkpoints.ledger import Checkpoint, Ledger, new_id
from afterwit.checkpoints.version import Change, file_changes, folded, is_within, parents


class Split(NamedTuple):
    part: Checkpoint
    rest: Checkpoint | None = None  # It keeps the turn's id. None if the part is the whole.


def is_named(path: str, names: Collection[str]) -> bool:
    """Return whether a path is one of these files, or in one of these folders. "" is the root."""
    return "" in names or is_within(path, names)


def files_named(ledger: Ledger, turn: Checkpoint, names: Collection[str]) -> set[str]:
    """Return those of a turn's files that the names stand for."""
    changes = file_changes(ledger.changes(turn.reversal or turn.changes))
    chosen = {change.path for change in changes if is_named(change.path, names)}
    if not chosen:
        folded_names = {folded(name) for name in names}
        chosen = {change.path for change in changes if is_named(folded(change.path), folded_names)}
    # Both halves of a rename that changed only the spelling go together.
    came_or_went = [change.path for change in changes if not (change.before and change.after)]
    spellings = {folded(path) for path in came_or_went if path in chosen}
    return chosen.union(path for path in came_or_went if folded(path) in spellings)


def split(ledger: Ledger, turn: Checkpoint, files: Collection[str]) -> Split:
    """Split these files off a checkpoint. The ledger is left as it is."""
    store = ledger.store
    taken, left = _divide(ledger.changes(turn.changes), files)
    taken_steps, left_steps = _divide(ledger.changes(turn.reversal or turn.changes), files)
    if not file_changes(left_steps):
        return Split(turn)
    part = turn._replace(
        id=new_id(),
        part_of=turn.whole_id,
        changes=store.write_record(taken),
        reversal=turn.reversal and store.write_record(taken_steps),
        skipped=store.write_record({}),
        commit="",
        elsewhere=(),
    )
    rest = turn._replace(
        changes=store.write_record(left),
        reversal=turn.reversal and store.write_record(left_steps),
    )
    return Split(part, rest)


def rejoin(ledger: Ledger) -> None:
    """Put each part back into its checkpoint, if both stand as the turn left them."""
    for part in list(ledger.checkpoints):
        if not part.part_of or part.reversal:
            continue
        for whole in ledger.checkpoints:
            if whole.id == part.part_of and not whole.reversal:
                changes = sorted(ledger.changes(whole.changes) + ledger.changes(part.changes))
                ledger.checkpoints.remove(part)
                ledger.put(whole._replace(changes=ledger.store.write_record(changes)))
                break


def _divide(changes: Sequence[Change], files: Collection[str]) -> tuple[list[Change], list[Change]]:
    """Return the changes to these files and to the folders that hold no other, and the rest."""
    others = [change.path for change in file_changes(changes) if change.path not in files]
    paths = {parent for path in files for parent in parents(path)}
    paths.difference_update(others, (parent for path in others for parent in parents(path)))
    paths.update(files)
    taken = [change for change in changes if change.path in paths]
    return taken, [change for change in changes if change.path not in paths]
