"""What a dream does with no model. A rule folds what is plainly the same, or moves it. It never deletes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from afterwit.dream import duplicates
from afterwit.dream.passing_remarks import is_passing
from afterwit.dream.plan import ARCHIVE, UNARCHIVE, DriveEntries, Operation, ids_of
from afterwit.dream.unused import UnusedNotes
from afterwit.memory.model.entry import Entry
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.dates import days_before, today

_PASSING = "a passing remark on how a task was going"
_ARCHIVED_IN_A_DAY = 10  # One entry in so many, or a single one.
_DAYS_AFTER_A_RECALL = 30


def planned(
    snapshot: Snapshot,
    own: DriveEntries,
    unused: UnusedNotes | None,
    taken: Collection[str],
    archived_today: int,
) -> list[Operation]:
    """`unused` is None if other machines' use is unknown. `taken` are the entries that a model's answer names."""
    recalled = snapshot.recalled_since(days_before(today(), _DAYS_AFTER_A_RECALL))
    merges = [each for each in duplicates.merges(own) if ids_of([each]).isdisjoint(taken)]
    groups = [
        group for group in _groups(own, merges) if not any(entry.id in taken for entry in group)
    ]
    allowance = 0 if archived_today else max(1, own.count // _ARCHIVED_IN_A_DAY)
    archives = [*_archives(groups, unused, recalled)][:allowance]
    archived = ids_of(archives)
    returns = [
        Operation(
            UNARCHIVE, group, "it has been recalled", file=group[0].location.unarchived().file
        )
        for group in groups
        if len(group) == 1 and group[0].location.is_archived and group[0].id in recalled
    ]
    return [*(each for each in merges if each.entries[0].id not in archived), *archives, *returns]


def _groups(own: DriveEntries, merges: list[Operation]) -> Iterator[list[Entry]]:
    """The entries that rules may move. Duplicates go together, or the next dream would find the one that was kept."""
    yield from ([*each.entries] for each in merges if own.is_free(each.entries[0]))
    merged = ids_of(merges)
    lines = defaultdict(list)
    for entry in own.lines:
        if own.is_free(entry) and entry.id not in merged:
            lines[entry.id].append(entry)
    yield from lines.values()


def _archives(
    groups: Iterable[list[Entry]], unused: UnusedNotes | None, recalled: set[str]
) -> Iterator[Operation]:
    """Passing remarks first. An entry under a heading stays, since it would mean something else without that."""
    idle = []
    for group in groups:
        if any(
            entry.id in recalled or entry.location.is_archived or entry.context for entry in group
        ):
            continue
        file = group[0].location.archived().file
        if is_passing(group[0].note.content):
            yield Operation(ARCHIVE, group, _PASSING, file=file)
        elif unused and (reason := min(map(unused.reason_to_archive, group))):
            idle.append(Operation(ARCHIVE, group, reason, file=file))
    yield from idle
