"""Whole files, as `afterwit memory` shows them. Headings, code and comments are no notes, but pass the gate too."""

from __future__ import annotations

from collections.abc import Iterator

from afterwit.memory.model.actor import Actor
from afterwit.memory.model.entry import Location
from afterwit.memory.model.note_context import secret_pieces
from afterwit.memory.model.notes_file import Page
from afterwit.memory.model.screening import path_reasons, screened
from afterwit.memory.read.agent_files import files_out_of_reach
from afterwit.memory.read.view import View
from afterwit.memory.storage import leaks, links
from afterwit.notes import logbook, markdown
from afterwit.notes.document import Document
from afterwit.notes.note import one_line
from afterwit.screen.gate import screen


def pages(view: View, actor: Actor) -> list[Page]:
    """The project's notes, then its part of the drive. Outside a project, the global files."""
    places = [
        f.location
        for f in view.reachable
        if not f.problem and bool(f.location.scope.workspace) == bool(view.project)
    ]
    shown = [place for place in places if not (actor.is_agent and path_reasons(place.file))]
    shown.sort(key=lambda place: not place.in_project_notes)
    return [Page(str(place.path), "".join(_parts(view, place, actor))) for place in shown]


def _parts(view: View, location: Location, actor: Actor) -> Iterator[str]:
    document = Document.load(location.path)
    if not actor.is_agent:
        yield from map(leaks.masked, [document.head, *document.blocks])
        return
    yield _unless_flagged(document.head)
    held = logbook.quarantined(logbook.read(document) if location.in_project_notes else ()).union(
        view.quarantined
    )
    pieces = secret_pieces(document.blocks)
    out_of_reach = files_out_of_reach(view)
    for block in document.blocks:
        if links.listed(block) in out_of_reach:
            continue
        lines, at = markdown.split_lines(block), 0
        for passage in markdown.passages(block):
            yield _unless_flagged("".join(lines[at : passage.start]))
            text, at = "".join(lines[passage.start : passage.end]), passage.end
            raw = logbook.parse(passage.note) if location.in_project_notes else passage.note
            note, reasons = screened(raw)
            is_held = location.id_of(raw) in held or (reasons and note.digest not in view.released)
            if is_held or passage.note.content in pieces:
                yield f"{passage.marker}(withheld: {location.id_of(raw)})\n"
            elif raw.profile in ("", view.settings.profile):
                yield leaks.masked(text) if reasons else _unless_flagged(text)
        yield _unless_flagged("".join(lines[at:]))


def _unless_flagged(text: str) -> str:
    return text if screen(one_line(text)).ok else "(withheld)\n"
