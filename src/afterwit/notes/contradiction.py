"""Whether two notes plainly cannot both be true: they are one sentence, with another value or negated.

A reworded contradiction is for a model to find, in `retain`'s related entries and in dreams. Add no rule for one.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from afterwit.search.terms import stem

_LONGEST = 300
_HAN = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)da(?:ys?)?|(?:[周週]|星期)[一二三四五六日]|[月火水木金土日]曜日"
_TOKEN = re.compile(
    rf"`[^`]+`|{_WEEKDAY}|[{_HAN}]|[#~./]*[^\W{_HAN}](?:[^\W{_HAN}]|[-./:@+#](?=[\w/]))*%?"
)
_NEGATION = re.compile(
    r"\b(?:no longer|not|never|avoid|can(?:not|'t)|won't)\b|n't\b|不要|不再|不|禁止"
)
_REJECTION = re.compile(r"(?:, not| instead of| rather than) ([^,;]+?)(?= (?:for|to|in)\b|[.,;]?$)")
_NUMBER = re.compile(r"v?\d[\d.:]*(?:%|[a-z]{1,2})?")
_NUMERALS = {
    word: str(value)
    for value, word in enumerate(
        ["one", "two", "three", "four", "five", "six", "seven", "eight"], 1
    )
}
_MAX_VALUE_WORDS = 2


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_SILENT = frozenset(
    [
        "a",
        "an",
        "the",
        "we",
        "our",
        "do",
        "does",
        "always",
        "now",
        "currently",
        "anymore",
        "must",
        "should",
        "please",
        "it",
        "all",
    ]
)
_COPULAS = _stems("is are 是")
_PREPOSITIONS = _stems("in on at to for from with by as of after every than per under through off")
_SECONDS = {
    stem("seconds"): 1,
    stem("minutes"): 60,
    stem("hours"): 3600,
    stem("days"): 86_400,
    stem("weeks"): 604_800,
}
_UNITS = _stems("ms months years kb mb gb am pm")
_SINGLE_VALUED = _stems("live go come deploy default")
_MANY_VALUED = _stems("can support expose available also")
_OPPOSITES = {
    _stems(pair)
    for pair in (
        "enabled disabled",
        "on off",
        "true false",
        "required optional",
        "allowed forbidden",
        "before after",
    )
}


class _Statement(NamedTuple):
    words: tuple[str, ...]
    is_negated: bool
    rejected: tuple[str, ...]  # The npm of "use pnpm, not npm".
    is_definite: bool  # False for "is a fork", since a thing can be many things at once.


class _Difference(NamedTuple):
    """Two sentences as the words that they share, around the one place in which they differ."""

    before: tuple[str, ...]
    ours: tuple[str, ...]
    theirs: tuple[str, ...]
    after: tuple[str, ...]


def contradicts(older: str, newer: str) -> bool:
    """Goes by the first sentence of each. Their order does not change the answer."""
    sentences = [note.partition(". ")[0] for note in (older, newer)]
    if max(map(len, sentences)) > _LONGEST:
        return False
    one, other = map(_statement, sentences)
    if one.is_negated != other.is_negated:
        return len(one.words) > 1 and set(one.words) ^ set(other.words) <= {*_COPULAS, "can"}
    if one.is_negated:
        return False
    difference = _difference(one.words, other.words)
    if not (difference.ours and difference.theirs) or _MANY_VALUED.intersection(difference.before):
        return False
    return (
        difference.ours == other.rejected
        or difference.theirs == one.rejected
        or frozenset((*difference.ours, *difference.theirs)) in _OPPOSITES
        or _has_another_amount(one.words, other.words)
        or (one.is_definite and other.is_definite and _has_another_value(difference))
    )


@lru_cache(maxsize=512)
def _statement(text: str) -> _Statement:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").lower().strip()
    rejected = " ".join(_REJECTION.findall(text))
    text, negations = _NEGATION.subn(" ", _REJECTION.sub("", text))
    is_definite = not re.search(r"\b(?:is|with) an? ", text)
    return _Statement(_words(text), negations % 2 == 1, _words(rejected), is_definite)


def _words(text: str) -> tuple[str, ...]:
    tokens = (
        token.strip("`") for token in _TOKEN.findall(re.sub(r"\btimes? out\b", "timeout", text))
    )
    words = (_NUMERALS.get(token, token) for token in tokens if token not in _SILENT)
    return tuple(stem(word) if word.isalpha() else word for word in words)


def _difference(one: tuple[str, ...], other: tuple[str, ...]) -> _Difference:
    shortest = min(len(one), len(other))
    start = 0
    while start < shortest and one[start] == other[start]:
        start += 1
    end = 0
    while start + end < shortest and one[-end - 1] == other[-end - 1]:
        end += 1
    return _Difference(
        one[:start],
        one[start : len(one) - end],
        other[start : len(other) - end],
        one[len(one) - end :],
    )


def _has_another_amount(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether the two have the same words, in any order, but for a number or a day of the week."""
    ours = _amounts(one)
    theirs = _amounts(other)
    if not (
        set(ours.values()) - set(theirs.values()) and set(theirs.values()) - set(ours.values())
    ):
        return False
    frame = {*_COPULAS, *_PREPOSITIONS, *_UNITS, *_SECONDS}
    return set(one) - set(ours) - frame == set(other) - set(theirs) - frame != set()


def _amounts(words: tuple[str, ...]) -> dict[str, str]:
    """Each with its size. A number in the subject, as in "worker 3 failed", names a thing and measures nothing."""
    amounts = {}
    for at, word in enumerate(words):
        following = words[at + 1] if at + 1 < len(words) else ""
        is_in_subject = at < 2 or following in _COPULAS
        if word.isdecimal() and following in _SECONDS:
            amounts[word] = f"{int(word) * _SECONDS[following]} s"
        elif re.fullmatch(_WEEKDAY, word) or (_NUMBER.fullmatch(word) and not is_in_subject):
            amounts[word] = word
    return amounts


def _has_another_value(difference: _Difference) -> bool:
    """Whether they differ in a place that has room for one answer only."""
    before, ours, theirs, after = difference
    values = {*ours, *theirs}
    if max(len(ours), len(theirs)) > _MAX_VALUE_WORDS or values & (_PREPOSITIONS | _COPULAS):
        return False
    is_one_word = len(ours) == len(theirs) == 1
    if not before:
        return is_one_word and stem("owns") in after[:2]
    if before[-1] in _stems("use prefer"):  # One tool for one job, or one taste in one matter.
        names_a_job = bool(after) and after[0] in _stems("for to as")
        return is_one_word and (names_a_job or (before[-1] == stem("prefer") and len(after) == 1))
    if after or len(before) < 2:
        return False
    if before[-1] in _COPULAS:
        return is_one_word
    if before[-1] in _stems("named called"):
        return before[-2] in _COPULAS
    if before[-1] == "with" and len(before) == 2:
        return before[0] != stem("use")
    is_passive = (
        len(before) > 3 and before[-3] in _COPULAS and before[-1] not in ("on", "for", "of")
    )
    return before[-1] in _PREPOSITIONS and (is_passive or before[-2] in _SINGLE_VALUED)
