"""Cutting two versions of a file down to where they differ.

Most commits change one line of a long file. Comparing the excerpts takes as long as that line does.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from afterwit.notes import markdown
from afterwit.notes.document import Document

_BULLET = "\n- "
_BULLET_WITH_TEXT = re.compile(r"\n- \S")
_NEXT_BULLET = "- next\n"
# Each pattern starts with a fixed character, which is what makes a search fast.
_OPENINGS = (
    ("`", re.compile("```")),
    ("~", re.compile("~~~")),
    ("<", re.compile("\n {0,3}<")),
    ("<", re.compile("\r {0,3}<")),
)
_MAX_BLOCKS = 50  # Each is searched for in the whole file. Past this, parsing that is quicker.


def differing(before: Document, after: Document) -> tuple[Document, Document]:
    """Return both versions without the blocks that they share at the start and at the end.

    The blocks that only one excerpt has are those that only that version has. Where a cut could
    change them, the versions are returned whole.
    """
    start = _block_start(before.body, _shared_start(before.body, after.body))
    old_rest = before.body[start:]
    new_rest = after.body[start:]
    tail = _shared_blocks_at_end(old_rest, new_rest)
    if not (start or tail) or _encloses_a_bullet(before.body) or _encloses_a_bullet(new_rest):
        return before, after

    old = _with_body(before, old_rest[: len(old_rest) - tail])
    new = _with_body(after, new_rest[: len(new_rest) - tail])
    changed = set(old.blocks) ^ set(new.blocks)
    if len(changed) > _MAX_BLOCKS:
        return before, after
    end = len(before.body) - tail
    for block in changed:
        has_a_copy = before.body.find(block, 0, start) >= 0 or before.body.find(block, end) >= 0
        if has_a_copy:
            return before, after
    return old, new


def _encloses_a_bullet(text: str) -> bool:
    """Return whether a code fence or HTML may keep some `- ` line from beginning a block."""
    end = 0
    for opening in sorted(_possible_openings(text)):
        if opening >= end:
            following = _BULLET_WITH_TEXT.search(text, opening)
            if not following:
                return False
            end = following.start() + 1
            if _runs_on(text[_block_start(text, opening + 1) : end]):
                return True
    return False


def _possible_openings(text: str) -> Iterator[int]:
    """Yield the places at which a code fence or HTML may begin."""
    yield 0
    for sign, pattern in _OPENINGS:
        if sign in text:  # Many times quicker than the pattern.
            yield from (match.end() - 1 for match in pattern.finditer(text))


@lru_cache(maxsize=256)
def _runs_on(text: str) -> bool:
    """Return whether a bullet after this text would be part of its last block."""
    return markdown.split_blocks(text + _NEXT_BULLET)[-1] != _NEXT_BULLET


def _block_start(text: str, end: int) -> int:
    """Return where the last `- ` line begins whose text starts before `end`, or else 0."""
    newline = text.rfind(_BULLET, 0, end)
    while newline >= 0 and not _BULLET_WITH_TEXT.match(text, newline, end):
        newline = text.rfind(_BULLET, 0, newline)
    return newline + 1


def _shared_blocks_at_end(one: str, other: str) -> int:
    """Return the length of the whole blocks with which both texts end."""
    shared = _shared_start(one[::-1], other[::-1])
    bullet = _BULLET_WITH_TEXT.search(one, len(one) - shared)
    if not bullet:
        return 0
    return len(one) - bullet.start() - 1


def _shared_start(one: str, other: str) -> int:
    """Return how many first characters two texts share. Halving leaves the comparing to C."""
    low = 0
    high = min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one.startswith(other[low:middle], low):
            low = middle
        else:
            high = middle - 1
    return low


def _with_body(document: Document, body: str) -> Document:
    # The parts are set, not parsed: the start of an excerpt could be taken for front matter.
    excerpt = Document(document.name, "")
    excerpt.head = document.head
    excerpt.body = body
    excerpt.text = document.head + body
    return excerpt
