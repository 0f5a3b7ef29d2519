"""Ranking sessions and commits for a query.

A record scores by its best passage and as a whole, each by keywords and by meaning.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from afterwit.history.keywords import Keywords
from afterwit.search.fusion import Similarity

_CANDIDATES = 100  # How many passages the keywords give, and the vectors too.
_KEYWORD_WEIGHT = 0.3  # In a passage's score. Meaning has the rest.
_WHOLE_BY_KEYWORDS = 0.25
_WHOLE_BY_MEANING = 0.35
_FURTHER_PASSAGES = (0.5, 0.25)  # Without vectors, they stand in for the whole by meaning.
_MIN_COSINE = 0.3  # For a passage that shares no word with the query.
_MIN_COSINE_WITHOUT_ANY_WORD = 0.35  # Even nonsense comes near to something.


class Similarities(NamedTuple):
    """How near a query is to some passages, and to each record as a whole."""

    passages: dict[int, Similarity]
    source_of: dict[int, int]
    sources: dict[int, float]  # From 0 for the farthest to 1 for the nearest.


Compare = Callable[[Iterable[int], int], Similarities]


class Match(NamedTuple):
    source: int
    passage: int | None  # None if only its commands, files or branch match.
    score: float  # Comparable only within one search.
    cosine: float = 0.0


def best(keywords: Keywords, query: str, compare: Compare | None, limit: int) -> list[Match]:
    """Return the records that match, best first."""
    depth = max(_CANDIDATES, 20 * limit)
    matches = keywords.passages(query, depth)
    by_keywords = _shares({each.passage: each.bm25 for each in matches})
    wholes = _shares(keywords.sources(query, depth))
    source_of = {each.passage: each.source for each in matches}
    scores = dict(by_keywords)
    near = compare(by_keywords, depth) if compare else None
    if near:
        min_cosine = _MIN_COSINE if matches else _MIN_COSINE_WITHOUT_ANY_WORD
        source_of |= near.source_of
        for passage, (cosine, relative) in near.passages.items():
            if passage in by_keywords or cosine >= min_cosine:
                keyword_part = _KEYWORD_WEIGHT * by_keywords.get(passage, 0.0)
                scores[passage] = keyword_part + (1 - _KEYWORD_WEIGHT) * relative

    passages_of: dict[int, list[int]] = defaultdict(list)
    for passage in sorted(scores, key=scores.__getitem__, reverse=True):
        passages_of[source_of[passage]].append(passage)

    def match(source: int) -> Match:
        own = passages_of.get(source, [])
        first, *further = [scores[passage] for passage in own] or [0.0]
        whole = wholes.get(source, 0.0)
        score = first + _WHOLE_BY_KEYWORDS * whole
        if near:
            score += _WHOLE_BY_MEANING * near.sources.get(source, whole)
        else:
            score += sum(map(operator.mul, _FURTHER_PASSAGES, further))
        if not own:
            return Match(source, None, score)
        similarity = near.passages.get(own[0]) if near else None
        return Match(source, own[0], score, similarity.cosine if similarity else 0.0)

    return sorted(map(match, passages_of.keys() | wholes.keys()), key=lambda each: -each.score)


def _shares(scores: dict[int, float]) -> dict[int, float]:
    highest = max(scores.values(), default=1.0)
    return {key: score / highest for key, score in scores.items()}
