"""A note together with the lines around it, which can change its meaning or show it to be part of a secret."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from afterwit.memory.model.screening import screened
from afterwit.notes import logbook, markdown, outline
from afterwit.notes.document import Document
from afterwit.notes.note import LOGBOOK_SCOPE, Note
from afterwit.screen import secrets
from afterwit.screen.gate import screen
from afterwit.screen.masking import secret_kinds

_WITHHELD = "(withheld)"


class NoteInContext(NamedTuple):
    """`inside` is the kind of secret that the note is only a piece of, such as a key with a blank line in it."""

    note: Note
    above: tuple[str, ...] = ()
    inside: str = ""

    @classmethod
    def of(cls, found: outline.NoteWithParents) -> NoteInContext:
        passage = found.passage
        is_alone = passage.kind == "bullet" and found.block.count("\n") < 2
        spanned = {} if is_alone else _lines_inside_secrets(found.block)
        inside = spanned.get(passage.start, "")
        if not inside and found.above and found.above[-1].rstrip("*_").endswith((":", "=", " is")):
            inside = _completed_secret(found.above[-1], passage.note.content)
        return cls(passage.note, found.above, inside)

    def screened(self) -> tuple[Note, tuple[str, ...]]:
        if self.inside:
            return Note(f"<masked:{self.inside}>"), (f"secret:{self.inside}",)
        return screened(self.note)

    def context(self) -> list[str]:
        return [_shown(text) for text in self.above]


def surrounded(document: Document, *, is_logbook: bool) -> list[NoteInContext]:
    """Every note of a file. Of a logbook, those that stand at its end."""
    found = [NoteInContext.of(each) for each in outline.notes_with_parents(document.blocks)]
    # A piece of a secret must not show as the parent of another note, nor a line that was withdrawn.
    hidden = {each.note.content for each in found if each.inside}
    if is_logbook:
        notes = [logbook.parse(each.note) for each in found]
        _, standing = logbook.replay(notes)
        kept = [standing.get(note.id_in(LOGBOOK_SCOPE)) is note for note in notes]
        hidden |= {
            each.note.content for each, is_kept in zip(found, kept, strict=True) if not is_kept
        }
        found = [
            each._replace(note=note)
            for each, note, is_kept in zip(found, notes, kept, strict=True)
            if is_kept
        ]
    return [
        each._replace(above=tuple(_WITHHELD if text in hidden else text for text in each.above))
        if each.above
        else each
        for each in found
    ]


def secret_pieces(blocks: Iterable[str]) -> dict[str, str]:
    """The texts of the notes that are pieces of a secret, with its kind."""
    return {
        each.note.content: each.inside
        for each in map(NoteInContext.of, outline.notes_with_parents(blocks))
        if each.inside
    }


@lru_cache(maxsize=1)
def _lines_inside_secrets(block: str) -> dict[int, str]:
    """The lines of a block that a secret reaches from a line above, with its kind."""
    starts = [0, *accumulate(map(len, markdown.split_lines(block)))]
    return {
        line: secret.kind
        for secret in secrets.find(block)
        for line in range(bisect_right(starts, secret.start), bisect_right(starts, secret.end - 1))
    }


def _completed_secret(opening: str, text: str) -> str:
    """A line that ends in "password:" makes a secret of the next."""
    opening = opening[-200:]
    if secret_kinds(opening) or secret_kinds(text):
        return ""
    return next(iter(secret_kinds(f"{opening} {text}")), "")


@lru_cache(maxsize=1024)
def _shown(text: str) -> str:
    return outline.label(text) if screen(text).ok else _WITHHELD
