"""Appending to a project's notes file."""

from __future__ import annotations

import os

from afterwit.memory.model.entry import Edit, Location
from afterwit.memory.storage import sources
from afterwit.notes import logbook
from afterwit.notes.document import Document, check_size
from afterwit.system import agent_folder
from afterwit.system.errors import BadFile


def apply(edit: Edit) -> Location:
    """One line for each file concerned. A line that supersedes another is the whole correction, so it is atomic."""
    if edit.new:
        # On a line that only comes back, an old `supersedes` would withdraw its target a second time.
        is_aimed = any(old.id == edit.new.note.supersedes for old in edit.old)
        _append(
            edit.new.location,
            logbook.render(edit.new.note if is_aimed else edit.new.note.with_fields(supersedes="")),
        )
    for old in edit.old:
        is_replaced = (
            edit.new
            and edit.new.location == old.location
            and old.id in (edit.new.id, edit.new.note.supersedes)
        )
        if not is_replaced:
            _append(old.location, logbook.render(logbook.retraction(old.id, edit.by, edit.action)))
    return (edit.new or edit.old[0]).location


def _append(location: Location, line: str) -> None:
    path = location.store
    if sources.is_linked(location):
        raise BadFile(
            f"{path} is behind a link, and afterwit writes through none. Replace the link."
        )
    if not path.exists():
        if location.file != sources.PRIVATE_NOTES:
            raise BadFile(
                f"{path} is gone, and afterwit never creates it. Put it back, or retain the text afresh."
            )
        agent_folder.make(path.parent, path.name)
    before = Document.load(path)
    after = (before if before.text else Document(before.name, "# Project memory\n")).with_bullets(
        line
    )
    check_size(path, len(after.text.encode()))
    addition = after.text[len(before.text) :].encode()
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        try:
            while addition:
                addition = addition[file.write(addition) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)  # Half a line could say something else than the whole.
            raise
