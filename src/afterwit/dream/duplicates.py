"""Finding entries that say the same, with no model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from afterwit.dream.plan import MERGE, DriveEntries, Operation
from afterwit.dream.sameness import wording
from afterwit.memory.model.entry import Entry


def merges(drive_entries: DriveEntries, *, for_a_person: bool = False) -> Iterator[Operation]:
    """Yield a merge for each group of duplicates.

    A person's entry is the one to keep. Only at a person's wish is it given the others' sources,
    or folded into another.
    """

    def best_to_keep_first(entry: Entry) -> tuple[bool, bool, bool]:
        return entry.note.by != "user", drive_entries.is_free(entry), entry.location.is_archived

    for group in _duplicate_groups(drive_entries):
        group.sort(key=best_to_keep_first)
        if for_a_person:
            foldable = list(filter(drive_entries.is_settled, group))
        else:
            foldable = _foldable_by_a_rule(drive_entries, group)
        if len(foldable) > 1:
            yield Operation(MERGE, foldable, "they say the same")


def _duplicate_groups(drive_entries: DriveEntries) -> Iterator[list[Entry]]:
    for entries in drive_entries.by_merge_key():
        by_wording = defaultdict(list)
        for entry in entries:
            by_wording[wording(entry.note.content) or entry.id].append(entry)
        yield from (group for group in by_wording.values() if len(group) > 1)


def _foldable_by_a_rule(drive_entries: DriveEntries, group: list[Entry]) -> list[Entry]:
    """Return a group's free entries, after its first if they can fold into that unnoticed."""
    free = list(filter(drive_entries.is_free, group))
    first = group[0]
    if not drive_entries.is_free(first) and all(_adds_nothing(entry, first) for entry in free):
        return [first, *free]
    return free


def _adds_nothing(entry: Entry, kept: Entry) -> bool:
    has_no_new_source = set(entry.note.sources) <= set(kept.note.sources)
    return has_no_new_source and set(entry.note.tags) <= set(kept.note.tags)
