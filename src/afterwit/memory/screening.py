"""The gate, applied to every field of a note."""

from __future__ import annotations

import re
from functools import lru_cache

from afterwit.notes.note import Note
from afterwit.screen.gate import Verdict, screen


def screened(note: Note) -> tuple[Note, tuple[str, ...]]:
    """The note with its secrets masked, and the reasons to hold it."""
    content, reasons = screen(note.content)
    metadata = {}
    for key, value in note.metadata.items():
        field = _screen_field(f"{key}: {value}")
        masked_key, _, masked_value = field.masked.partition(": ")
        metadata[masked_key] = masked_value
        reasons += field.reasons
    return Note(content, metadata), tuple(dict.fromkeys(reasons))


@lru_cache(maxsize=256)
def path_reasons(file: str, workspace: str = "") -> tuple[str, ...]:
    """A file's name and workspace are shown beside each of its notes."""
    spelled_out = re.sub(r"[-_/.]", " ", file)
    return tuple(dict.fromkeys(reason for text in (file, spelled_out, workspace) for reason in screen(text).reasons))


@lru_cache(maxsize=4096)
def _screen_field(field: str) -> Verdict:
    return screen(field)
