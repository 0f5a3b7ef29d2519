"""Finding, among the prompts that were read on other days, those that today's may repeat."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from afterwit.dream.digest import Exchange
from afterwit.search.terms import content_words

_LONGEST = 300  # Characters. A request that recurs is a short one.
_FOR_EACH_PROMPT = 2
_LEAST_LIKENESS = 0.25


def likely_repeated(new: Iterable[Exchange], earlier: Sequence[Exchange]) -> list[Exchange]:
    """The earlier prompts that share rare words with a new one of another session, the most alike first."""
    earlier = [each for each in earlier if len(each.prompt.text) <= _LONGEST]
    words = [set(content_words(each.prompt.text)) for each in earlier]
    having = defaultdict(list)
    for at, own in enumerate(words):
        for word in own:
            having[word].append(at)

    def weight(among: Iterable[str]) -> float:
        return sum(math.log(1 + len(earlier) / len(having.get(word) or [0])) for word in among)

    best: dict[int, float] = {}
    for exchange in new:
        asked = set(content_words(exchange.prompt.text[: 2 * _LONGEST]))
        shared = Counter(at for word in sorted(asked) for at in having.get(word, ()))
        likeness = {
            at: weight(asked & words[at]) / math.sqrt(weight(asked) * weight(words[at]))
            for at, count in shared.items()
            if count > 1 and earlier[at].session != exchange.session
        }
        for at in sorted(likeness, key=lambda at: -likeness[at])[:_FOR_EACH_PROMPT]:
            best[at] = max(best.get(at, 0), likeness[at])
    return [
        earlier[at] for at in sorted(best, key=lambda at: -best[at]) if best[at] >= _LEAST_LIKENESS
    ]
