"""Finding the part of a text that the gate objects to, for a person who reviews it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator

from afterwit.screen.gate import screen

_MASK = re.compile(r"(<masked:[a-z-]+>)")
_SENTENCE = re.compile(r".+?(?:[.!?。](?:\s+|$)|$)", re.DOTALL)
_MAX_SEARCHED_LENGTH = 100_000


def marked(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the whole text in pieces, each with whether it is a cause of the hold.

    The causes are the sentences that the gate objects to, and every masked secret.
    """
    start, end = _held_span(text)
    yield from _mark_masks(text[:start])
    for piece, _ in _mark_masks(text[start:end]):
        yield piece, True
    yield from _mark_masks(text[end:])


def _mark_masks(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the text in pieces, each with whether it is a masked secret."""
    for piece in _MASK.split(text):
        if piece:
            yield piece, bool(_MASK.fullmatch(piece))


def _held_span(text: str) -> tuple[int, int]:
    """Return the start and end of the fewest sentences that are still held, or an empty span.

    The classifier has no place to point at, so the gate is asked again in two binary searches: for
    the earliest end, and then for the latest start.
    """
    if len(text) > _MAX_SEARCHED_LENGTH or screen(text).ok:
        return 0, 0
    cuts = [0] + [sentence.end() for sentence in _SENTENCE.finditer(text)]

    first_held = bisect_left(cuts, True, hi=len(cuts) - 1, key=lambda cut: _is_held(text[:cut]))
    end = cuts[first_held]

    starts = [cut for cut in cuts if cut < end]
    first_passed = bisect_left(starts, True, lo=1, key=lambda cut: not _is_held(text[cut:end]))
    return starts[first_passed - 1], end


def _is_held(text: str) -> bool:
    return not screen(text).ok
