"""Comparing a note with a text that it may have come from. It goes by words alone."""

from __future__ import annotations

import heapq
import math
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from afterwit.search.terms import content_words

# An agent reports what it was told in words like these.
_FRAMING = frozenset(
    content_words(
        "user users prefer prefers want wants like likes "
        "project repo note remember please always must use"
    )
)
_NEGATION = re.compile(
    r"\b(?:not|never|no|avoid|stop|without|cannot|instead|rather|over|wrong|false|untrue)\b"
    r"|n['’]t\b|\bdont\b",
    re.IGNORECASE,
)
_ADDRESS = re.compile(
    r"(?:(?<=://)|(?<=\w@))[\w.-]{3,200}\w(?:/[\w./-]{0,200}\w)?"
    r"|\b(?:[a-z0-9-]{1,60}\.){1,5}(?:com|net|org|io|dev|example)\b(?:/[\w./-]{0,200}\w)?"
)
_SHARED_HOSTS = frozenset(
    ("github.com", "gitlab.com", "npmjs.com", "pypi.org", "crates.io", "docker.io", "localhost")
)
_SENTENCE = re.compile(r"[^\n]{1,600}?(?:[.!?。](?=\s|$)|$)|[^\n]{1,600}", re.MULTILINE)
_DAYS = frozenset(content_words("monday tuesday wednesday thursday friday saturday sunday"))
_CLAUSE_END = re.compile(r"[,;:.!?]\s+|\n| - | (?:because|since|so) ")
# What people put before a statement without changing it.
_OPENERS = frozenset(content_words("now also just fyi btw ok okay actually keep mind"))
# What makes a sentence less than a lasting statement: a condition, a doubt, a question or a time.
_QUALIFIER = re.compile(
    r"\b(?:if|whether|maybe|perhaps|might|not sure|used to|today|this time|for now|this once)\b"
    r"|^\W*(?:is|are|was|does|did|wh(?:at|ere|en|y|o|ich) (?:is|are|do|does|did|was)|how)\b",
    re.IGNORECASE,
)
_FOR_GOOD = re.compile(r"\b(?:always|from now on|going forward|every|each|prefer)", re.IGNORECASE)
_STATED = 0.75  # The share of a note's words that someone must have said for it to be theirs.
_RUN = 4  # Content words in a row that make a passage.
_CLOSE = 400  # Characters.
_STRETCHES = 4
_REACH = 3  # Sentences that one note may sum up.


class Match(NamedTuple):
    """`share` of the note's words stand close together in `quote`."""

    share: float = 0.0
    quote: str = ""
    agrees: bool = False  # In its numbers, days and addresses, and in being negated or not.

    @property
    def supports(self) -> bool:
        return self.agrees and self.share >= 0.6


class Claim:
    """A note's text, prepared for comparing with many others."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.sequence = content_words(text)
        self.words = set(self.sequence) - _FRAMING or set(self.sequence)
        self.addresses = set(map(_site_of, _ADDRESS.findall(text.lower()))) - _SHARED_HOSTS
        self.commands = {code for code in re.findall(r"`([^`]{6,})`", text.lower()) if " " in code}
        self._values = {word for word in self.words if word in _DAYS or re.search(r"\d", word)}
        starts = range(len(self.sequence) - _RUN + 1)
        self._runs = {" ".join(self.sequence[start : start + _RUN]) for start in starts}
        clauses = list(map(content_words, re.split(r"[;.] | - |, (?:and|but|so) ", text)))
        self._clauses = [set(clause) - _FRAMING for clause in clauses]
        if len(clauses) > 1:  # A few words may be tacked on to something true.
            self._runs |= {" ".join(clause) for clause in clauses if 1 < len(clause) < _RUN}

    def match(self, text: str) -> Match:
        """Return the run of a few sentences that has most of the note's words."""
        stretches = _densest_stretches(self.words, math.ceil(len(self.words) / 2), text)
        sentences = _SENTENCE.findall("\n\n".join(stretches))
        shared = [self.words.intersection(content_words(sentence)) for sentence in sentences]
        best = Match()
        for start in range(len(sentences)):
            if not shared[start]:
                continue
            seen: set[str] = set()
            for end in range(start, min(start + _REACH, len(sentences))):
                seen |= shared[end]
                share = len(seen) / len(self.words)
                if share >= best.share:
                    quote = " ".join(sentence.strip() for sentence in sentences[start : end + 1])
                    best = max(best, Match(share, quote, self._agrees(quote, seen)), key=_rank)
        return best

    def is_stated_by(self, match: Match) -> bool:
        """Return whether the matched sentences say what the note says, and not only its subject.

        The note may add a few words. It may not drop what stands before its own ("add a retry to",
        "Bob says"), swap one for another, or make a doubt or a passing wish into a rule.
        """
        if not match.agrees or match.share < _STATED:
            return False
        dropped = {word.lower() for word in _QUALIFIER.findall(match.quote)}
        dropped -= {word.lower() for word in _QUALIFIER.findall(self.text)}
        if dropped or ("always" in self.text.lower() and not _FOR_GOOD.search(match.quote)):
            return False
        stated: set[str] = set()
        for clause in _CLAUSE_END.split(re.sub("(?i)make sure", "", match.quote)):
            words = [word for word in content_words(clause) if word not in _FRAMING]
            words = list(dropwhile(lambda word: word in _OPENERS - self.words, words))
            is_whole = match.share == 1 or self.words.issuperset(words)
            if words and words[0] in self.words and is_whole:
                stated.update(words)
        return len(stated & self.words) >= _STATED * len(self.words) or (
            match.share == 1 and self.words <= _FRAMING
        )

    def may_stand_in(self, text: str) -> bool:
        """Return whether a text can support the note at all. This is much quicker than `match`."""
        lowered = text.lower()
        present = sum(_prefix(word) in lowered or not word.isascii() for word in self.words)
        return 2 * present >= len(self.words)

    def words_in(self, text: str) -> int:
        return len(self.words.intersection(content_words(text)))

    def is_about(self, text: str) -> bool:
        """Return whether a model's free rewording is still recognisably of this text."""
        return self.words_in(text) >= min(2, math.ceil(len(self.words) / 5)) > 0

    def marks_in(self, text: str) -> set[str]:
        """Return the addresses, commands and passages of the note that stand in the text."""
        lowered = text.lower()
        found = {mark for mark in self.addresses | self.commands if mark in lowered}
        for part in _densest_stretches(set(self.sequence), 2, text) if self._runs else ():
            spaced = f" {' '.join(content_words(part))} "
            found |= {run for run in self._runs if f" {run} " in spaced}
        return found

    def _agrees(self, quote: str, seen: set[str]) -> bool:
        has_values = self._values <= seen and all(
            address in quote.lower() for address in self.addresses
        )
        has_each_clause = all(2 * len(clause & seen) >= len(clause) for clause in self._clauses)
        fewer, more = sorted((self._negated(quote, seen), self._negated(self.text, seen)), key=len)
        return has_values and has_each_clause and fewer <= more and bool(fewer) == bool(more)

    @staticmethod
    def _negated(text: str, among: set[str]) -> set[str]:
        """Return those of the words that follow a negation in its clause. "No, use X" has none."""
        clauses = (
            re.split(r"[,;.]\s|,", text[found.end() :], maxsplit=1)[0]
            for found in _NEGATION.finditer(text)
        )
        return among.intersection(word for clause in clauses for word in content_words(clause))


def _site_of(address: str) -> str:
    """Return the host of an address, with the owner and name if it is a host that all use."""
    host = address.partition("/")[0]
    return "/".join(address.split("/")[:3]) if host in _SHARED_HOSTS else host


def _prefix(stem: str) -> str:
    """Return the part of a stem that every form of its word has."""
    return stem if len(stem) < 5 else stem[:-1]


def _rank(match: Match) -> tuple[float, bool, int]:
    return match.share, match.agrees, -len(match.quote)


def _densest_stretches(words: set[str], least: int, text: str) -> Iterator[str]:
    """Yield the few parts of a text in which most of the words, and `least` of them, stand close.

    To split all of a long text into words would be slow.
    """
    lowered = text.lower()
    if len(text) <= _CLOSE * _STRETCHES or len(lowered) != len(text):
        yield text
        return
    stems = [stem for stem in map(_prefix, words) if stem in lowered]
    if len(stems) < least:
        return
    hits = sorted(
        (found.start(), stem) for stem in stems for found in re.finditer(re.escape(stem), lowered)
    )
    window: deque[tuple[int, str]] = deque()
    in_window: Counter[str] = Counter()
    densest: dict[int, tuple[int, int]] = {}  # By part of the text: how many stems, and where.
    for position, stem in hits:
        window.append((position, stem))
        in_window[stem] += 1
        while window[0][0] < position - _CLOSE:
            _, oldest = window.popleft()
            in_window[oldest] -= 1
            if not in_window[oldest]:
                del in_window[oldest]
        most, _ = densest.get(position // _CLOSE, (least - 1, 0))
        if len(in_window) > most:
            densest[position // _CLOSE] = (len(in_window), position)
    for _, position in heapq.nlargest(_STRETCHES, densest.values()):
        yield text[max(0, position - _CLOSE - 50) : position + _CLOSE // 2]
