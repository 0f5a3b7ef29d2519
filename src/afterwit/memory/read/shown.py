"""Entries as a person is shown them, and whether they are still so."""

from __future__ import annotations

from collections.abc import Sequence

from afterwit.memory import policy
from afterwit.memory.model.actor import Actor
from afterwit.memory.model.entry import Entry
from afterwit.memory.read.lookup import Lookup
from afterwit.memory.read.view import View
from afterwit.system.errors import Changed, UnknownId


def as_shown(
    view: View, actor: Actor, entries: Sequence[Entry], *, everywhere: bool = False
) -> list[Entry]:
    """Return the entries with their marks and what each would replace, as the actor sees them."""
    replacing = {}
    if any(entry.is_held for entry in entries):
        replacing = {hold.entry.id: hold.replacing for hold in view.holds.all()}

    def with_replaced(entry: Entry) -> Entry:
        old_id = replacing.get(entry.id)
        if not (entry.is_held and old_id):
            return entry
        for old in view.lines_with_id(old_id, None):
            seen = policy.shown_to(actor, old)
            return entry._replace(replaces=seen.whole_text)
        return entry

    marked = view.marked(entries, everywhere=everywhere)
    return [policy.shown_to(actor, with_replaced(entry)) for entry in marked]


def require_unchanged(view: View, actor: Actor, entry_id: str, state: str) -> Entry:
    """Return the entry if it is still in that state. Otherwise say what it is now."""
    lookup = Lookup(view, actor)
    try:
        found = lookup.find(entry_id)
    except UnknownId:
        raise Changed(f"Nothing was done, because {entry_id[:12]} is gone.") from None
    copies = [found]
    # One id may stand in several files, and a listing may have shown any of them.
    is_hidden = view.quarantined.get(found.id) is False
    if not is_hidden:
        copies += view.lines_with_id(found.id, None)
    present = as_shown(view, actor, copies)
    for copy, shown in zip(copies, present, strict=True):
        if shown.state == state:
            return copy
    raise Changed(f"Nothing was done, because an entry has changed. {_described(present[0])}")


def _described(entry: Entry) -> str:
    sentence = f"{entry.label} is now {entry.status.value}"
    if entry.superseded_by:
        return f"{entry.label} has been replaced by {entry.superseded_by}."
    if entry.is_held and entry.reasons:
        sentence += f" ({', '.join(entry.reasons)})"
    if entry.is_active and entry.note.tags:
        sentence += f", with the tags {', '.join(entry.note.tags)}"
    if entry.is_active and entry.stale:
        sentence += f", and {entry.stale_reason}"
    if entry.is_held and entry.note.supersedes and not entry.replaces:
        sentence += ", and what it was to replace is gone"
    return f"{sentence}."
