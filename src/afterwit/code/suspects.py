"""Finding quickly which lines of a file may hold a secret.

A cue is a piece of text without which one of the gate's patterns cannot match. Code repeats its
words, so the cues are looked for once in each word, and not once in each file.
"""

from __future__ import annotations

import re
import string
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, repeat

from afterwit.code.word_cache import WordCache
from afterwit.screen import deobfuscate, secrets

# A word is a run of the characters of base64, so that an encoded secret is one word.
_WORD_CHARACTERS = f"{string.ascii_letters}{string.digits}_+/-".encode()
_OTHERS_TO_SPACES = bytes(byte if byte in _WORD_CHARACTERS else ord(" ") for byte in range(256))
_SHORTEST_ENCODED_WORD = 16
_ENCODED = "<encoded>"  # Stands among a word's cues if the word is an encoded secret.
# Nearly every line has this cue, but the token that it stands for begins with a long word.
_DOT = "."
_SHORTEST_WORD_BEFORE_DOT = 24

_HEX_TO_SHAPE = bytes.maketrans(f"{string.hexdigits}:".encode(), b"0" * 22 + b" ")
_SHAPE_OF_SPACED_HEX = b" ".join([b"00"] * 8)
_ESCAPE_STARTS = ("%", "&", "\\u", "\\x")
_POSSIBLE_ESCAPE = re.compile(r"%\w\w|&#?\w+;|\\[ux]")


def _words_of(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_OTHERS_TO_SPACES).split()


# Each cue with its longest word. A text that has the cue has a word that contains that one.
_CUES_WITH_WORDS = [(cue, max(_words_of(cue), key=len)) for cue in secrets.CUES if _words_of(cue)]
_CUES_WITHOUT_WORDS = frozenset(cue for cue in secrets.CUES if not _words_of(cue)) - {_DOT}
_ANY_CUE_WORD = re.compile(b"|".join(re.escape(word) for _, word in _CUES_WITH_WORDS))


class Lines:
    """A text's lines, and quick ways to pick some of them."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.all = text.split("\n")
        self._lowered = text.lower()
        self._numbers_by_cue: dict[str, list[int]] = {}

    def numbers_with(self, cues: Iterable[str]) -> set[int]:
        """Return the numbers, from 0, of the lines that have any of these cues, in any case."""
        numbers: set[int] = set()
        for cue in cues:
            if cue not in self._numbers_by_cue:
                self._numbers_by_cue[cue] = _line_numbers_of(cue, self._lowered)
            numbers.update(self._numbers_by_cue[cue])
        return numbers

    def suspects(self) -> set[str]:
        """Return the lines that the gate may mask, and perhaps a few more."""
        cues_of_words = set(_POSSIBLE_CUES.of_each(_words_of(self.text)))
        cues = _CUES_WITHOUT_WORDS.union(" ".join(cues_of_words).split())
        found = set(self._matching_a_pattern(cues))
        found.update(self._with_an_encoded_secret(has_encoded_word=_ENCODED in cues))
        if deobfuscate.plain(self.text) != self.text:
            found.update(line for line in self.all if deobfuscate.plain(line) != line)
        return found

    def _with(self, cues: Iterable[str]) -> list[str]:
        return [self.all[number] for number in self.numbers_with(cues)]

    def _matching_a_pattern(self, possible_cues: frozenset[str]) -> Iterator[str]:
        cues = frozenset(cue for cue in possible_cues if cue in self._lowered)
        for shared_cues, patterns in _patterns_by_cues(cues).items():
            lines = self._with(shared_cues)
            for pattern in patterns:
                yield from filter(pattern.search, lines)

    def _with_an_encoded_secret(self, *, has_encoded_word: bool) -> Iterator[str]:
        shape = self.text.encode(errors="replace").translate(_HEX_TO_SHAPE)
        if has_encoded_word or _SHAPE_OF_SPACED_HEX in shape:
            return filter(_encodes_a_secret, self.all)
        lines = filter(_POSSIBLE_ESCAPE.search, self._with(_ESCAPE_STARTS))
        return filter(_encodes_a_secret, lines)


def _possible_cues(word: bytes) -> str:
    """Return the cues that a text with this word may have, with spaces between."""
    lowered = word.lower()
    cues = []
    if _ANY_CUE_WORD.search(lowered):
        cues = [cue for cue, cue_word in _CUES_WITH_WORDS if cue_word in lowered]
    if len(word) >= _SHORTEST_WORD_BEFORE_DOT:
        cues.append(_DOT)
    if len(word) >= _SHORTEST_ENCODED_WORD and _encodes_a_secret(word.decode()):
        cues.append(_ENCODED)
    return sys.intern(" ".join(cues))


_POSSIBLE_CUES = WordCache(_possible_cues)


@lru_cache(maxsize=2000)
def _patterns_by_cues(cues: frozenset[str]) -> dict[frozenset[str], list[re.Pattern[str]]]:
    """Return the patterns that have any of these cues, grouped by which of them they have."""
    groups = defaultdict(list)
    for shape, its_cues in secrets.PATTERNS_WITH_CUES:
        if not its_cues.isdisjoint(cues):
            groups[its_cues & cues].append(re.compile(shape.pattern))
    return groups


def _encodes_a_secret(text: str) -> bool:
    return any(secrets.find(run.decoded) for run in deobfuscate.encoded_runs(text))


def _line_numbers_of(cue: str, text: str) -> list[int]:
    """Return the number of the line, from 0, of each occurrence of `cue`."""
    if cue not in text:
        return []
    pieces_before_cues = text.split(cue)[:-1]
    line_breaks = map(str.count, pieces_before_cues, repeat("\n"))  # `map`, as this is a hot loop.
    return list(accumulate(line_breaks))
