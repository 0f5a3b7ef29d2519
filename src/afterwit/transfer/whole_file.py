"""Reading a file that is one memory, whose parts mean nothing apart: a rule and its "Why"."""

from __future__ import annotations

import re
from pathlib import Path

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import MAX_CHARACTERS
from afterwit.memory.model.imports import Record
from afterwit.memory.model.scope import Scope
from afterwit.notes import markdown, outline, procedure
from afterwit.notes.document import Document
from afterwit.notes.note import one_line
from afterwit.screen.gate import screen

# In the front matter, `type` may be nested under another key.
_TYPE = re.compile(r"^[ \t]*type:[ \t]*[\"']?(\w+)", re.IGNORECASE | re.MULTILINE)
_TITLE = re.compile(r"\A\s*# ([^\r\n]*)")
_ENDS_A_SENTENCE = re.compile(r"[^\s./][.!?][*_)\"']*\Z")
# A field's value, which may go on as an indented block or list.
_VALUE = r"^{}:[ \t]*(?:[>|]-?)?(.*(?:\n(?:[ \t]+|- ).*)*)"


def type_of(document: Document) -> str:
    """Return the `type` in a file's front matter, by which Claude Code marks one memory."""
    field = _TYPE.search(document.head)
    return field[1] if field else ""


def record(document: Document, scope: Scope) -> Record | None:
    """Return a file as one record, or None if it says nothing.

    A few short paragraphs make one line. Anything else keeps its lines, below one that sums it up.
    """
    body = procedure.normalised(_TITLE.sub("", document.body))
    description = _field(document, "description")
    title = _title(document)
    if not (body or description):
        return None
    joined = _condition(document) + one_line(body or description)
    text = joined
    if len(text) > MAX_CHARACTERS or not (_is_prose(body) and outline.is_a_name(title)):
        summary = description or _summary(document, title, body)
        text = procedure.normalised(document.body)
        if _condition(document) or not text.startswith(summary):
            text = f"{_condition(document)}{summary}\n\n{text}"
    # What the gate finds in one paragraph must not be lost among the others.
    reasons = [reason for note in document.notes() for reason in screen(note.content).reasons]
    draft = Draft(text, tags=(type_of(document),))
    # A rule's description says when it holds. That of Claude Code's memory only sums it up.
    occasion = description if body and not type_of(document) else ""
    under = outline.SEPARATOR.join(filter(None, (outline.label(occasion), title)))
    above = {} if procedure.has_several_lines(text) else {"under": under}
    return Record(document.name, draft, above, scope, reasons=tuple(reasons), joined=joined)


def _is_prose(body: str) -> bool:
    """Return whether a text loses nothing by having its lines joined.

    Commands, one to a line, parse as a paragraph too. But they do not end as a sentence does.
    """
    return all(
        isinstance(item, markdown.Passage)
        and item.kind == "prose"
        and (item.end - item.start == 1 or _ENDS_A_SENTENCE.search(item.note.content))
        for item in markdown.contents(body)
    )


def _summary(document: Document, title: str, body: str) -> str:
    """Return a line that says what a file is about: its title or name, and its opening."""
    first = next(iter(markdown.contents(body)), None)
    opening = body.partition("\n\n")[0]
    if not isinstance(first, markdown.Passage) or not _is_prose(opening):
        return title or _field(document, "name") or re.sub("[-_]", " ", Path(document.name).stem)
    return f"{title}: {first.note.content}" if title else first.note.content


def _title(document: Document) -> str:
    heading = _TITLE.match(document.body)
    return one_line(heading[1]) if heading else ""


def _condition(document: Document) -> str:
    """Return the words that limit a rule to the files which it names, or "" if it names none."""
    patterns = _field(document, "globs") or _field(document, "paths")
    patterns = re.sub(r"(?:^| )- ", ", ", patterns).strip("[], ").replace('"', "")
    if not patterns or document.fields.get("alwaysapply", "").lower() == "true":
        return ""
    return f"For `{patterns}`: "


def _field(document: Document, key: str) -> str:
    value = re.search(_VALUE.format(key), document.head, re.IGNORECASE | re.MULTILINE)
    if not value:
        return ""
    if "\n" in value[1] or key != "description":
        return one_line(value[1]).strip("\"'")
    return document.fields.get(key, "")
