"""Noticing that a new entry contradicts an older one.

Both stay active, since either may be the wrong one.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from afterwit.memory.model.entry import Entry
from afterwit.memory.read.recall import recall
from afterwit.memory.read.view import View
from afterwit.notes.contradiction import contradicts

_CANDIDATES = 40
_MAX_CONFLICTS = 3
_MAX_QUOTED_CHARACTERS = 200


def linked(view: View, new: Entry, ignoring: Collection[str]) -> Entry:
    """Return a new entry with the ids of the entries in reach that it contradicts."""
    location = new.location
    workspace = location.scope.workspace
    is_of_another_project = workspace and location.file and not view.is_of_the_project(location)
    if is_of_another_project:
        view = view.narrowed(lambda other: other.scope.workspace in ("", workspace))
    found = []
    for old in recall(view, new.note.content, (), _CANDIDATES, keywords_only=True):
        if old.id == new.id or old.id in ignoring or new.id in old.note.conflicts:
            continue
        if contradicts(old.note.content, new.note.content):
            found.append(old.id)
    if not found:
        return new
    older_ids = dict.fromkeys([*new.note.conflicts, *found[:_MAX_CONFLICTS]])
    return with_conflict_ids(new, list(older_ids))


def with_conflict_ids(entry: Entry, older_ids: Sequence[str]) -> Entry:
    """Return the entry with exactly these ids as those that it contradicts."""
    return entry._replace(note=entry.note.with_fields(conflicts=", ".join(older_ids)))


def notice(entry: Entry, contradicted: Sequence[Entry]) -> str:
    """Return what to tell the writer of an entry that contradicts others. It is empty for none."""
    if not contradicted:
        return ""
    named = " and ".join(
        f"{other.id} (“{other.note.content[:_MAX_QUOTED_CHARACTERS]}”)"
        for other in contradicted[:_MAX_CONFLICTS]
    )
    return (
        f"This contradicts {named}. Both stay active until that is settled: `retract` or "
        f"`supersede` the one that is wrong, or run `afterwit conflicts --keep-both {entry.id}` "
        "if both hold."
    )
