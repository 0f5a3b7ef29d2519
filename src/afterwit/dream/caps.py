"""Limits on how much of the memory one answer, or one day's answers, may take away."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afterwit.dream.journal import DreamCommit
from afterwit.dream.plan import ADD, FLAG, MERGE, OUTDATE, Operation

MAX_REPLACED_BY_ONE = 8  # How many entries may give way to one.


class _Cap(NamedTuple):
    """One limit, and the operations that count against it."""

    operations: Sequence[Operation]
    asked: int
    allowed: int
    what: str


def exceeded(
    operations: Sequence[Operation], note_count: int, todays_dreams: Sequence[DreamCommit]
) -> dict[int, str]:
    """Return the reason to refuse each operation that is over a cap, by its position.

    All operations under that cap go: a model that asks for too much is not believed on any of it.
    """
    reasons = {}
    for cap in _caps(operations, note_count, todays_dreams):
        if cap.asked <= cap.allowed:
            continue
        allowed = max(cap.allowed, 0)
        reason = f"the answer asks for {cap.asked} {cap.what}, and at most {allowed} are allowed"
        for operation in cap.operations:
            reasons[operation.position or 0] = reason
    return reasons


def _caps(
    operations: Sequence[Operation], note_count: int, todays_dreams: Sequence[DreamCommit]
) -> Iterator[_Cap]:
    per_day = max(2, note_count // 10)

    removals = [operation for operation in operations if operation.is_a_removal]
    removed_today = sum(dream.removed for dream in todays_dreams)
    yield _Cap(removals, len(removals), per_day - removed_today, "removals today")

    flags = [operation for operation in operations if operation.kind == FLAG]
    flagged_today = sum(len(dream.flagged) for dream in todays_dreams)
    yield _Cap(flags, len(flags), per_day - flagged_today, "flags today")

    by_successor = defaultdict(list)
    for operation in operations:
        if operation.successor:
            by_successor[operation.successor.id].append(operation)
    for outdates in by_successor.values():
        yield _Cap(outdates, len(outdates), MAX_REPLACED_BY_ONE, "notes to give way to one")

    replacements = list(filter(_replaces_notes, operations))
    lost = sum(map(_notes_lost, replacements))
    yield _Cap(replacements, lost, max(4, note_count // 2), "notes to give way to others")


def _replaces_notes(operation: Operation) -> bool:
    return operation.kind in (MERGE, OUTDATE, ADD) and bool(operation.taken)


def _notes_lost(operation: Operation) -> int:
    if operation.kind == MERGE:
        return len(operation.taken) - 1  # One is left.
    return len(operation.taken)
