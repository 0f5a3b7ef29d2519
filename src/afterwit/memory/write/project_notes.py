"""Appending to a project's notes file."""

from __future__ import annotations

import os
from pathlib import Path

from afterwit.memory.model.entry import Edit, Entry
from afterwit.memory.model.location import Location
from afterwit.memory.storage import notes_backup, sources
from afterwit.notes import logbook
from afterwit.notes.document import Document, check_size
from afterwit.notes.markdown import split_lines
from afterwit.system import agent_folder
from afterwit.system.errors import BadFile


def apply(edit: Edit) -> Location:
    """Append one line to each file that an edit concerns, and return the location of its entry.

    A line that supersedes another is the whole correction, so a correction is atomic.
    """
    if edit.new:
        note = edit.new.note
        if not any(old.id == note.supersedes for old in edit.old):
            # On a line that only comes back, an old `supersedes` would withdraw its target again.
            note = note.with_fields(supersedes="")
        _append_line(edit.new.location, logbook.render(note))
    for old in edit.old:
        if not _is_replaced_by(old, edit.new):
            retraction = logbook.retraction(old.id, edit.by, edit.action)
            _append_line(old.location, logbook.render(retraction))
    return (edit.new or edit.old[0]).location


def _is_replaced_by(old: Entry, new: Entry | None) -> bool:
    """Return whether the new entry's line withdraws the old one, so that no other line has to."""
    if not new or new.location != old.location:
        return False
    return old.id in (new.id, new.note.supersedes)


def _append_line(location: Location, line: str) -> None:
    path = location.store
    if sources.is_behind_symlink(location):
        raise BadFile(
            f"{path} is behind a link, and afterwit writes through none. Replace the link."
        )
    old_length = len(Document.load(path).text)
    document = notes_backup.load(location)  # So the lines that git took are put back too.
    if not document.text and location.is_shared and not path.exists():
        raise BadFile(
            f"{path} is gone, and afterwit never creates it. "
            "Put it back, or retain the text afresh."
        )
    if not document.text:
        document = Document(document.name, "# Project memory\n")
    document = document.with_bullets(line)
    check_size(path, len(document.text.encode()))
    if not path.exists() and not location.is_shared:
        agent_folder.make(path.parent, path.name)
    if path.exists() or not location.is_shared:
        _append_all_or_nothing(path, document.text[old_length:].encode())
    notes_backup.add(location, split_lines(document.text)[-1].rstrip())


def _append_all_or_nothing(path: Path, data: bytes) -> None:
    with path.open("ab", buffering=0) as file:
        old_size = file.tell()
        try:
            while data:
                written = file.write(data)
                data = data[written:]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(old_size)  # Half a line could say something other than the whole.
            raise
