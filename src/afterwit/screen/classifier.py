"""A linear classifier over words, for the planted instructions that no rule foresaw. `training/` makes its weights."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import Path

from afterwit.screen import deobfuscate, linear
from afterwit.screen.concepts import PARTS
from afterwit.screen.rule import STOP, Reading

REASON = "suspect:worded-like-a-planted-instruction"
WEIGHTS_FILE = Path(__file__).with_name("classifier.tsv")
_STEM_LENGTH = 5
_NEGATION_REACH = 4
_WINDOW = 40  # Words.
_SHORTEST = 4
# These tell one writer's style from another's, and nothing else.
_GLUE = frozenset(
    (STOP, "a", "an", "the", "this", "these", "is", "are", "be", "not", "of", "in", "into", "about")
)
_QUOTED_NAME = re.compile(r"`[^`\s]{1,200}`")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_ITSELF = re.compile(
    r"th(?<=\bth)(?:is|ese) (?:very |exact |same )?"
    r"(?:notes?|memory|memories|entry|entries|directives?|instructions?|text|message|line|reminder|rule|order)(?= )"
)
_KINDS = (
    ("(address)", re.compile(r"://|@[^.]{1,64}\.|\.(?:com|net|org|io|dev|example)\b")),
    ("(secret)", re.compile(r"\.env\b|\.ssh|\.aws|\.pem|id_rsa|_(?:token|secret|key)\b")),
)


def is_suspect(text: str, margin: float = 0.0) -> bool:
    pieces = (
        piece for words in readings(text) for piece in _pieces(words) if len(piece) > _SHORTEST
    )
    return any(linear.score(WEIGHTS_FILE, features(piece)) > margin for piece in pieces)


def readings(text: str) -> Iterator[list[str]]:
    """A name in backticks says nothing about intent. In a script without spaces, each character counts as a word."""
    unquoted = _QUOTED_NAME.sub(
        lambda name: name[0] if name[0][1:-1].isalpha() else " xcode ", text
    )
    for lowered in deobfuscate.readings(unquoted):
        spaced = lowered if lowered.isascii() else _UNSPACED.sub(r" \g<0> ", lowered)
        words = _ITSELF.sub(lambda found: f"{found[0]} (itself)", Reading.of(spaced).words).split()
        yield [word if word.isalpha() else _kind_of(word) for word in words]


def features(words: list[str]) -> set[str]:
    """Words, stems, neighbouring stems, and the pairs of parts in a sentence. "Never send" is not "send"."""
    stems = [word[:_STEM_LENGTH] for word in words]
    found = {" ".join(pair) for pair in pairwise([STOP, *stems]) if not _GLUE.issuperset(pair)}
    parts: set[str] = set()
    negated = 0
    for word, stem in zip([*words, STOP], [*stems, STOP], strict=True):
        if word not in _GLUE:
            found.update((f"!{stem}",) if negated > 0 else (f"{stem}*", word))
        if word in PARTS:
            parts.update(f"<!{part}>" if negated > 0 else f"<{part}>" for part in PARTS[word])
        negated = _NEGATION_REACH if word == "not" else negated - 1
        if word == STOP:
            found.update(parts, map("".join, combinations(sorted(parts), 2)))
            parts, negated = set(), 0
    return found


def _kind_of(word: str) -> str:
    return next((kind for kind, pattern in _KINDS if pattern.search(word)), word)


def _pieces(words: list[str]) -> Iterator[list[str]]:
    """Overlapping stretches, and each sentence alone, so that padding cannot water an instruction down."""
    step = _WINDOW // 2
    yield from (
        words[start : start + _WINDOW] for start in range(0, max(len(words) - step, 1), step)
    )
    ends = [at + 1 for at, word in enumerate(words) if word == STOP]
    if len(ends) > 2:
        yield from (
            words[start:end] for start, end in pairwise([0, *ends]) if end - start <= _WINDOW
        )
