"""Finding and masking secrets."""

from __future__ import annotations

import re
from typing import NamedTuple

from afterwit.screen.secret_patterns import SHAPES

SHAPES_WITH_CUES = [(shape, frozenset(shape.cues.split())) for shape in SHAPES]
CUES = frozenset().union(*(cues for _, cues in SHAPES_WITH_CUES))


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


def find(text: str) -> list[Secret]:
    if (
        "<masked:" in text
    ):  # The word in `<masked:password>` must not make a secret of what follows it.
        text = re.sub(r"<masked:[a-z-]{1,20}>", lambda mask: "<".ljust(len(mask[0]), "*"), text)
    if not (present := set(filter(text.lower().__contains__, CUES))):
        return []
    found = []
    for shape, cues in SHAPES_WITH_CUES:
        if present.isdisjoint(cues):
            continue
        for match in re.finditer(shape.pattern, text):
            group = match.lastindex or 0
            if shape.plausible(match[group]):
                found.append(Secret(*match.span(group), shape.kind))
    return merged(found)


def merged(found: list[Secret]) -> list[Secret]:
    """In order, with overlapping finds made one. The earlier shape, which is the more exact, names it."""
    result: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if result and secret.start < result[-1].end:
            result[-1] = result[-1]._replace(end=max(result[-1].end, secret.end))
        else:
            result.append(secret)
    return result


def masked(text: str, found: list[Secret]) -> str:
    parts, at = [], 0
    for secret in merged(found):
        parts += [text[at : secret.start], f"<masked:{secret.kind}>"]
        at = secret.end
    return "".join(parts) + text[at:]
