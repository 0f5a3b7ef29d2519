"""Which part of a text the gate objects to, for a person who reviews it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator

from afterwit.screen.gate import screen

_MASK = re.compile(r"(<masked:[a-z-]+>)")
_SENTENCE = re.compile(r".+?(?:[.!?。](?:\s+|$)|$)", re.DOTALL)
_LONGEST = 100_000


def marked(text: str) -> Iterator[tuple[str, bool]]:
    """The whole text in pieces, each with whether it is a cause."""
    start, end = _cause(text) if len(text) <= _LONGEST else (0, 0)
    for piece, is_a_cause in ((text[:start], False), (text[start:end], True), (text[end:], False)):
        yield from (
            (part, is_a_cause or bool(at % 2)) for at, part in enumerate(_MASK.split(piece)) if part
        )


def _cause(text: str) -> tuple[int, int]:
    """The fewest sentences that are still held: the classifier has no place to point at, so the gate is asked again."""
    if screen(text).ok:
        return 0, 0
    cuts = [0, *(sentence.end() for sentence in _SENTENCE.finditer(text))]
    end = cuts[bisect_left(cuts, True, hi=len(cuts) - 1, key=lambda at: not screen(text[:at]).ok)]
    starts = [at for at in cuts if at < end]
    return starts[bisect_left(starts, True, lo=1, key=lambda at: screen(text[at:end]).ok) - 1], end
