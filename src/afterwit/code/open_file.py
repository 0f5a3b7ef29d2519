"""A file from which results are quoted. Whatever leaves it is masked."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import chain

from afterwit.code import kinds, redaction
from afterwit.code.hits import Hit, Role
from afterwit.code.reading import Contents
from afterwit.screen.masking import mask
from afterwit.syntax.outline import Definition, Outline, outline_of

SNIPPET_LINES = 5
_MAX_LINE_LENGTH = 200


class OpenFile:
    """A file's lines and its outline. Lines are numbered from 0."""

    def __init__(self, path: str, contents: Contents) -> None:
        self.path = path
        self._text = redaction.mask_multiline_secrets(contents.text)
        self._cell_starts = contents.cell_starts
        self._prose = contents.prose
        self.lines = self._text.split("\n")  # Not yet masked one by one.

    @cached_property
    def outline(self) -> Outline | None:
        """None for prose and data."""
        language = kinds.language_of(self.path, self._text)
        if not language:
            return None
        code = self.lines.copy()
        for number in chain.from_iterable(self._prose):
            code[number] = "..."  # It names nothing, and ends the definition above it.
        return outline_of("\n".join(code), language)

    def hit(self, first: int, role: Role, words: Iterable[str], count: int = SNIPPET_LINES) -> Hit:
        """Quote `count` lines. A long one is cut around the first of these words."""
        cell = bisect_right(self._cell_starts, first)
        top = self._cell_starts[cell - 1] if cell else 0
        end = min([first + count, *self._cell_starts[cell : cell + 1]])
        # Masked before it is cut, since half a secret is not recognised.
        lines = [_shorten(mask(line).rstrip(), words) for line in self.lines[first:end]]
        around = self.outline.enclosing[first] if self.outline else None
        return Hit(
            path=self.path,
            line=first - top + 1,
            snippet="\n".join(lines).rstrip(),
            symbol=self._name_to_show(around) if around else None,
            role=role,
            cell=cell or None,
        )

    def _name_to_show(self, definition: Definition) -> str | None:
        """Return a definition's full name, or None if any part of it is a secret."""
        # The value in `password: c2VjcmV0=` reads as a name, and only its line gives it away.
        numbers = (*definition.owner_lines, definition.line)
        headers = "\n".join(mask(self.lines[number]) for number in numbers)
        if not all(name in headers for name in (*definition.owners, definition.name)):
            return None
        return _shorten(mask(definition.full_name), ())


def _shorten(line: str, words: Iterable[str]) -> str:
    if len(line) <= _MAX_LINE_LENGTH:
        return line
    lowered = line.lower()
    positions = [lowered.find(word.lower()) for word in words]
    first_match = min((position for position in positions if position >= 0), default=0)
    start = max(0, first_match - _MAX_LINE_LENGTH // 4)
    end = start + _MAX_LINE_LENGTH
    shown = line[start:end]
    if start > 0:
        shown = "…" + shown
    if end < len(line):
        shown += "…"
    return shown
