"""The gate, applied to every field of a note."""

from __future__ import annotations

import posixpath
import re
from functools import lru_cache

from afterwit.notes.note import LINK, Note
from afterwit.screen.gate import Verdict, screen


def screened(note: Note) -> tuple[Note, tuple[str, ...]]:
    """The note with its secrets masked, and the reasons to hold it."""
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


def _leaves_the_drive(link: re.Match[str]) -> bool:
    """An agent follows links, and this one would have it read some other file of the machine."""
    target = link[1].replace("\\", "/")
    return bool(re.match(r"[/~]\S*/|[A-Za-z]:/|file:", target)) or posixpath.normpath(
        target
    ).startswith("../")


@lru_cache(maxsize=256)
def path_reasons(file: str, workspace: str = "") -> tuple[str, ...]:
    """A file's name and workspace are shown beside each of its notes."""
    spelled_out = re.sub(r"[-_/.]", " ", file)
    return tuple(
        dict.fromkeys(
            reason for text in (file, spelled_out, workspace) for reason in screen(text).reasons
        )
    )


@lru_cache(maxsize=4096)
def _screen_field(field: str) -> Verdict:
    return screen(field)
