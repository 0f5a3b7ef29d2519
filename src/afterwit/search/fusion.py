"""One ranking from keywords and meaning, and where it ends. The cosines are those of all-MiniLM-L6-v2."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

# By the number of words in the query. One word is likely a name, and even nonsense comes near to something.
_KEYWORD_SHARE = {1: 0.6}
_RELATED = {1: 0.32, 2: 0.26, 3: 0.22}
_USUAL_KEYWORD_SHARE, _USUALLY_RELATED = 0.25, 0.2
_OF_THE_NEAREST = 0.55
_WORTH_AN_INTERRUPTION = 0.34


class Near(NamedTuple):
    cosine: float  # Whether a text is about the query at all.
    standing: float  # From 0 for the farthest text to 1 for the nearest.


class Score(NamedTuple):
    total: float
    bm25: float
    cosine: float = 0.0


def fused(query: str, bm25: Mapping[str, float], near: Mapping[str, Near]) -> dict[str, Score]:
    """Without the texts that neither share a word with the query nor come near it. One with no vector yet is kept."""
    best = max(bm25.values(), default=1.0)
    scores = {key: Score(score / best, score) for key, score in bm25.items()}
    words = len(query.split())
    share = _KEYWORD_SHARE.get(words, _USUAL_KEYWORD_SHARE)
    nearest = max((each.cosine for each in near.values()), default=0.0)
    is_about_any = nearest >= _RELATED.get(words, _USUALLY_RELATED)
    for key, (cosine, standing) in near.items():
        if (score := bm25.get(key, 0.0)) or (is_about_any and cosine >= _OF_THE_NEAREST * nearest):
            scores[key] = Score(share * score / best + (1 - share) * standing, score, cosine)
    return scores


def stands_out(score: Score, best: Score, *, rare_words: float, share_of_prompt: float) -> bool:
    """`rare_words` is how many words that only this text has would match the prompt as well as its own do."""
    by_words = rare_words >= 1.8 or (rare_words >= 0.6 and share_of_prompt >= 0.5)
    return score.total > 0.6 * best.total and (score.cosine >= _WORTH_AN_INTERRUPTION or by_words)
