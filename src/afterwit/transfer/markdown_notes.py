"""Reading any Markdown: one entry for each bullet, paragraph and table row, as in the drive."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Status
from afterwit.memory.model.imports import Record
from afterwit.memory.model.note_context import NoteInContext
from afterwit.memory.model.scope import Scope
from afterwit.notes import logbook, markdown, outline, procedure
from afterwit.notes.document import Document
from afterwit.notes.folder import is_entry_point
from afterwit.notes.note import LOGBOOK_SCOPE, Note
from afterwit.screen.gate import screen
from afterwit.system.files import BOM
from afterwit.transfer.fields import refusal

_TITLE_ABOVE_FRONT_MATTER = re.compile(
    r"\A(\n*)(?:# .*|\w.*(?=\n\n))(?=\n+---\n[\w-]+:.*\n(?:[\w-]+:.*\n|[ \t].*\n|\n){0,200}---\n)"
)
_NOT_COPIED = ("by", "tags", "profile", "supersedes", "conflicts", "context", "lines", "under")


class _Piece(NamedTuple):
    """What becomes one record."""

    line: int
    parsed: outline.NoteWithParents
    code: list[str]  # The code blocks below it.


def load(path: Path) -> Document:
    """Return a file as a document with one kind of line ending.

    A title above the front matter is blanked. It would turn the front matter into a heading.
    """
    text = re.sub(r"\r\n?", "\n", Document.load(path).text.removeprefix(BOM))
    if "\0" in text:  # The Markdown parser would silently put another character in its place.
        line = 1 + text.count("\n", 0, text.index("\0"))
        raise refusal(f"{path}, line {line}", "this has a NUL byte, so it is not text")
    return Document(str(path), _TITLE_ABOVE_FRONT_MATTER.sub(r"\1", text))


def records(document: Document, scope: Scope) -> Iterator[Record]:
    """Yield a record for each note of a document. A code block stays with the note above it.

    Dated lines are read as project notes are, so what a later line withdrew arrives retracted.
    """
    pieces = list(_pieces(document))
    lines, active = logbook.replay(logbook.parse(piece.parsed.passage.note) for piece in pieces)
    statuses = dict.fromkeys(active, Status.ACTIVE)
    statuses |= dict.fromkeys(logbook.quarantined(lines), Status.QUARANTINED)
    current = logbook.current_versions(lines, active)
    parts = [NoteInContext.of(piece.parsed) for piece in pieces]

    # Neither a name, a piece of a secret nor a withdrawn line may come in as a note's parent.
    titles = _titles(document)
    stand_ins = {title: "" for title in titles if outline.is_a_name(title)}
    parents: set[str] = set()
    for part, line in zip(parts, lines, strict=True):
        parents.update(part.above)
        successor = current.get(line.note.id_in(LOGBOOK_SCOPE))
        if part.inside:
            stand_ins[part.note.content] = ""
        elif successor != line.note:
            stand_ins[part.note.content] = successor.content if successor else outline.REMOVED

    for piece, line, part in zip(pieces, lines, parts, strict=True):
        is_lead_in = piece.parsed.passage.kind == "prose" and part.note.content in parents
        if not line.is_entry or (is_lead_in and not piece.code):
            continue
        above = tuple(filter(None, (stand_ins.get(text, text) for text in part.above)))
        part = part._replace(above=above)
        status = statuses.get(line.note.id_in(LOGBOOK_SCOPE), Status.RETRACTED)
        if part.has_lost_a_parent and status is Status.ACTIVE:
            status = Status.QUARANTINED
        record = _record(document, piece, line.note, part)
        metadata = {"under": _name_to_keep(document, titles, line.note), **record.metadata}
        record = record._replace(scope=scope, status=status, metadata=metadata)
        untitled = part._replace(above=tuple(text for text in above if text not in titles))
        if piece.code or untitled != part:
            shorter = outline.SEPARATOR.join([*untitled.context(), line.note.content])
            record = record._replace(shorter=shorter)
        yield record


def _record(document: Document, piece: _Piece, note: Note, part: NoteInContext) -> Record:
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
    linked = _linked_text(document, note)
    own = procedure.with_headline(note, linked) if linked else note.content
    text = outline.SEPARATOR.join([*context, own])
    if piece.parsed.passage.kind == "code":
        text = f"{outline.SEPARATOR.join(context) or Path(document.name).stem}\n{note.content}"
    text = "\n".join([text, *piece.code])
    return Record(
        place=f"{document.name}, line {piece.line}",
        draft=Draft(text, tags=(note.metadata.get("tags", ""),)),
        metadata=_metadata(note),
        reasons=reasons,
        profile=note.metadata.get("profile", ""),
        key=key,
        supersedes=note.supersedes,
        conflicts=note.metadata.get("conflicts", "").lower(),
    )


def _linked_text(document: Document, note: Note) -> str:
    """Return all the lines of a note in a file of another drive, or "" if it has only one."""
    file = procedure.file_of(note)
    for folder in Path(document.name).resolve().parents if file else ():
        path = folder / file
        if path.is_file() and path.resolve() == path:
            return procedure.current_text(note, procedure.normalised(Document.load(path).text))
    return procedure.inline_lines(note)


def _name_to_keep(document: Document, titles: list[str], note: Note) -> str:
    """Return a file's short title, for its notes to be shown under. Even "Don'ts" is one."""
    is_of_a_memory = document.workspace or is_entry_point(Path(document.name).name)
    if is_of_a_memory or note.by or not titles or titles[-1].lower() == "project memory":
        return ""
    return titles[-1] if outline.is_a_name(titles[-1]) else ""


def _metadata(note: Note) -> dict[str, str]:
    copied = {key: value for key, value in note.metadata.items() if key not in _NOT_COPIED}
    return {"source": "markdown"} | copied


@lru_cache(maxsize=1024)
def _reasons(text: str) -> tuple[str, ...]:
    return screen(text).reasons


def _pieces(document: Document) -> Iterator[_Piece]:
    """Yield each note with the code blocks that directly follow it, and each other code block."""
    last: _Piece | None = None
    end = 0  # The line after those that `last` has.
    lines = markdown.split_lines(document.text)
    for number, parsed in _numbered_notes(document):
        passage = parsed.passage
        is_code = passage.kind == "code"
        code = textwrap.dedent(passage.note.content).rstrip() if is_code else ""
        if last and is_code and not "".join(lines[end - 1 : number - 1]).strip():
            last.code.append(code)
        else:
            if last:
                yield last
            if is_code:
                parsed = parsed._replace(passage=passage._replace(note=Note(code)))
            last = _Piece(number, parsed, code=[])
        end = number + passage.end - passage.start
    if last:
        yield last


def _numbered_notes(document: Document) -> Iterator[tuple[int, outline.NoteWithParents]]:
    """Yield each note and code block with the number of the line on which it begins."""
    first_line = 1 + len(markdown.split_lines(document.head))

    def blocks() -> Iterator[str]:
        nonlocal first_line
        for block in document.blocks:
            yield block
            first_line += len(markdown.split_lines(block))

    # The blocks are read lazily, so `first_line` is always that of the note's own block.
    for found in outline.notes_with_parents(blocks(), with_code=True):
        yield first_line + found.passage.start, found


def _titles(document: Document) -> list[str]:
    """Return the top-level headings above the first note."""
    titles: list[str] = []
    for block in document.blocks:
        for item in markdown.contents(block):
            if not isinstance(item, markdown.Heading):
                return titles
            if item.level == 1:
                titles.append(item.title)
    return titles
