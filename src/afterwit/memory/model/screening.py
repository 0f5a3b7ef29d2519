"""The gate, applied to every field of a note."""

from __future__ import annotations

import posixpath
import re
from functools import lru_cache

from afterwit.notes.note import LINK, Note, one_line
from afterwit.screen.gate import Verdict, screen


def screened(note: Note) -> tuple[Note, tuple[str, ...]]:
    """Return the note with its secrets masked, and the reasons to hold it."""
    content, reasons = screen(note.content)
    if "[[" in content and any(map(_leaves_the_drive, LINK.finditer(content))):
        reasons += ("link:leaves-the-drive",)
    metadata = {}
    for key, value in note.metadata.items():
        field = _screen_field(f"{key}: {value}")
        masked_key, _, masked_value = field.masked.partition(": ")
        metadata[masked_key] = masked_value
        reasons += field.reasons
    return Note(content, metadata), tuple(dict.fromkeys(reasons))


def screened_lines(text: str) -> Verdict:
    """Return the gate's verdict on a text of several lines.

    It is screened whole, joined, and line by line: a line break can hide a secret's shape, and
    many harmless lines can outweigh one that is not.
    """
    masked, reasons = screen(text)
    lines = []
    for line in masked.split("\n"):
        note, line_reasons = screened(Note(line))
        lines.append(note.content)
        reasons += line_reasons
    masked = "\n".join(lines)
    joined = screen(one_line(masked))
    if joined.masked != one_line(masked):  # This secret shows only without the line breaks.
        masked = joined.masked
    return Verdict(masked, tuple(dict.fromkeys(reasons + joined.reasons)))


def _leaves_the_drive(link: re.Match[str]) -> bool:
    """Return whether a link points outside the drive.

    An agent follows links, so such a link would have it read some other file of the machine.
    """
    target = link[1].replace("\\", "/")
    is_absolute = bool(re.match(r"[/~]\S*/|[A-Za-z]:/|file:", target))
    return is_absolute or posixpath.normpath(target).startswith("../")


@lru_cache(maxsize=256)
def path_reasons(file: str, workspace: str = "") -> tuple[str, ...]:
    """Return what the gate finds in a file's name and workspace.

    Both are shown beside each of the file's notes.
    """
    name_as_words = re.sub(r"[-_/.]", " ", file)
    reasons: list[str] = []
    for text in (file, name_as_words, workspace):
        reasons += screen(text).reasons
    return tuple(dict.fromkeys(reasons))


@lru_cache(maxsize=4096)
def _screen_field(field: str) -> Verdict:
    return screen(field)
