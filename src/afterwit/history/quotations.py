"""Telling where an agent repeats outside text word for word."""

from __future__ import annotations

import re
from collections.abc import Iterator

_WORDS_IN_A_ROW = 6
_MAX_RUNS = 1_000_000  # About 70 MB of memory, and 7 MB of text.
_WORD = re.compile(r"[\u2e80-\ud7ff]|[^\W_]+")
_SENTENCE = re.compile(r"[^\n]+?(?:[.!?。](?=\s)|$)", re.MULTILINE)
_LEFT_OUT = " […]"


class Quotations:
    """The outside text that one session has read."""

    def __init__(self) -> None:
        self._runs: set[int] = set()
        self.is_full = False  # If so, there is outside text that it would not recognise.

    @property
    def is_empty(self) -> bool:
        return not self._runs

    def add(self, outside_text: str) -> None:
        room = _MAX_RUNS - len(self._runs)
        self.is_full |= len(outside_text) > room * _WORDS_IN_A_ROW
        if not self.is_full:
            self._runs.update(_runs_of_words(outside_text))

    def are_in(self, text: str) -> bool:
        return bool(self._runs) and not self._runs.isdisjoint(_runs_of_words(text))

    def removed_from(self, text: str) -> str:
        """Return a text without the sentences that have a run of words from outside."""
        if not self.are_in(text):
            return text
        cut = _SENTENCE.sub(lambda match: _LEFT_OUT if self.are_in(match[0]) else match[0], text)
        return re.sub(rf"(?:{re.escape(_LEFT_OUT)}\s*)+", f"{_LEFT_OUT}\n", cut).strip()


def _runs_of_words(text: str) -> Iterator[int]:
    words = _WORD.findall(text.casefold())
    return map(hash, zip(*(words[start:] for start in range(_WORDS_IN_A_ROW)), strict=False))
