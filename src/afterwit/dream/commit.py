"""Making a dream's operations into one commit, with the lock held as briefly as possible."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from afterwit.dream import apply, journal, repair, split_files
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
from afterwit.dream.usage import Usage
from afterwit.memory.batch import Batch, FileEdits, NewHold
from afterwit.memory.model.entry import Entry
from afterwit.memory.service import Memory
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.dates import days_before, today
from afterwit.notes.document import Document
from afterwit.notes.folder import entry_point
from afterwit.system.errors import ConcurrentWrite

# Rules stop here, and go on in the next dream. The next writer has to index all that was changed.
_MAX_ENTRIES = 700
_MAX_BYTES = 600_000

_TRIES_WITHOUT_THE_LOCK = 3
_RECENT_USE_DAYS = 30


class Plan(NamedTuple):
    """What one commit of a dream is to do, and the state of the drive that this rests on."""

    snapshot: Snapshot
    drive_entries: DriveEntries
    spared: set[str]  # The ids that a person has brought back.
    run: str  # The id that all commits of one dream share.
    by_the_model: Sequence[Operation] = ()
    # None for an answer alone, after which no file is split or repaired.
    by_rules: Sequence[Operation] | None = None
    # The lessons that rules proposed. They are stored already, and only go into the report.
    proposed: Sequence[Operation] = ()
    stale: Sequence[Entry] = ()
    remarks: Sequence[str] = ()  # The closing lines of the report.


class Committed(NamedTuple):
    """The operations that were applied, and their commit if one was made."""

    operations: Sequence[Operation]
    revision: str = ""


def commit(memory: Memory, plan: Plan, usage: Usage, *, dry_run: bool) -> Committed:
    """Apply a plan as one commit.

    The edits are prepared without the drive's lock, and again if another writer got in first.
    """
    root = memory.settings.drive
    if not (root.exists() and entry_point(root).exists()):
        additions = [*plan.by_the_model, *plan.proposed]
        if dry_run or not additions:
            return Committed(additions)
        with memory.batch() as batch:
            batch.init_drive()
    for _ in range(_TRIES_WITHOUT_THE_LOCK):
        edits = FileEdits(plan.snapshot)
        staged = _stage(edits, plan, usage)
        if dry_run or not (staged or edits.written):
            return Committed(staged)
        edits.refuse_new_secrets()
        with suppress(ConcurrentWrite), memory.batch() as batch:
            return _commit_staged(batch, edits, plan, staged, usage)
    # Others keep changing these files. What rules would do can wait a day, and an answer cannot.
    with memory.batch() as batch:
        edits = FileEdits(batch.snapshot)
        staged = _stage(edits, plan._replace(by_rules=None), usage)
        if not staged:
            return Committed(staged)
        return _commit_staged(batch, edits, plan, staged, usage)


def _commit_staged(
    batch: Batch, edits: FileEdits, plan: Plan, staged: list[Operation], usage: Usage
) -> Committed:
    holds = []
    for operation in staged:
        is_the_models = operation.position is not None
        if is_the_models and operation.entries[0].is_held:
            holds.append(NewHold(operation.entries[0], _replaced_id(operation)))
    message = journal.message(staged, plan.stale, _totals(plan, staged, usage))
    return Committed(staged, batch.commit(edits, message, holds, by="dream"))


def _replaced_id(operation: Operation) -> str:
    """Return the id that goes when a proposed lesson is approved, or "" if there is none."""
    if operation.kind == ADD and len(operation.entries) > 1:
        return operation.entries[1].id
    return ""


def _stage(edits: FileEdits, plan: Plan, usage: Usage) -> list[Operation]:
    """Write a plan and the counts of use into `edits`, and return the operations to report."""
    allowance = _Allowance(plan.snapshot)
    by_rules = allowance.within(plan.by_rules or ())
    staged = apply.stage(edits, [*plan.by_the_model, *by_rules])
    merges = {operation.survivor: operation for operation in staged if operation.kind == MERGE}
    has_rules = plan.by_rules is not None
    if has_rules:
        lines = _lines_after(plan.drive_entries, staged, merges)
        moves = allowance.within(split_files.moves(plan.drive_entries, lines))
        staged += apply.stage(edits, list(moves))
        staged += repair.stage(edits, plan.snapshot, plan.spared)
    elif edits.written:
        edits.update_index()
    merged_ids = {survivor: ids_of([merge]) for survivor, merge in merges.items()}
    counts = usage.text_after(_removed_ids(staged), merged_ids)
    is_worth_a_commit = staged or (has_rules and usage.has_counts)
    if is_worth_a_commit and counts != edits.read(usage.file).text:
        edits.write(usage.file, Document(usage.file, counts))
    return [*staged, *plan.proposed]


def _lines_after(
    drive_entries: DriveEntries, staged: Sequence[Operation], merges: dict[str, Operation]
) -> list[Entry]:
    """Return the entries that no operation touched, and those that merges left."""
    touched = ids_of(staged)
    lines = [entry for entry in drive_entries.lines if entry.id not in touched]
    for survivor, merge in merges.items():
        lines.append(merge.entries[0]._replace(id=survivor, note=apply.merged_note(merge)))
    return lines


class _Allowance:
    """How much rules may still change in this commit."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._sizes = {file.location.file: file.size for file in snapshot.drive_files}
        self._files: set[str] = set()
        self._entry_count = 0

    def within(self, operations: Iterable[Operation]) -> Iterator[Operation]:
        """Yield the operations that fit, and of a move as many entries as do.

        The first always fits.
        """
        for operation in operations:
            destination = operation.file
            if operation.kind == MOVE:
                entries = [entry for entry in operation.entries if self._take([entry], destination)]
                if entries:
                    yield operation._replace(entries=entries)
            elif self._take(operation.entries, destination):
                yield operation

    def _take(self, entries: Sequence[Entry], destination: str) -> bool:
        """Count entries against the allowance if they fit, and return whether they did."""
        files = self._files | {entry.location.file for entry in entries} | {destination}
        entry_count = self._entry_count + len(entries)
        is_too_large = files != self._files and self._size_of(files) > _MAX_BYTES
        if self._entry_count and (is_too_large or entry_count > _MAX_ENTRIES):
            return False
        self._files = files
        self._entry_count = entry_count
        return True

    def _size_of(self, files: Iterable[str]) -> int:
        return sum(self._sizes.get(file, 0) for file in files)


def _removed_ids(operations: Iterable[Operation]) -> set[str]:
    """Return the ids of the lines that were removed or merged, as opposed to moved."""
    removed: set[str] = set()
    for operation in operations:
        if operation.kind in (MERGE, OUTDATE, REMOVE, FLAG, ADD):
            removed.update(entry.id for entry in operation.taken)
    return removed


def _totals(plan: Plan, staged: Sequence[Operation], usage: Usage) -> journal.Totals:
    kinds = Counter(operation.kind for operation in staged)
    gained = kinds[MERGE] + kinds[UNARCHIVE] + journal.counts(staged)["learned"]
    lost = len(_removed_ids(staged)) + kinds[ARCHIVE]
    size = plan.drive_entries.count + gained - lost
    since = days_before(today(), _RECENT_USE_DAYS)
    recently_used = [day for day in usage.last_shown.values() if day >= since]
    return journal.Totals(plan.run, size, len(recently_used), plan.remarks)
