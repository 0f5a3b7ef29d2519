"""Combining keyword and vector scores into one ranking, and deciding where it ends.

The cosine thresholds are those of all-MiniLM-L6-v2.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

# These two are by the number of words in the query. One word is likely a name, and even nonsense
# comes near to something.
_KEYWORD_WEIGHT = {1: 0.6}
_MIN_RELATED_COSINE = {1: 0.32, 2: 0.26, 3: 0.22}
_DEFAULT_KEYWORD_WEIGHT = 0.25
_DEFAULT_MIN_RELATED_COSINE = 0.2

_MIN_SHARE_OF_BEST_COSINE = 0.55
_MIN_COSINE_TO_INTERRUPT = 0.34

# The share of the best score that a result needs. The answer is often among the leading results
# with a score well below the best, and seldom after them. BM25 falls off faster than a fused score.
_LEADING_RESULTS = 5
_MIN_LEADING_SHARE = 0.5
_MIN_LEADING_SHARE_BY_KEYWORDS = 0.2
_MIN_LATER_SHARE = 0.85
_SHARE_OF_COSINE_THAT_IS_AS_NEAR = 0.9


class Similarity(NamedTuple):
    """How close one text is to the query in meaning."""

    cosine: float  # Whether the text is about the query at all.
    relative: float  # From 0 for the farthest text to 1 for the nearest.


class Score(NamedTuple):
    total: float
    bm25: float
    cosine: float = 0.0


def fused(
    query: str, bm25: Mapping[str, float], near: Mapping[str, Similarity]
) -> dict[str, Score]:
    """Score each text that shares a word with the query or comes near it in meaning.

    A text that has no vector yet is scored by its keywords alone.
    """
    best_bm25 = max(bm25.values(), default=1.0)
    scores = {key: Score(score / best_bm25, score) for key, score in bm25.items()}

    word_count = len(query.split())
    weight = _KEYWORD_WEIGHT.get(word_count, _DEFAULT_KEYWORD_WEIGHT)
    best_cosine = max((similarity.cosine for similarity in near.values()), default=0.0)
    is_any_related = best_cosine >= _MIN_RELATED_COSINE.get(word_count, _DEFAULT_MIN_RELATED_COSINE)
    for key, (cosine, relative) in near.items():
        keyword_score = bm25.get(key, 0.0)
        is_related = is_any_related and cosine >= _MIN_SHARE_OF_BEST_COSINE * best_cosine
        if keyword_score or is_related:
            total = weight * keyword_score / best_bm25 + (1 - weight) * relative
            scores[key] = Score(total, keyword_score, cosine)
    return scores


def is_close_to_the_best(score: Score, best: Score, position: int) -> bool:
    """Return whether the result at a position, counted from 0, is good enough beside the best."""
    if position >= _LEADING_RESULTS:
        return score.total >= _MIN_LATER_SHARE * best.total
    if not score.cosine:
        return score.total >= _MIN_LEADING_SHARE_BY_KEYWORDS * best.total
    # For a query of one word, a synonym has too little of the score however near it is.
    is_as_near = score.cosine >= _SHARE_OF_COSINE_THAT_IS_AS_NEAR * best.cosine > 0
    return is_as_near or score.total >= _MIN_LEADING_SHARE * best.total


def is_worth_showing(
    score: Score, best: Score, *, rare_words: float, share_of_prompt: float
) -> bool:
    """Return whether a text matches a prompt well enough to be brought up unasked.

    `rare_words` is the strength of its keyword match: how many words that no other text has would
    match the prompt as well as its own words do.
    """
    is_near_the_best = score.total > 0.6 * best.total
    matches_by_words = rare_words >= 1.8 or (rare_words >= 0.6 and share_of_prompt >= 0.5)
    matches_by_meaning = score.cosine >= _MIN_COSINE_TO_INTERRUPT
    return is_near_the_best and (matches_by_meaning or matches_by_words)
