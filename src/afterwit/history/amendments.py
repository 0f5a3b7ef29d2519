"""Telling that a later passage takes up a point of an earlier one.

Whether it changes that point is for the reader to judge, so it is only shown first.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from afterwit.history.record import Kind, Message, Source
from afterwit.search.terms import content_words

_MIN_SHARED_WORDS = 4
_MIN_LIKENESS = 0.45  # The cosine between two messages' sets of words.


def may_amend(later: Source, earlier: Source) -> bool:
    """Return whether one record may come before another. Anyone may have written a commit."""
    is_as_trusted = later.kind is Kind.SESSION or earlier.kind is Kind.COMMIT
    return is_as_trusted and later.ended > earlier.ended


def restates(later: Iterable[Message], earlier: Iterable[Message]) -> bool:
    """Return whether a message of the one has much the same words as a message of the other."""
    earlier_words = [set(content_words(message.text)) for message in earlier]
    return any(
        _are_alike(words, others)
        for words in (set(content_words(message.text)) for message in later)
        for others in earlier_words
    )


def _are_alike(words: set[str], others: set[str]) -> bool:
    shared = len(words & others)
    enough = _MIN_LIKENESS * math.sqrt(len(words) * len(others))
    return shared >= max(_MIN_SHARED_WORDS, enough)
