"""Any Markdown: one entry for each bullet, paragraph and table row, as in the drive."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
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
    return [folder / file for file, _ in walk(folder)]


def load(path: Path) -> Document:
    """With one kind of line ending, and a title above the front matter blanked, which would make a heading of that."""
    text = re.sub(r"\r\n?", "\n", Document.load(path).text.removeprefix(BOM))
    if "\0" in text:  # The Markdown parser would silently put another character in its place.
        line = 1 + text.count("\n", 0, text.index("\0"))
        raise refusal(f"{path}, line {line}", "this has a NUL byte, so it is not text")
    return Document(str(path), _TITLE_ABOVE_FRONT_MATTER.sub(r"\1", text))


def read(paths: list[Path], default: Scope) -> Reading:
    found: list[Record] = []
    notices: list[str] = []
    for document in map(load, paths):
        scope = Scope.read(document.fields)
        found += records(document, default if scope == GLOBAL else scope)
        notices += left_out(document)
    return Reading("markdown", found, tuple(notices))


def left_out(document: Document) -> list[str]:
    has_code = _FENCE.search(document.body)
    return [f"{document.name}: code blocks are not entries, and were left out."] if has_code else []


def records(document: Document, scope: Scope) -> Iterator[Record]:
    """Dated lines are read as project notes are, so what a later line withdrew arrives retracted."""
    found, titles = list(_numbered(document)), _titles(document)
    lines, standing = logbook.replay(logbook.parse(each.passage.note) for _, each in found)
    held, parts = logbook.quarantined(lines), [NoteInContext.of(each) for _, each in found]
    statuses = dict.fromkeys(standing, Status.ACTIVE) | dict.fromkeys(held, Status.QUARANTINED)
    # Neither a piece of a secret nor a line that was withdrawn may come in as the parent of another.
    hidden = {
        part.note.content
        for part, line in zip(parts, lines, strict=True)
        if part.inside or line.note.id_in(LOGBOOK_SCOPE) not in standing
    }
    lead_ins = {text for part in parts for text in part.above}
    for (number, each), line, part in zip(found, lines, parts, strict=True):
        if not line.is_entry or (each.passage.kind == "prose" and part.note.content in lead_ins):
            continue
        above = tuple(text for text in part.above if text not in titles and text not in hidden)
        context = part._replace(above=above).context()
        note, reasons = part.screened() if part.inside else (line.note, ())
        if (
            context and not reasons
        ):  # Words put before an instruction can hide it, and a parent's may be cut off.
            reasons = tuple(reason for text in (*above, note.content) for reason in _reasons(text))
        key = line.note.id_in(LOGBOOK_SCOPE)
        yield Record(
            f"{document.name}, line {number}",
            Draft(" › ".join([*context, note.content]), (note.metadata.get("tags", ""),)),
            _metadata(note),
            scope,
            statuses.get(key, Status.RETRACTED),
            reasons,
            note.metadata.get("profile", ""),
            line.note.id_in(document.workspace) if document.workspace else key,
            note.supersedes,
            note.metadata.get("conflicts", "").lower(),
        )


def _metadata(note: Note) -> dict[str, str]:
    return {"source": "markdown"} | {
        key: value for key, value in note.metadata.items() if key not in _NOT_COPIED
    }


@lru_cache(maxsize=1024)
def _reasons(text: str) -> tuple[str, ...]:
    return screen(text).reasons


def _numbered(document: Document) -> Iterator[tuple[int, outline.NoteWithParents]]:
    first_line = 1 + len(markdown.split_lines(document.head))

    def blocks() -> Iterator[str]:
        nonlocal first_line
        for block in document.blocks:
            yield block
            first_line += len(markdown.split_lines(block))

    for each in outline.notes_with_parents(blocks()):
        yield first_line + each.passage.start, each


def _titles(document: Document) -> set[str]:
    """The top-level headings above the first note. They name the file, and say nothing of its notes."""
    items = (item for block in document.blocks for item in markdown.contents(block))
    opening = takewhile(lambda item: isinstance(item, markdown.Heading), items)
    return {
        item.title for item in opening if isinstance(item, markdown.Heading) and item.level == 1
    }
