"""What the history index knows of one addition or removal: its id and hashes, and no text."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

from afterwit.memory.index.commits import ChangedNote, Diff
from afterwit.memory.model.note_context import NoteInContext
from afterwit.screen.masking import mask


class Change(NamedTuple):
    """Enough of an event to tell whether its commit is worth opening."""

    id: str
    is_removal: bool
    audience: int  # The same for notes of one scope and profile, which are shown or hidden alike.
    is_a_dreams: bool
    gist_key: int = 0  # Of the masked text. Only a removal has one.


def changes_in(diff: Diff) -> list[Change]:
    """Return a commit's additions and moves, last first, and then its removals."""
    changes = [_change(entry_id, added) for entry_id, added in reversed(diff.added.items())]
    for entry_id, removed in diff.removed.items():
        if entry_id not in diff.added:
            gist_key = key_of(_masked_gist(removed))
            changes.append(_change(entry_id, removed)._replace(is_removal=True, gist_key=gist_key))
    return changes


def key_of(text: str) -> int:
    """Return a hash of a text that fits an integer of SQLite."""
    digest = hashlib.sha256(text.encode(errors="replace")).digest()
    return int.from_bytes(digest[:8], "big", signed=True)


def _change(entry_id: str, changed: ChangedNote) -> Change:
    # A piece of a secret is shown without its metadata, and so without its profile.
    audience = ascii((changed.location.scope, changed.note.profile, bool(changed.inside)))
    is_a_dreams = changed.note.by == "dream"
    return Change(entry_id, is_removal=False, audience=key_of(audience), is_a_dreams=is_a_dreams)


def _masked_gist(changed: ChangedNote) -> str:
    """Return the gist that a note has once it is screened. Masking alone is much quicker."""
    if changed.inside:
        note, _ = NoteInContext(changed.note, inside=changed.inside).screened()
        return note.gist
    return changed.note._replace(content=mask(changed.note.content)).gist
