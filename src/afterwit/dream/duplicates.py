"""Entries that say the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from afterwit.dream.plan import MERGE, DriveEntries, Operation
from afterwit.dream.sameness import wording
from afterwit.memory.model.entry import Entry


def merges(own: DriveEntries, *, for_a_person: bool = False) -> Iterator[Operation]:
    """A person's entry is the one to keep. Only at a person's wish is it given the others' sources, or folded."""
    for group in _groups(own):
        group.sort(
            key=lambda entry: (
                entry.note.by != "user",
                own.is_free(entry),
                entry.location.is_archived,
            )
        )
        if for_a_person:
            foldable = [entry for entry in group if own.is_settled(entry)]
        else:
            foldable = [entry for entry in group if own.is_free(entry)]
            if (
                foldable
                and not own.is_free(kept := group[0])
                and all(_adds_nothing(e, kept) for e in foldable)
            ):
                foldable.insert(0, kept)
        if len(foldable) > 1:
            yield Operation(MERGE, foldable, "they say the same")


def _groups(own: DriveEntries) -> Iterator[list[Entry]]:
    for entries in own.by_setting():
        alike = defaultdict(list)
        for entry in entries:
            alike[wording(entry.note.content) or entry.id].append(entry)
        yield from (group for group in alike.values() if len(group) > 1)


def _adds_nothing(entry: Entry, to: Entry) -> bool:
    return set(entry.note.sources) <= set(to.note.sources) and set(entry.note.tags) <= set(
        to.note.tags
    )
