"""Sparing BM25 the rows that have only a query's commonest words.

Scoring is most of a search's time, and such rows are most of its matches. None of them can score
above a known ceiling, so if enough others do, leaving them out changes nothing (MaxScore).
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

_MOST_PER_IDF = 2.2  # FTS5's k1 + 1: what a term approaches if a row repeats it endlessly.
_LEAST_IDF = 1e-6  # FTS5's, for a term in half of the rows or more.
_MIN_ROWS_SPARED = 500


class Pruning(NamedTuple):
    telling_terms: list[str]
    ceiling: float  # Above the score of every row that has none of those.


def pruning(counts: Mapping[str, int], total: int, wanted: int) -> Pruning | None:
    """Guess which terms the `wanted` best rows all have one of, given how many rows have each.

    Return None if no guess would save time.
    """
    rarest_first = sorted(counts, key=lambda term: counts[term])
    likely_score = _likely_score([counts[term] for term in rarest_first], total, wanted)
    ceiling = 0.0
    spared = 0
    while len(rarest_first) > 1:
        count = counts[rarest_first[-1]]
        most = _MOST_PER_IDF * _idf(count, total)
        if ceiling + most >= likely_score:
            break
        rarest_first.pop()
        ceiling += most
        spared += count
    return Pruning(rarest_first, ceiling) if spared >= _MIN_ROWS_SPARED else None


def _likely_score(rising_counts: list[int], total: int, wanted: int) -> float:
    """Return about what the last wanted row scores, if each row has just one of the terms."""
    for count in rising_counts:
        wanted -= count
        if wanted <= 0:
            return _idf(count, total)
    return 0.0


def _idf(count: int, total: int) -> float:
    return max(math.log((total - count + 0.5) / (count + 0.5)), _LEAST_IDF)
