"""A text of several lines: a file of the drive, and a one-line note that links to it.

The file is named by a hash of its text, so two texts with one first line are two notes, and the
name gives nothing away. It is not Markdown, or every reader of the drive would take each of its
lines for a note of its own.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator

from afterwit.notes.note import Note, one_line
from afterwit.system.patterns import deferred

_MAX_HEADLINE_LENGTH = 500
_SPARE_NAMES = 20
_FILE = deferred(r"procedures/[0-9a-f]{16}\.txt")
_LINK = deferred(rf" \[\[({_FILE.pattern})\]\]\Z")


def normalised(text: str) -> str:
    """Return a text with one kind of line ending, and no blank line before or after it."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).rstrip()
    indent_start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return text[indent_start:]


def has_several_lines(text: str) -> bool:
    return "\n" in normalised(text)


def content_for(text: str) -> str:
    """Return the one line that stands for a text. For several lines, that ends in a link."""
    text = normalised(text)
    first_line, _, rest = text.partition("\n")
    first_line = one_line(first_line)
    if not rest:
        return first_line
    if len(first_line) > _MAX_HEADLINE_LENGTH:
        first_line = f"{first_line[: _MAX_HEADLINE_LENGTH - 1]}…"
    return f"{first_line} [[{file_for(text)}]]"


def file_for(text: str) -> str:
    """Return the path, from the drive's root, of the file that holds a text."""
    digest = hashlib.sha256(normalised(text).encode(errors="replace")).hexdigest()
    return f"procedures/{digest[:16]}.txt"


def files_for(text: str) -> Iterator[str]:
    """Yield a text's file, and then the spare names for when an edited text has taken that."""
    yield file_for(text)
    for number in range(_SPARE_NAMES):
        yield file_for(f"{number}\0{text}")


def linked_to(note: Note, file: str) -> Note:
    """Return a note whose whole text is in another file."""
    return Note(f"{headline(note)} [[{file}]]", note.metadata)


def file_of(note: Note) -> str:
    """Return the file that holds a note's whole text, or "" if the note is all there is."""
    link = _LINK.search(note.content) if note.content.endswith(".txt]]") else None
    return link[1] if link else ""


def is_file_name(name: str) -> bool:
    """Return whether this path from the drive's root is that of such a text."""
    return bool(_FILE.fullmatch(name))


def headline(note: Note) -> str:
    """Return a note's text without the link to the rest of it."""
    if not file_of(note):
        return note.content
    return _LINK.sub("", note.content)


def below_headline(note: Note, text: str) -> list[str]:
    """Return the lines of a text, without the first if the note says all of that."""
    lines = text.split("\n") if text else []
    return lines[1:] if lines and one_line(lines[0]) == headline(note) else lines


def with_headline(note: Note, text: str) -> str:
    """Return a note's whole text. If the note has been reworded, its own words come first."""
    if headline(Note(content_for(text))) == headline(note):
        return text
    return f"{headline(note)}\n{text}"


def with_lines_inline(note: Note, text: str) -> Note:
    """Return a note that carries its whole text, for readers who do not have this drive."""
    quoted = json.dumps(text, ensure_ascii=False)
    # Any other white space would be collapsed when the line is read.
    quoted = re.sub(r"(?<= ) |[^\S ]", lambda space: f"\\u{ord(space[0]):04x}", quoted)
    return note.with_fields(lines=quoted)


def inline_lines(note: Note) -> str:
    """Return the whole text that a note carries itself, or "" if it carries none."""
    quoted = note.metadata.get("lines", "")
    if not quoted.startswith('"'):
        return ""
    try:
        return normalised(json.loads(quoted).encode(errors="replace").decode())
    except ValueError:
        return ""


def edited_inline_lines(note: Note) -> str:
    """Return the text that a note carries, if it has been edited there. It outranks the file's."""
    text = inline_lines(note)
    return text if text and file_of(note) not in files_for(text) else ""


def current_text(note: Note, in_its_file: str) -> str:
    """Return a note's whole text, which its file may hold, or the note itself, or both."""
    return edited_inline_lines(note) or in_its_file or inline_lines(note)


def as_released(note: Note, text: str) -> Note:
    """Return the note that a release is bound to, so that an edit of its file ends the release."""
    if not text or file_for(text) == file_of(note):
        return note
    return note.with_fields(text=text)
