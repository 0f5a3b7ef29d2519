"""Reading any Markdown: one entry for each bullet, paragraph and table row, as in the drive."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Status
from afterwit.memory.model.imports import Record
from afterwit.memory.model.note_context import NoteInContext
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.notes import logbook, markdown, outline
from afterwit.notes.document import Document
from afterwit.notes.folder import walk
from afterwit.notes.note import LOGBOOK_SCOPE, Note
from afterwit.screen.gate import screen
from afterwit.system.files import BOM
from afterwit.transfer.fields import refusal
from afterwit.transfer.reading import Reading

_FENCE = re.compile(r"^[ \t>]*(?:```|~~~)", re.MULTILINE)
_TITLE_ABOVE_FRONT_MATTER = re.compile(
    r"\A(\n*)(?:# .*|\w.*(?=\n\n))(?=\n+---\n[\w-]+:.*\n(?:[\w-]+:.*\n|[ \t].*\n|\n){0,200}---\n)"
)
_NOT_COPIED = ("by", "tags", "profile", "supersedes", "conflicts")


def files_in(folder: Path) -> list[Path]:
    """Return the notes files in and below a folder."""
    return [folder / file for file, _ in walk(folder)]


def load(path: Path) -> Document:
    """Return a file as a document with one kind of line ending.

    A title above the front matter is blanked. It would turn the front matter into a heading.
    """
    text = re.sub(r"\r\n?", "\n", Document.load(path).text.removeprefix(BOM))
    if "\0" in text:  # The Markdown parser would silently put another character in its place.
        line = 1 + text.count("\n", 0, text.index("\0"))
        raise refusal(f"{path}, line {line}", "this has a NUL byte, so it is not text")
    return Document(str(path), _TITLE_ABOVE_FRONT_MATTER.sub(r"\1", text))


def read(paths: list[Path], default: Scope) -> Reading:
    """Return the notes of these files. Those of a file that names no project get `default`."""
    all_records: list[Record] = []
    notices: list[str] = []
    for path in paths:
        document = load(path)
        scope = Scope.read(document.fields)
        if scope == GLOBAL:
            scope = default
        all_records += records(document, scope)
        notices += left_out(document)
    return Reading("markdown", all_records, tuple(notices))


def left_out(document: Document) -> list[str]:
    """Return a notice if the document has code blocks, which are not imported."""
    if _FENCE.search(document.body):
        return [f"{document.name}: code blocks are not entries, and were left out."]
    return []


def records(document: Document, scope: Scope) -> Iterator[Record]:
    """Yield a record for each note of a document.

    Dated lines are read as project notes are, so what a later line withdrew arrives retracted.
    """
    numbered = list(_numbered_notes(document))
    lines, active = logbook.replay(logbook.parse(found.passage.note) for _, found in numbered)
    statuses = dict.fromkeys(active, Status.ACTIVE)
    statuses |= dict.fromkeys(logbook.quarantined(lines), Status.QUARANTINED)
    parts = [NoteInContext.of(found) for _, found in numbered]

    # Neither a title, a piece of a secret nor a withdrawn line may come in as a note's parent.
    hidden = _titles(document)
    parents: set[str] = set()
    for part, line in zip(parts, lines, strict=True):
        parents.update(part.above)
        if part.inside or line.note.id_in(LOGBOOK_SCOPE) not in active:
            hidden.add(part.note.content)

    for (number, found), line, part in zip(numbered, lines, parts, strict=True):
        is_lead_in = found.passage.kind == "prose" and part.note.content in parents
        if not line.is_entry or is_lead_in:
            continue
        above = tuple(text for text in part.above if text not in hidden)
        status = statuses.get(line.note.id_in(LOGBOOK_SCOPE), Status.RETRACTED)
        record = _record(document, number, line.note, part._replace(above=above))
        yield record._replace(scope=scope, status=status)


def _record(document: Document, line_number: int, note: Note, part: NoteInContext) -> Record:
    """Return one note as a record, with the text of its parents before its own."""
    key = note.id_in(document.workspace or LOGBOOK_SCOPE)
    context = part.context()
    reasons: tuple[str, ...] = ()
    if part.inside:
        note, reasons = part.screened()
    if context and not reasons:
        # Each text is screened alone too. Words put before an instruction can hide it, and a
        # parent's text may be cut off.
        for text in (*part.above, note.content):
            reasons += _reasons(text)
    return Record(
        place=f"{document.name}, line {line_number}",
        draft=Draft(" › ".join([*context, note.content]), tags=(note.metadata.get("tags", ""),)),
        metadata=_metadata(note),
        reasons=reasons,
        profile=note.metadata.get("profile", ""),
        key=key,
        supersedes=note.supersedes,
        conflicts=note.metadata.get("conflicts", "").lower(),
    )


def _metadata(note: Note) -> dict[str, str]:
    copied = {key: value for key, value in note.metadata.items() if key not in _NOT_COPIED}
    return {"source": "markdown"} | copied


@lru_cache(maxsize=1024)
def _reasons(text: str) -> tuple[str, ...]:
    return screen(text).reasons


def _numbered_notes(document: Document) -> Iterator[tuple[int, outline.NoteWithParents]]:
    """Yield each note with the number of the line on which it begins."""
    first_line = 1 + len(markdown.split_lines(document.head))

    def blocks() -> Iterator[str]:
        nonlocal first_line
        for block in document.blocks:
            yield block
            first_line += len(markdown.split_lines(block))

    # The blocks are read lazily, so `first_line` is always that of the note's own block.
    for found in outline.notes_with_parents(blocks()):
        yield first_line + found.passage.start, found


def _titles(document: Document) -> set[str]:
    """Return the top-level headings above the first note.

    They name the file, and say nothing of its notes.
    """
    titles: set[str] = set()
    for block in document.blocks:
        for item in markdown.contents(block):
            if not isinstance(item, markdown.Heading):
                return titles
            if item.level == 1:
                titles.add(item.title)
    return titles
