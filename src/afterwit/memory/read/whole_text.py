"""Finding the lines of a retracted entry, whose file has left the drive with it."""

from __future__ import annotations

from afterwit.memory.model.entry import Entry
from afterwit.memory.model.screening import screened_lines
from afterwit.memory.read.view import View
from afterwit.memory.storage import procedures
from afterwit.notes import procedure


def with_text(view: View, entry: Entry) -> Entry:
    """Return an entry with all its lines, which pass the gate again like the rest of history."""
    file = procedure.file_of(entry.note)
    if entry.text or not file:
        return entry
    text = procedures.last_version(view.drive_of(entry.location), file)
    text, reasons = screened_lines(procedure.current_text(entry.note, text))
    if procedure.as_released(entry.note, text).digest in view.released:
        reasons = ()
    return entry._replace(text=text, reasons=tuple(dict.fromkeys(entry.reasons + reasons)))
