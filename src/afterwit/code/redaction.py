"""Masking a file's secrets so that every line keeps its number."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, repeat

from afterwit.screen import disguises, secrets
from afterwit.screen.masking import mask
from afterwit.screen.shapes import SHAPES

# In code a key's lines may be quoted, joined or commented out, as they never are in a note.
_KEY_BLOCK = re.compile(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.{0,20000}?END [A-Z0-9 ]{0,30}PRIVATE KEY", re.DOTALL)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{40}")
_CUES = frozenset(cue for shape in SHAPES for cue in shape.cues.split())
_SHAPES_WITH_CUES = [(shape, frozenset(shape.cues.split())) for shape in SHAPES]


def without_key_blocks(text: str) -> str:
    """A private key is the one secret that spans lines. Once those are gone, any line can be masked by itself."""
    plain = disguises.plain(text)
    if "PRIVATE KEY" not in plain:
        return text
    blocks = (block for block in _KEY_BLOCK.finditer(plain) if _KEY_LINE.search(block[0]))
    found = [*secrets.find(plain), *(secrets.Secret(*block.span(), "private-key") for block in blocks)]
    for start, end, kind in reversed(secrets.merged(found)):
        if lines := plain.count("\n", start, end):
            text = plain = plain[:start] + f"<masked:{kind}>" + "\n" * lines + plain[end:]
    return text


def masked(text: str) -> str:
    """As if each line went through `mask`, which would take several times longer than all the rest of a build."""
    text = without_key_blocks(text)
    suspects = {*_lines_with_a_shape(text), *_lines_with_a_disguise(text)}
    return "\n".join(mask(line) if line in suspects else line for line in text.split("\n")) if suspects else text


def _lines_with_a_shape(text: str) -> Iterator[str]:
    """Some line of a long file has a cue of nearly every shape. So a shape is tried on the lines with its cues only."""
    lines, lowered = text.split("\n"), text.lower()
    cued = {cue: list(_numbers_of_lines_with(cue, lowered)) for cue in _CUES if cue in lowered}
    for shape, cues in _SHAPES_WITH_CUES:
        if not cues.isdisjoint(cued):
            numbers = {number for cue in cues for number in cued.get(cue, ())}
            yield from filter(re.compile(shape.pattern).search, map(lines.__getitem__, numbers))


def _numbers_of_lines_with(cue: str, text: str) -> Iterable[int]:
    return accumulate(map(str.count, text.split(cue)[:-1], repeat("\n")))


def _lines_with_a_disguise(text: str) -> Iterator[str]:
    if disguises.plain(text) != text:
        yield from (line for line in text.split("\n") if disguises.plain(line) != line)
    for start, end, decoded in disguises.encoded_runs(text):
        if secrets.find(decoded):
            yield text[text.rfind("\n", 0, start) + 1 : end] + text[end:].partition("\n")[0]
