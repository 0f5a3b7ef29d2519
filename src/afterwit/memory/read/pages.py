"""Whole files, as `afterwit memory` shows them.

Headings, code and comments are not notes, but they have to pass the gate too.
"""

from __future__ import annotations

from collections.abc import Iterator

from afterwit.memory.model.actor import Actor
from afterwit.memory.model.location import Location
from afterwit.memory.model.note_context import secret_pieces
from afterwit.memory.model.notes_file import Page
from afterwit.memory.model.screening import path_reasons, screened
from afterwit.memory.read.agent_files import files_out_of_reach
from afterwit.memory.read.view import View
from afterwit.memory.storage import leaks, links, notes_backup
from afterwit.notes import logbook, markdown
from afterwit.notes.document import Document
from afterwit.notes.note import Note, one_line
from afterwit.screen.gate import screen


def pages(view: View, actor: Actor) -> list[Page]:
    """Return the project's notes and then its part of the drive, or else the global files."""
    locations = []
    for file in view.reachable:
        is_of_a_project = bool(file.location.scope.workspace)
        if file.problem or is_of_a_project != bool(view.project):
            continue
        if actor.is_agent and path_reasons(file.location.file):
            continue
        locations.append(file.location)
    locations.sort(key=lambda location: not location.in_project_notes)
    return [Page(str(location.path), _text(view, location, actor)) for location in locations]


def _text(view: View, location: Location, actor: Actor) -> str:
    """Return a file's text. A person sees all of it but its secrets."""
    document = notes_backup.load(location)
    if actor.is_agent:
        return "".join(_AgentPage(view, location, document).parts())
    return "".join(leaks.masked(part) for part in [document.head, *document.blocks])


class _AgentPage:
    """One file as an agent may see it."""

    def __init__(self, view: View, location: Location, document: Document) -> None:
        self._view = view
        self._location = location
        self._document = document
        self._secret_pieces = secret_pieces(document.blocks)
        self._held_ids = set(view.quarantined)
        self._held_ids.update(entry.id for entry in view.withheld())
        if location.in_project_notes:
            self._held_ids |= logbook.quarantined(logbook.read(document))

    def parts(self) -> Iterator[str]:
        yield _unless_flagged(self._document.head)
        out_of_reach = files_out_of_reach(self._view)
        for block in self._document.blocks:
            if links.listed_file(block) not in out_of_reach:
                yield from self._block_parts(block)

    def _block_parts(self, block: str) -> Iterator[str]:
        """Yield each note of a block, and the lines between the notes."""
        lines = markdown.split_lines(block)
        next_line = 0
        for passage in markdown.passages(block):
            yield _unless_flagged("".join(lines[next_line : passage.start]))
            text = "".join(lines[passage.start : passage.end])
            yield self._note_text(passage.note, passage.marker, text)
            next_line = passage.end
        yield _unless_flagged("".join(lines[next_line:]))

    def _note_text(self, written: Note, marker: str, text: str) -> str:
        """Return a note's lines, or a placeholder if it is held, or "" for another profile's."""
        note = logbook.parse(written) if self._location.in_project_notes else written
        entry_id = self._location.id_of(note)
        masked_note, reasons = screened(note)
        fails_gate = bool(reasons) and masked_note.digest not in self._view.released
        if entry_id in self._held_ids or fails_gate or written.content in self._secret_pieces:
            return f"{marker}(withheld: {entry_id})\n"
        if note.profile not in ("", self._view.settings.profile):
            return ""
        if reasons:  # A person has released it.
            return leaks.masked(text)
        return _unless_flagged(text)


def _unless_flagged(text: str) -> str:
    """Return the text if it passes the gate, or else a placeholder."""
    if screen(one_line(text)).ok:
        return text
    return "(withheld)\n"
