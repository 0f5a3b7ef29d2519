"""Making a dream's operations into one commit, with the lock held for as short a time as can be."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from afterwit.dream import apply, journal, split_files
from afterwit.dream.plan import (
    ADD,
    ARCHIVE,
    FLAG,
    MERGE,
    MOVE,
    OUTDATE,
    REMOVE,
    UNARCHIVE,
    DriveEntries,
    Operation,
    ids_of,
)
from afterwit.dream.unused import UnusedNotes
from afterwit.memory.batch import Batch, FileEdits, NewHold
from afterwit.memory.model.entry import Entry
from afterwit.memory.service import Memory
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.dates import days_before, today
from afterwit.notes.document import Document
from afterwit.notes.folder import entry_point
from afterwit.system.errors import ConcurrentWrite

# Rules stop here, and go on in the next dream. The next writer has to index all that was changed.
_MOST_ENTRIES = 700
_MOST_BYTES = 600_000
_TRIES_WITHOUT_THE_LOCK = 3


class Plan(NamedTuple):
    snapshot: Snapshot
    own: DriveEntries
    spared: set[str]
    run: str
    by_the_model: Sequence[Operation] = ()
    by_rules: Sequence[Operation] | None = (
        None  # None for an answer alone, after which no file is split or repaired.
    )
    proposed: Sequence[
        Operation
    ] = ()  # By rules. These are stored already, and only go into the report.
    stale: Sequence[Entry] = ()
    remarks: Sequence[str] = ()


class Committed(NamedTuple):
    operations: Sequence[Operation]
    revision: str = ""


def commit(memory: Memory, plan: Plan, unused: UnusedNotes, *, dry_run: bool) -> Committed:
    root = memory.settings.drive
    if not (root.exists() and entry_point(root).exists()):
        if dry_run or not (plan.by_the_model or plan.proposed):
            return Committed([*plan.by_the_model, *plan.proposed])
        with memory.batch() as batch:
            batch.init_drive()
    for _ in range(_TRIES_WITHOUT_THE_LOCK):
        edits = FileEdits(plan.snapshot)
        done = _staged(edits, plan, unused)
        if dry_run or not (done or edits.written):
            return Committed(done)
        edits.refuse_new_secrets()
        with suppress(ConcurrentWrite), memory.batch() as batch:
            return _committed(batch, edits, plan, done, unused)
    # Others keep changing these files. What rules would do can wait a day, and an answer cannot.
    with memory.batch() as batch:
        edits = FileEdits(batch.snapshot)
        done = _staged(edits, plan._replace(by_rules=None), unused)
        return _committed(batch, edits, plan, done, unused) if done else Committed(done)


def _committed(
    batch: Batch, edits: FileEdits, plan: Plan, done: list[Operation], unused: UnusedNotes
) -> Committed:
    holds = [
        NewHold(operation.entries[0], _replaced_id(operation))
        for operation in done
        if operation.position is not None and operation.entries[0].is_held
    ]
    message = journal.message(done, plan.stale, _totals(plan, done, unused))
    return Committed(done, batch.commit(edits, message, holds, by="dream"))


def _replaced_id(operation: Operation) -> str:
    return operation.entries[1].id if operation.kind == ADD and operation.entries[1:] else ""


def _staged(edits: FileEdits, plan: Plan, unused: UnusedNotes) -> list[Operation]:
    allowance = _Allowance(plan.snapshot)
    done = apply.staged(edits, [*plan.by_the_model, *allowance.within(plan.by_rules or ())])
    merges = {each.survivor: each for each in done if each.kind == MERGE}
    if plan.by_rules is not None:
        taken = ids_of(done)
        lines = [entry for entry in plan.own.lines if entry.id not in taken]
        lines += (
            each.entries[0]._replace(id=survivor, note=apply.merged(each))
            for survivor, each in merges.items()
        )
        done += apply.staged(edits, [*allowance.within(split_files.moves(plan.own, lines))])
        done += apply.repairs(edits, plan.snapshot, plan.spared)
    elif edits.written:
        edits.update_index()
    counts = unused.text_after(
        _gone(done), {survivor: ids_of([each]) for survivor, each in merges.items()}
    )
    is_worth_a_commit = done or (plan.by_rules is not None and unused.has_something)
    if is_worth_a_commit and counts != edits.read(unused.file).text:
        edits.write(unused.file, Document(unused.file, counts))
    return [*done, *plan.proposed]


class _Allowance:
    """How much rules may still change in this commit."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._sizes = {file.location.file: file.size for file in snapshot.drive_files}
        self._files: set[str] = set()
        self._entries = 0

    def within(self, operations: Iterable[Operation]) -> Iterator[Operation]:
        """Those that fit, and of a move as many entries as do. The first always fits."""
        for operation in operations:
            if operation.kind == MOVE:
                entries = [
                    entry for entry in operation.entries if self._takes([entry], operation.file)
                ]
                if entries:
                    yield operation._replace(entries=entries)
            elif self._takes(operation.entries, operation.file):
                yield operation

    def _takes(self, entries: Sequence[Entry], destination: str) -> bool:
        files = self._files | {destination, *(entry.location.file for entry in entries)}
        has_room = (
            files == self._files or sum(self._sizes.get(file, 0) for file in files) <= _MOST_BYTES
        )
        if self._entries and not (has_room and self._entries + len(entries) <= _MOST_ENTRIES):
            return False
        self._files = files
        self._entries += len(entries)
        return True


def _gone(done: Iterable[Operation]) -> set[str]:
    removing = (each for each in done if each.kind in (MERGE, OUTDATE, REMOVE, FLAG, ADD))
    return {entry.id for operation in removing for entry in operation.taken}


def _totals(plan: Plan, done: Sequence[Operation], unused: UnusedNotes) -> journal.Totals:
    counted = journal.counts(done)
    merges = sum(each.kind == MERGE for each in done)
    moved = sum({ARCHIVE: -1, UNARCHIVE: 1}.get(each.kind, 0) for each in done)
    size = plan.own.count - len(_gone(done)) + merges + counted["learned"] + moved
    used = sum(day >= days_before(today(), 30) for day in unused.shown.values())
    return journal.Totals(plan.run, size, used, plan.remarks)
