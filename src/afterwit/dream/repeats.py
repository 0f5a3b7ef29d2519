"""Finding, among the prompts that were read on other days, those that today's may repeat."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from afterwit.dream.digest import Exchange
from afterwit.search.terms import content_words

_MAX_LENGTH = 300  # Characters. A request that recurs is a short one.
_MATCHES_PER_PROMPT = 2
_MIN_SIMILARITY = 0.25


def likely_repeated(new: Iterable[Exchange], earlier: Sequence[Exchange]) -> list[Exchange]:
    """Return the earlier prompts that share rare words with a new one of another session.

    The most similar come first.
    """
    short = [exchange for exchange in earlier if len(exchange.prompt.text) <= _MAX_LENGTH]
    index = _PromptIndex(short)
    best: dict[int, float] = {}
    for exchange in new:
        similarities = index.similarities(exchange)
        for position in _highest_first(similarities)[:_MATCHES_PER_PROMPT]:
            best[position] = max(best.get(position, 0), similarities[position])
    ranked = _highest_first(best)
    return [short[position] for position in ranked if best[position] >= _MIN_SIMILARITY]


class _PromptIndex:
    """Prompts by their words. Each is known by its position in the list that was given."""

    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        self._exchanges = exchanges
        self._words = [set(content_words(exchange.prompt.text)) for exchange in exchanges]
        self._positions_by_word = defaultdict(list)
        for position, words in enumerate(self._words):
            for word in words:
                self._positions_by_word[word].append(position)

    def similarities(self, exchange: Exchange) -> dict[int, float]:
        """Score, from 0 to 1, each prompt of another session that shares two words or more."""
        words = set(content_words(exchange.prompt.text[: 2 * _MAX_LENGTH]))
        shared_counts: Counter[int] = Counter()
        for word in sorted(words):
            shared_counts.update(self._positions_by_word.get(word, ()))
        similarities = {}
        for position, count in shared_counts.items():
            if count > 1 and self._exchanges[position].session != exchange.session:
                other = self._words[position]
                scale = math.sqrt(self._weight(words) * self._weight(other))
                similarities[position] = self._weight(words & other) / scale
        return similarities

    def _weight(self, words: Iterable[str]) -> float:
        return sum(map(self._rarity, words))

    def _rarity(self, word: str) -> float:
        prompts_with_it = max(1, len(self._positions_by_word.get(word, ())))
        return math.log(1 + len(self._exchanges) / prompts_with_it)


def _highest_first(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=lambda position: -scores[position])
