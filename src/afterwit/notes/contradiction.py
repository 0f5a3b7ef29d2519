"""Detecting two notes that plainly cannot both be true.

The rules cover one case only: the same sentence with another value, or negated. A reworded
contradiction is for a model to find, in `retain`'s related entries and in dreams. Add no rule
for one.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from afterwit.search.terms import NUMERALS, stem
from afterwit.system.patterns import deferred

_MAX_SENTENCE_LENGTH = 300
_MAX_VALUE_WORDS = 2

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WEEKDAY = (
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)da(?:ys?)?"
    r"|(?:[周週]|星期)[一二三四五六日]"
    r"|[月火水木金土日]曜日"
)
_TOKEN = deferred(
    rf"`[^`]+`|{_WEEKDAY}|[{_CJK}]|[#~./]*[^\W{_CJK}](?:[^\W{_CJK}]|[-./:@+#](?=[\w/]))*%?"
)
_NEGATION = deferred(
    r"\b(?:no longer|not|never|avoid|can(?:not|'t)|won't)\b|n't\b|不要|不再|不|禁止"
)
_REJECTION = deferred(r"(?:, not| instead of| rather than) ([^,;]+?)(?= (?:for|to|in)\b|[.,;]?$)")
_NUMBER = deferred(r"v?\d[\d.:]*(?:%|[a-z]{1,2})?")
_FILLER_WORDS = frozenset(
    "a an the we our do does always now currently anymore must should please it all".split()  # noqa: SIM905
)


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_COPULAS = _stems("is are 是")
_PREPOSITIONS = _stems("in on at to for from with by as of after every than per under through off")
_SECONDS_PER_UNIT = {
    stem("seconds"): 1,
    stem("minutes"): 60,
    stem("hours"): 3600,
    stem("days"): 86_400,
    stem("weeks"): 604_800,
}
_OTHER_UNITS = _stems("ms months years kb mb gb am pm")
_WORDS_AROUND_AMOUNTS = _COPULAS.union(_PREPOSITIONS, _OTHER_UNITS, _SECONDS_PER_UNIT)
_SINGLE_VALUED = _stems("live go come deploy default")
_MANY_VALUED = _stems("can support expose available also")
_CHOICE_VERBS = _stems("use prefer")
_PURPOSE_WORDS = _stems("for to as")
_NAMING_VERBS = _stems("named called")
_OPPOSITES = {
    _stems("enabled disabled"),
    _stems("on off"),
    _stems("true false"),
    _stems("required optional"),
    _stems("allowed forbidden"),
    _stems("before after"),
}


class _Statement(NamedTuple):
    """A sentence, reduced to what the rules compare."""

    words: tuple[str, ...]
    is_negated: bool
    rejected: tuple[str, ...]  # The npm of "use pnpm, not npm".
    is_definite: bool  # False for "is a fork", since a thing can be many things at once.


class _Difference(NamedTuple):
    """The one place in which two sentences differ, and the words that they share around it."""

    before: tuple[str, ...]
    ours: tuple[str, ...]
    theirs: tuple[str, ...]
    after: tuple[str, ...]


def contradicts(older: str, newer: str) -> bool:
    """Return whether the first sentences of two notes contradict each other.

    The order of the notes does not change the answer.
    """
    older_sentence = older.partition(". ")[0]
    newer_sentence = newer.partition(". ")[0]
    if max(len(older_sentence), len(newer_sentence)) > _MAX_SENTENCE_LENGTH:
        return False

    one = _parse_statement(older_sentence)
    other = _parse_statement(newer_sentence)
    if one.is_negated != other.is_negated:
        unshared_words = set(one.words) ^ set(other.words)
        return max(len(one.words), len(other.words)) > 1 and unshared_words <= {*_COPULAS, "can"}
    if one.is_negated:
        return False

    difference = _find_difference(one.words, other.words)
    if not difference.ours or not difference.theirs:
        return False
    if _MANY_VALUED.intersection(difference.before):
        return False
    return (
        difference.ours == other.rejected
        or difference.theirs == one.rejected
        or frozenset(difference.ours + difference.theirs) in _OPPOSITES
        or _has_another_amount(one.words, other.words)
        or (one.is_definite and other.is_definite and _has_another_value(difference))
    )


@lru_cache(maxsize=512)
def _parse_statement(text: str) -> _Statement:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").lower().strip()
    rejected = " ".join(_REJECTION.findall(text))
    text = _REJECTION.sub("", text)
    text, negation_count = _NEGATION.subn(" ", text)
    return _Statement(
        words=_words(text),
        is_negated=negation_count % 2 == 1,
        rejected=_words(rejected),
        is_definite=not re.search(r"\b(?:is|with) an? ", text),
    )


def _words(text: str) -> tuple[str, ...]:
    """Return the stemmed words of a text, without filler and with numerals as digits."""
    text = re.sub(r"\btimes? out\b", "timeout", text)
    words = []
    for token in _TOKEN.findall(text):
        word = token.strip("`")
        if word in _FILLER_WORDS:
            continue
        word = NUMERALS.get(word, word)
        if word.isalpha():
            word = stem(word)
        words.append(word)
    return tuple(words)


def _find_difference(one: tuple[str, ...], other: tuple[str, ...]) -> _Difference:
    shortest = min(len(one), len(other))
    prefix = 0
    while prefix < shortest and one[prefix] == other[prefix]:
        prefix += 1
    suffix = 0
    while prefix + suffix < shortest and one[-suffix - 1] == other[-suffix - 1]:
        suffix += 1
    return _Difference(
        before=one[:prefix],
        ours=one[prefix : len(one) - suffix],
        theirs=other[prefix : len(other) - suffix],
        after=one[len(one) - suffix :],
    )


def _has_another_amount(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Return whether both have the same words, in any order, but for a number or a weekday."""
    our_amounts = _amounts(one)
    their_amounts = _amounts(other)
    our_sizes = set(our_amounts.values())
    their_sizes = set(their_amounts.values())
    if our_sizes <= their_sizes or their_sizes <= our_sizes:
        return False
    our_topic = set(one) - set(our_amounts) - _WORDS_AROUND_AMOUNTS
    their_topic = set(other) - set(their_amounts) - _WORDS_AROUND_AMOUNTS
    return bool(our_topic) and our_topic == their_topic


def _amounts(words: tuple[str, ...]) -> dict[str, str]:
    """Map each word that is an amount to its size, with durations in seconds.

    A number in the subject, as in "worker 3 failed", names a thing and measures nothing.
    """
    amounts = {}
    for index, word in enumerate(words):
        following = words[index + 1] if index + 1 < len(words) else ""
        is_in_subject = index < 2 or following in _COPULAS
        if word.isdecimal() and following in _SECONDS_PER_UNIT:
            amounts[word] = f"{int(word) * _SECONDS_PER_UNIT[following]} s"
        elif re.fullmatch(_WEEKDAY, word) or (_NUMBER.fullmatch(word) and not is_in_subject):
            amounts[word] = word
    return amounts


def _has_another_value(difference: _Difference) -> bool:
    """Return whether the sentences differ in a place that has room for one answer only."""
    before, ours, theirs, after = difference
    if max(len(ours), len(theirs)) > _MAX_VALUE_WORDS:
        return False
    if set(ours + theirs) & (_PREPOSITIONS | _COPULAS):
        return False

    is_one_word = len(ours) == len(theirs) == 1
    if not before:  # "Ann owns billing"
        return is_one_word and stem("owns") in after[:2]

    previous = before[-1]
    if previous in _CHOICE_VERBS:  # One tool for one job, or one taste in one matter.
        names_a_job = bool(after) and after[0] in _PURPOSE_WORDS
        names_a_taste = previous == stem("prefer") and len(after) == 1
        return is_one_word and (names_a_job or names_a_taste)

    # The other patterns all end in the value.
    if after or len(before) < 2:
        return False
    if previous in _COPULAS:  # "The default branch is main"
        return is_one_word
    if previous in _NAMING_VERBS:  # "The queue is named jobs"
        return before[-2] in _COPULAS
    if previous == "with" and len(before) == 2:  # "Format with ruff"
        return before[0] != stem("use")
    # "Build logs are stored in S3", or "The config lives in /etc".
    is_passive = len(before) > 3 and before[-3] in _COPULAS and previous not in ("on", "for", "of")
    return previous in _PREPOSITIONS and (is_passive or before[-2] in _SINGLE_VALUED)
