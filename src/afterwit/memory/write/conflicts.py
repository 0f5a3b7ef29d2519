"""Noticing that a new entry contradicts an older one. Both stay active, since either may be the wrong one."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from afterwit.memory.model.entry import Entry
from afterwit.memory.read.recall import recall
from afterwit.memory.read.view import View
from afterwit.notes.contradiction import contradicts

_CANDIDATES = 40
_MOST = 3


def linked(view: View, new: Entry, ignoring: Collection[str]) -> Entry:
    """The entry, naming those in reach that it contradicts."""
    if (
        (scope := new.location.scope).workspace
        and not view.is_of_the_project(new.location)
        and new.location.file
    ):
        view = view.narrowed(
            lambda place: place.scope.workspace in ("", scope.workspace)
        )  # Another project's.
    nearest = recall(view, new.note.content, (), _CANDIDATES, keywords_only=True)
    others = (
        old
        for old in nearest
        if old.id != new.id and old.id not in ignoring and new.id not in old.note.conflicts
    )
    found = [old.id for old in others if contradicts(old.note.content, new.note.content)][:_MOST]
    return with_links(new, [*dict.fromkeys([*new.note.conflicts, *found])]) if found else new


def with_links(entry: Entry, older_ids: Sequence[str]) -> Entry:
    return entry._replace(note=entry.note.with_fields(conflicts=", ".join(older_ids)))


def notice(entry: Entry, rivals: Sequence[Entry]) -> str:
    if not rivals:
        return ""
    named = " and ".join(f"{rival.id} (“{rival.note.content[:200]}”)" for rival in rivals[:_MOST])
    return (
        f"This contradicts {named}. Both stay active until that is settled: `retract` or `supersede` the one that is "
        f"wrong, or run `afterwit conflicts --keep-both {entry.id}` if both hold."
    )
