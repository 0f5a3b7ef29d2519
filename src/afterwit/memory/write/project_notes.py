"""Appending to a project's notes file."""

from __future__ import annotations

import os
from pathlib import Path

from afterwit.memory.model.entry import Edit, Entry, Location
from afterwit.memory.storage import sources
from afterwit.notes import logbook
from afterwit.notes.document import Document, check_size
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
    if not path.exists():
        if location.file != sources.PRIVATE_NOTES:
            raise BadFile(
                f"{path} is gone, and afterwit never creates it. "
                "Put it back, or retain the text afresh."
            )
        agent_folder.make(path.parent, path.name)
    document = Document.load(path)
    old_length = len(document.text)
    if not document.text:
        document = Document(document.name, "# Project memory\n")
    text = document.with_bullets(line).text
    check_size(path, len(text.encode()))
    _append_all_or_nothing(path, text[old_length:].encode())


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
