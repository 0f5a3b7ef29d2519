"""Finding the headings, lead-ins and parent bullets that each note stands under.

"Truncate the orders" means something else below "Never do these in production:".
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from afterwit.notes import markdown
from afterwit.notes.markdown import Heading, Passage
from afterwit.notes.note import Note

SEPARATOR = " › "
REMOVED = "(removed)"  # Among the parents of a note, one that is gone.
_MAX_LABEL_LENGTH = 200
_MAX_WORDS_OF_A_NAME = 3


class NoteWithParents(NamedTuple):
    """A passage with its place in the file's outline.

    `above` has the headings, the list's lead-in and the parent bullets, outermost first and whole.
    """

    passage: Passage
    block: str
    above: tuple[str, ...]


class _Outline:
    """What stands above the current line, while a file is read from top to bottom."""

    def __init__(self) -> None:
        self._headings: dict[int, str] = {}  # By level.
        self._lead_in: list[str] = []  # A paragraph that ends in a colon, if there is one.
        self._parents: list[str] = []  # By depth. A bullet that says nothing is "".
        self._is_at_top = True

    def above(self, depth: int | None = None) -> tuple[str, ...]:
        return (*self._headings.values(), *self._lead_in, *filter(None, self._parents[:depth]))

    def add_heading(self, heading: Heading) -> None:
        self._headings = {
            level: title for level, title in self._headings.items() if level < heading.level
        }
        names_the_file = self._is_at_top and heading.level == 1 and is_a_name(heading.title)
        if not names_the_file:  # That would add nothing.
            self._headings[heading.level] = heading.title
        self._lead_in = []
        self._parents = []
        self._is_at_top = False

    def add_empty(self, passage: Passage) -> None:
        """Record a passage that says nothing. If it is a bullet, it can still have children."""
        del self._parents[passage.depth :]
        is_removed = markdown.is_removal_mark(passage.note.content)
        if passage.kind == "bullet":
            self._parents.append(REMOVED if is_removed else "")
        elif is_removed and _is_top_level_prose(passage):
            self._lead_in = [REMOVED]

    def move_to(self, passage: Passage) -> None:
        """Forget the parents and the lead-in that do not reach as far as this passage."""
        del self._parents[passage.depth :]
        if _is_top_level_prose(passage):
            self._lead_in = []

    def add(self, passage: Passage) -> None:
        """Record a passage as something that later ones may stand under."""
        content = passage.note.content
        if passage.kind == "bullet":
            self._parents.append(content)
        elif _is_top_level_prose(passage) and content.rstrip("*_").endswith(":"):
            self._lead_in = [content]
        self._is_at_top = False


def notes_with_parents(
    blocks: Iterable[str], *, all_in_context: bool = False, with_code: bool = False
) -> Iterator[NoteWithParents]:
    """Yield each note of a file with what it stands under.

    A note that afterwit wrote stands alone, wherever it happened to be put, unless its writer
    chose the place or `all_in_context` is set. One that was moved says itself what it stood under.
    """
    outline = _Outline()
    for block in blocks:
        for item in markdown.contents(block):
            if isinstance(item, Heading):
                outline.add_heading(item)
            elif item.kind == "code":
                if with_code:
                    yield NoteWithParents(item, block, outline.above(item.depth))
            elif not markdown.says_something(item.note):
                outline.add_empty(item)
            else:
                outline.move_to(item)
                stated = item.note.metadata.get("under")
                if stated and not all_in_context:
                    yield NoteWithParents(item, block, tuple(stated.split(SEPARATOR)))
                elif all_in_context or not stands_alone(item.note):
                    yield NoteWithParents(item, block, outline.above())
                else:
                    yield NoteWithParents(item, block, ())
                outline.add(item)


def has_children(parent: Passage, blocks: Sequence[str]) -> bool:
    """Return whether a note stands under this passage of the first of these blocks."""
    found = notes_with_parents(blocks, all_in_context=True)
    for parsed in found:
        if parsed.passage == parent:
            following = next(found, None)
            return following is not None and parent.note.content in following.above
    return False


def is_a_name(title: str) -> bool:
    """Return whether a file's title only names it. A longer one may say what its notes mean."""
    return len(title.split()) <= _MAX_WORDS_OF_A_NAME and not title.rstrip("*_").endswith(":")


def label(text: str) -> str:
    """Shorten a text for showing above a note."""
    if len(text) <= _MAX_LABEL_LENGTH:
        return text
    return f"{text[: _MAX_LABEL_LENGTH - 1]}…"


def _is_top_level_prose(passage: Passage) -> bool:
    return passage.kind == "prose" and not passage.depth


def stands_alone(note: Note) -> bool:
    """Return whether a note was written without regard to what stands above it."""
    return bool(note.by) and note.metadata.get("context") != "outline"
