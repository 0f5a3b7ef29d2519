"""A note together with the lines around it.

Those lines can change its meaning, or show it to be part of a secret.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from afterwit.memory.model.screening import screened, screened_lines
from afterwit.notes import logbook, markdown, outline
from afterwit.notes.document import Document
from afterwit.notes.note import LOGBOOK_SCOPE, Note
from afterwit.screen import secrets
from afterwit.screen.gate import Verdict, screen
from afterwit.screen.masking import secret_kinds

_WITHHELD = "(withheld)"
_LEAD_IN_CHARACTERS = 200  # How much of the line above is searched for the start of a secret.


class NoteInContext(NamedTuple):
    """A note, with what the lines around it say about it."""

    note: Note
    above: tuple[str, ...] = ()  # The headings and bullets that it stands under.
    # The kind of secret that the note is only a piece of, such as a key with a blank line in it.
    inside: str = ""
    text: str = ""  # What the file that it links to holds, if it stands for several lines.

    @classmethod
    def of(cls, parsed: outline.NoteWithParents) -> NoteInContext:
        """Make one from a parsed note, working out whether it is a piece of a secret."""
        return cls(parsed.passage.note, parsed.above, _enclosing_secret(parsed))

    def screened(self) -> tuple[Note, tuple[str, ...]]:
        """Return the note with its secrets masked, and the reasons to hold it."""
        if self.inside:
            return Note(f"<masked:{self.inside}>"), (f"secret:{self.inside}",)
        return screened(self.note)

    @property
    def has_lost_a_parent(self) -> bool:
        """Whether a note that it stood under has been removed."""
        return outline.REMOVED in self.above

    def screened_text(self) -> Verdict:
        """Return the gate's verdict on the lines that the note stands for."""
        return screened_lines(self.text) if self.text else Verdict("", ())

    def context(self) -> list[str]:
        """Return what the note stands under, as it may be shown."""
        return [_screened_label(text) for text in self.above]


def notes_in_context(document: Document, *, is_logbook: bool) -> list[NoteInContext]:
    """Return every note of a file. Of a logbook, return only those that were not withdrawn."""
    notes = [NoteInContext.of(parsed) for parsed in outline.notes_with_parents(document.blocks)]
    # Neither a piece of a secret nor a withdrawn line may show as the parent of another note.
    stand_ins = {found.note.content: _WITHHELD for found in notes if found.inside}
    if is_logbook:
        notes, successors = _replay(notes)
        stand_ins = successors | stand_ins
    return [_with_parents_replaced(found, stand_ins) for found in notes]


def secret_pieces(blocks: Iterable[str]) -> dict[str, str]:
    """Map the text of each note that is a piece of a secret to the kind of that secret."""
    notes = map(NoteInContext.of, outline.notes_with_parents(blocks))
    return {found.note.content: found.inside for found in notes if found.inside}


def _replay(lines: list[NoteInContext]) -> tuple[list[NoteInContext], dict[str, str]]:
    """Return the notes that stand at the end of a logbook, and what replaced each other line."""
    notes = [logbook.parse(line.note) for line in lines]
    replayed, standing = logbook.replay(notes)
    current = logbook.current_versions(replayed, standing)
    kept = []
    successors = {}
    for line, note in zip(lines, notes, strict=True):
        if standing.get(note.id_in(LOGBOOK_SCOPE)) is note:
            kept.append(line._replace(note=note))
        else:
            successor = current.get(note.id_in(LOGBOOK_SCOPE))
            successors[line.note.content] = successor.content if successor else outline.REMOVED
    return kept, successors


def _with_parents_replaced(found: NoteInContext, stand_ins: dict[str, str]) -> NoteInContext:
    if not found.above:
        return found
    above = tuple(stand_ins.get(text, text) for text in found.above)
    return found._replace(above=above)


def _enclosing_secret(parsed: outline.NoteWithParents) -> str:
    """Return the kind of the secret that begins above a note and runs into it, or ""."""
    passage = parsed.passage
    is_alone_in_block = passage.kind == "bullet" and parsed.block.count("\n") < 2
    if not is_alone_in_block:
        kind = _lines_inside_secrets(parsed.block).get(passage.start)
        if kind:
            return kind
    if parsed.above and parsed.above[-1].rstrip("*_").endswith((":", "=", " is")):
        return _secret_after_lead_in(parsed.above[-1], passage.note.content)
    return ""


@lru_cache(maxsize=1)
def _lines_inside_secrets(block: str) -> dict[int, str]:
    """Map each line of a block that continues a secret from above to the kind of that secret."""
    line_starts = list(accumulate(map(len, markdown.split_lines(block)), initial=0))
    kinds = {}
    for secret in secrets.find(block):
        second_line = bisect_right(line_starts, secret.start)
        end_line = bisect_right(line_starts, secret.end - 1)
        for line in range(second_line, end_line):
            kinds[line] = secret.kind
    return kinds


def _secret_after_lead_in(lead_in: str, text: str) -> str:
    """Return the kind of secret that two lines make only together, or "".

    A line that ends in "password:", for example, makes a secret of the next.
    """
    lead_in = lead_in[-_LEAD_IN_CHARACTERS:]
    if secret_kinds(lead_in) or secret_kinds(text):
        return ""
    return next(iter(secret_kinds(f"{lead_in} {text}")), "")


@lru_cache(maxsize=1024)
def _screened_label(text: str) -> str:
    if not screen(text).ok:
        return _WITHHELD
    return outline.label(text)
