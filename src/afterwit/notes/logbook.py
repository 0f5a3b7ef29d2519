"""The append-only format of project notes: `- [2026-11-02] (tag) text [metadata]`.

Nothing is rewritten. A later line withdraws an earlier one by naming its id under `supersedes` or
`retracts`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from afterwit.notes.dates import iso_date, today
from afterwit.notes.document import Document
from afterwit.notes.note import LOGBOOK_SCOPE, Note

_DATED_LINE = re.compile(r"\[([^\[\]]{1,60})\] (?:\(([^()]{0,500})\) )?(.+)")


class Line(NamedTuple):
    """One line of project notes, and its effect."""

    note: Note
    is_entry: bool  # False for a retraction.
    withdrew: Note | None  # The earlier note that it superseded or retracted.


def render(note: Note) -> str:
    """Return a note as a line, with its date and tags moved to the front where they fit."""
    day = iso_date(note.added)
    if day:
        note = note.with_fields(added="")

    label = ""
    tags = note.metadata.get("tags", "")
    if tags and "(" not in tags and ")" not in tags:
        label = f"({tags}) "
        note = note.with_fields(tags="")
    elif note.content.startswith("("):
        label = "() "  # Or the text's own parentheses would be read as a tag.
    return f"[{day or today()}] {label}{note.render()}"


def retraction(entry_id: str, by: str, action: str) -> Note:
    """Return the note that withdraws an entry."""
    return Note(
        f"Withdrawn ({action}): entry {entry_id}",
        {"added": today(), "by": by, "retracts": entry_id},
    )


def parse(note: Note) -> Note:
    """Move a line's date and tags into its metadata. A bracket that holds no date stays text."""
    match = _DATED_LINE.fullmatch(note.content)
    if not match:
        return note
    written_date, label, content = match.groups()
    day = iso_date(written_date.strip())
    if not day:
        return note
    added = note.metadata.get("added", day)
    tags = ", ".join(filter(None, (label, note.metadata.get("tags"))))
    return Note(content, note.metadata).with_fields(added=added, tags=tags)


def read(document: Document) -> list[Line]:
    """Return every line of a file of project notes, with its effect."""
    lines, _ = replay(map(parse, document.notes()))
    return lines


def replay(notes: Iterable[Note]) -> tuple[list[Line], dict[str, Note]]:
    """Return every line with its effect, and the notes that are active at the end, by id."""
    lines: list[Line] = []
    active: dict[str, Note] = {}
    for note in notes:
        withdrawn_id = note.metadata.get("retracts", "").lower() or note.supersedes
        withdrawn = active.pop(withdrawn_id, None)
        is_entry = "retracts" not in note.metadata
        if is_entry:
            entry_id = note.id_in(LOGBOOK_SCOPE)
            earlier = active.get(entry_id)
            if earlier and not withdrawn and earlier.content != note.content:
                withdrawn = earlier  # It is spelled anew.
            active[entry_id] = note
        lines.append(Line(note, is_entry, withdrawn))
    return lines, active


def current_versions(lines: Sequence[Line], active: Mapping[str, Note]) -> dict[str, Note]:
    """Map the id of each note to the active note that it is, or that has come to replace it."""
    current = dict(active)
    for line in reversed(lines):
        successor = current.get(line.note.id_in(LOGBOOK_SCOPE))
        if line.withdrew and successor:
            current.setdefault(line.withdrew.id_in(LOGBOOK_SCOPE), successor)
    return current


def quarantined(lines: Iterable[Line]) -> set[str]:
    """Return the ids that the file itself says are held, whichever machine or folder held them."""
    held = set()
    for line in lines:
        if line.is_entry:
            held.discard(line.note.id_in(LOGBOOK_SCOPE))
        elif line.withdrew and line.note.content.startswith("Withdrawn (quarantine)"):
            held.add(line.withdrew.id_in(LOGBOOK_SCOPE))
    return held
