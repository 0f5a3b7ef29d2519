"""Keeping what an entry stands under, when it is rewritten or comes back in another place.

"Truncate the orders" must not leave "Never do these:" behind.
"""

from __future__ import annotations

from collections.abc import Sequence

from afterwit.memory.model.entry import Entry
from afterwit.memory.model.event import Event
from afterwit.memory.model.note_context import NoteInContext, notes_in_context
from afterwit.memory.read.view import View
from afterwit.memory.storage import notes_backup
from afterwit.notes import logbook, outline
from afterwit.notes.document import Document
from afterwit.system.git import Git


def with_context_kept(new: Entry, old: Sequence[Entry]) -> Entry:
    """Return an entry with the metadata by which its line is read in the entry's context.

    `old` are the lines that it replaces. In the place of one it still has the same lines above it.
    Anywhere else it has to name them.
    """
    if not new.context:
        return new
    is_in_place = not new.location.in_project_notes and any(
        line.location == new.location and "under" not in line.note.metadata for line in old
    )
    if not is_in_place:
        note = new.note.with_fields(context="", under=outline.SEPARATOR.join(new.context))
    elif new.note.by:
        note = new.note.with_fields(context="outline", under="")
    else:
        note = new.note
    return new._replace(note=note)


def context_before(view: View, removal: Event) -> tuple[str, ...]:
    """Return what a retracted entry stood under when it was removed."""
    location = removal.entry.location
    if location.in_project_notes:
        for parsed in outline.notes_with_parents(notes_backup.load(location).blocks):
            if location.id_of(logbook.parse(parsed.passage.note)) == removal.entry.id:
                return tuple(NoteInContext.of(parsed).context())
        return ()
    revision = f"{removal.revision}^" if removal.revision else "HEAD"
    with Git(view.settings.drive).blobs() as read:
        text = read(f"{revision}:{location.file}").decode(errors="replace")
    for found in notes_in_context(Document(location.file, text), is_logbook=False):
        if found.above and location.id_of(found.note) == removal.entry.id:
            return tuple(found.context())
    return ()
