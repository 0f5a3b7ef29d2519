"""What a dream does with no model.

A rule folds what is plainly the same, or moves it. It never deletes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from afterwit.dream import duplicates
from afterwit.dream.passing_remarks import is_passing
from afterwit.dream.plan import ARCHIVE, UNARCHIVE, DriveEntries, Operation, ids_of
from afterwit.dream.usage import Usage
from afterwit.memory.model.entry import Entry
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.dates import days_before, today

_PASSING_REASON = "a passing remark on how a task was going"
_ENTRIES_PER_ARCHIVE = 10  # A day archives one entry in so many, or a single one.
_DAYS_KEPT_AFTER_A_RECALL = 30


def operations(
    snapshot: Snapshot,
    drive_entries: DriveEntries,
    usage: Usage | None,
    named_by_the_model: Collection[str],
    archived_today: int,
) -> list[Operation]:
    """Return what rules would merge, archive, and bring back from the archive.

    `usage` is None if other machines' use is unknown. The entries that a model's answer names
    are left alone.
    """
    recalled = snapshot.recalled_since(days_before(today(), _DAYS_KEPT_AFTER_A_RECALL))
    merges = [
        merge
        for merge in duplicates.merges(drive_entries)
        if ids_of([merge]).isdisjoint(named_by_the_model)
    ]
    groups = [
        group
        for group in _movable_groups(drive_entries, merges)
        if not any(entry.id in named_by_the_model for entry in group)
    ]
    archives: list[Operation] = []
    if not archived_today:
        allowed = max(1, drive_entries.count // _ENTRIES_PER_ARCHIVE)
        archives = _archives(groups, usage, recalled)[:allowed]
    archived_ids = ids_of(archives)
    merges = [merge for merge in merges if merge.entries[0].id not in archived_ids]
    return [*merges, *archives, *_unarchives(groups, recalled)]


def _movable_groups(drive_entries: DriveEntries, merges: list[Operation]) -> Iterator[list[Entry]]:
    """Yield the entries that rules may move, in groups that move together.

    Duplicates are one group, or the next dream would find the one that was kept.
    """
    for merge in merges:
        if drive_entries.is_free(merge.entries[0]):
            yield list(merge.entries)
    merged_ids = ids_of(merges)
    lines_by_id = defaultdict(list)
    for entry in drive_entries.lines:
        if drive_entries.is_free(entry) and entry.id not in merged_ids:
            lines_by_id[entry.id].append(entry)
    yield from lines_by_id.values()


def _archives(
    groups: Iterable[list[Entry]], usage: Usage | None, recalled: set[str]
) -> list[Operation]:
    """Return the operations that archive passing remarks, then those for unused entries."""
    remarks = []
    unused = []
    for group in groups:
        if not all(_may_archive(entry, recalled) for entry in group):
            continue
        file = group[0].location.archived().file
        if is_passing(group[0].note.content):
            remarks.append(Operation(ARCHIVE, group, _PASSING_REASON, file=file))
        elif usage:
            reasons = [usage.reason_to_archive(entry) for entry in group]
            if all(reasons):
                unused.append(Operation(ARCHIVE, group, min(reasons), file=file))
    return remarks + unused


def _may_archive(entry: Entry, recalled: set[str]) -> bool:
    if entry.context:  # Without its heading, it would mean something else.
        return False
    return entry.id not in recalled and not entry.location.is_archived


def _unarchives(groups: Iterable[list[Entry]], recalled: set[str]) -> Iterator[Operation]:
    for group in groups:
        entry = group[0]
        if len(group) == 1 and entry.location.is_archived and entry.id in recalled:
            file = entry.location.unarchived().file
            yield Operation(UNARCHIVE, group, "it has been recalled", file=file)
