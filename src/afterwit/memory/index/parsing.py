"""Reading a notes file for the index: whole, or only the bullets that were added at its end."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.index import drive_history
from afterwit.memory.model import file_faults
from afterwit.memory.model.location import Location
from afterwit.memory.model.note_context import NoteInContext, notes_in_context
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.storage import notes_backup, procedures
from afterwit.notes import markdown, outline, procedure
from afterwit.notes.document import Document
from afterwit.notes.folder import signature
from afterwit.system.errors import AfterwitError, as_afterwit_error


class ParsedFile(NamedTuple):
    location: Location
    notes: Sequence[NoteInContext] = ()
    size: int = 0
    problem: str = ""
    linked: Mapping[str, str] = {}  # The signatures of the files that its notes stand for, by path.
    digest: str = ""  # Of its text.
    is_addition: bool = False  # Whether `notes` are only those that follow the indexed ones.


class IndexedText(NamedTuple):
    """What the index has of a file. The files that it links to are still as they were then."""

    size: int
    digest: str
    linked: Mapping[str, str]


def parse(location: Location, own_drive: Path, indexed: IndexedText | None = None) -> ParsedFile:
    try:
        document = notes_backup.load(location)
        problem = _why_skipped(location, document)
    except (AfterwitError, OSError) as error:
        problem = str(as_afterwit_error(error))
    if problem:
        if path_reasons(location.file):  # The problem names the file, and an agent reads it.
            problem = "a file whose name does not pass the gate."
        return ParsedFile(location, problem=problem)
    if not location.in_project_notes:
        location = location._replace(scope=Scope.read(document.fields))
    parsed = ParsedFile(location, size=len(document.text), digest=_digest(document.text))
    if indexed and not location.in_project_notes:  # In a logbook, a line can withdraw another.
        added = _added_notes(document, indexed)
        if added:
            return parsed._replace(notes=added, linked=indexed.linked, is_addition=True)
    notes = notes_in_context(document, is_logbook=location.in_project_notes)
    drive = own_drive if location.in_project_notes else location.store
    linked = {}
    for position, found in enumerate(notes):
        file = procedure.file_of(found.note)
        if file:
            linked[str(drive / file)] = signature(drive / file)
            text = procedure.current_text(found.note, procedures.on_disk(drive, file))
            notes[position] = found._replace(text=text)
    return parsed._replace(notes=notes, linked=linked)


def read_scope(location: Location) -> Scope:
    """Return the scope in a file's front matter. Project notes and broken files count as global."""
    if location.in_project_notes:
        return GLOBAL
    try:
        return Scope.read(Document.load(location.path).fields)
    except (AfterwitError, OSError):
        return GLOBAL


def _added_notes(document: Document, indexed: IndexedText) -> list[NoteInContext]:
    """Return the new notes, if all that has happened to a file is what `retain` does.

    That is adding one-line bullets at its end, whose reading depends on nothing above them.
    """
    lines = markdown.split_lines(document.text[indexed.size :])
    if not lines or _digest(document.text[: indexed.size]) != indexed.digest:
        return []
    if list(document.blocks[-len(lines) :]) != lines:
        return []
    notes = []
    for parsed in outline.notes_with_parents(lines):
        note = parsed.passage.note
        if parsed.passage.kind != "bullet" or parsed.above or not outline.stands_alone(note):
            return []
        if procedure.file_of(note):
            return []
        notes.append(NoteInContext.of(parsed))
    return notes


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _why_skipped(location: Location, document: Document) -> str:
    """Return why a file's notes could reach the wrong project, or "" if they could not."""
    if location.in_project_notes:
        return ""
    problem = file_faults.why_skipped(location.file, document)
    if problem or not file_faults.is_unclaimed(location.file, document):
        return problem
    if drive_history.was_begun_as_global(location.store, location.file):
        return ""
    return file_faults.why_unclaimed(document)
