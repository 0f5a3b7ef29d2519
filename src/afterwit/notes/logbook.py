"""The append-only format of project notes: `- [2026-11-02] (tag) text [metadata]`.

Nothing is rewritten. A later line withdraws an earlier one by naming its id under `supersedes` or `retracts`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from afterwit.notes.dates import iso_date, today
from afterwit.notes.document import Document
from afterwit.notes.note import LOGBOOK_SCOPE, Note

_OPENING = re.compile(r"\[([^\[\]]{1,60})\] (?:\(([^()]{0,500})\) )?(.+)")


class Line(NamedTuple):
    """What one line did."""

    note: Note
    is_entry: bool
    withdrew: Note | None


def render(note: Note) -> str:
    tags = note.metadata.get("tags", "")
    if "(" in tags or ")" in tags:
        tags = ""
    # Empty parentheses keep a text that starts with its own from being read as a tag.
    label = f"({tags}) " if tags or note.content.startswith("(") else ""
    day = iso_date(note.added)
    rest = note.with_fields(**{key: "" for key, moved in (("added", day), ("tags", tags)) if moved})
    return f"[{day or today()}] {label}{rest.render()}"


def retraction(entry_id: str, by: str, action: str) -> Note:
    return Note(
        f"Withdrawn ({action}): entry {entry_id}",
        {"added": today(), "by": by, "retracts": entry_id},
    )


def parse(note: Note) -> Note:
    """Move a line's date and tags into its metadata. A bracket that holds no date stays text."""
    opening = _OPENING.fullmatch(note.content)
    if not opening or not (day := iso_date(opening[1].strip())):
        return note
    tags = ", ".join(filter(None, (opening[2], note.metadata.get("tags"))))
    return Note(opening[3], note.metadata).with_fields(
        added=note.metadata.get("added", day), tags=tags
    )


def read(document: Document) -> list[Line]:
    return replay(map(parse, document.notes()))[0]


def replay(notes: Iterable[Note]) -> tuple[list[Line], dict[str, Note]]:
    """Every line with its effect, and the notes that stand at the end, by id."""
    lines: list[Line] = []
    standing: dict[str, Note] = {}
    for note in notes:
        target = note.metadata.get("retracts", "").lower() or note.supersedes
        line = Line(note, "retracts" not in note.metadata, standing.pop(target, None))
        if line.is_entry:
            standing[note.id_in(LOGBOOK_SCOPE)] = note
        lines.append(line)
    return lines, standing


def quarantined(lines: Iterable[Line]) -> set[str]:
    """The ids that the file itself says are held, whichever machine or folder held them."""
    held = set()
    for line in lines:
        if line.is_entry:
            held.discard(line.note.id_in(LOGBOOK_SCOPE))
        elif line.withdrew and line.note.content.startswith("Withdrawn (quarantine)"):
            held.add(line.withdrew.id_in(LOGBOOK_SCOPE))
    return held
