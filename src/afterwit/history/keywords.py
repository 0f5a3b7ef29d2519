"""What an index knows of words: which passages and records have them, and how rare each is."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from afterwit.history.database import Database
from afterwit.search.terms import content_words, match_expression, words_by_stem

# In a young project every word is rare, so rarity is reckoned as if there were this many more.
_ASSUMED_PASSAGES = 100
_NOT_OF_GIVEN_RECORDS = """AND +rowid NOT IN (
    SELECT passages.id FROM sources CROSS JOIN passages ON passages.source = sources.id
    WHERE repository IN ('', ?3) AND name IN (SELECT value FROM json_each(?4)))"""


class KeywordMatch(NamedTuple):
    passage: int
    source: int
    bm25: float


class Keywords:
    """Keyword search over the sessions, and the commits of one clone."""

    def __init__(self, database: Database, repository: str) -> None:
        self._database = database
        self._repository = repository
        self._rarities: dict[str, float] = {}
        self._passage_count = 0

    def passages(self, query: str, limit: int, but: Sequence[str] = ()) -> list[KeywordMatch]:
        """Return the passages that best match any of the words, without the records in `but`."""
        ranked = _ranked("passage_words", _NOT_OF_GIVEN_RECORDS if but else "")
        select = f"""SELECT row, passages.source, score FROM ({ranked})
            CROSS JOIN passages ON passages.id = row
            CROSS JOIN sources ON sources.id = passages.source WHERE repository IN ('', ?3)"""
        names = [json.dumps(but)] if but else []
        return [KeywordMatch(*row) for row in self._matches(select, query, limit, *names)]

    def sources(self, query: str, limit: int) -> dict[int, float]:
        """Return the scores of the records that, taken whole, best match any of the words."""
        select = f"""SELECT row, score FROM ({_ranked("source_words")})
            CROSS JOIN sources ON sources.id = row WHERE repository IN ('', ?3)"""
        return dict(self._matches(select, query, limit))

    def rarities(self, text: str, most: int) -> dict[str, float]:
        """Return a weight for each of a text's first stems: 1 if one passage has it, or none."""
        words = list(words_by_stem(text).items())[:most]
        words += ((name, name) for name in _snake_case_names(text)[:most])
        return {stem: self._rarity(word) for stem, word in words}

    def _rarity(self, word: str) -> float:
        if word not in self._rarities:
            if not self._passage_count:
                [(self._passage_count,)] = self._database.rows("SELECT count(*) FROM passages")
            count = "SELECT count(*) FROM passage_words WHERE passage_words MATCH ?"
            [(with_word,)] = self._database.rows(count, f'"{word}"')
            total = self._passage_count + _ASSUMED_PASSAGES
            self._rarities[word] = math.log(total / max(with_word, 1)) / math.log(total)
        return self._rarities[word]

    def _matches(self, select: str, query: str, limit: int, *more: str) -> list[Any]:
        expression = match_expression(query)
        if not expression:
            return []
        return self._database.rows(select, expression, limit, self._repository, *more)


def shared_weight(weights: Mapping[str, float], text: str) -> float:
    """Return the weight of those of the stems that a text has."""
    stems = {*content_words(text), *_snake_case_names(text)}
    return sum(weights.get(stem, 0.0) for stem in stems)


def _snake_case_names(text: str) -> list[str]:
    """Return names such as `next_job`, which are rare though each of their parts is common."""
    return re.findall(r"\b[a-z][a-z0-9]*(?:_[a-z0-9]+)+\b", text) if "_" in text else []


def _ranked(table: str, condition: str = "") -> str:
    return f"""SELECT rowid AS row, -bm25({table}) AS score FROM {table}
        WHERE {table} MATCH ?1 {condition} ORDER BY score DESC, row LIMIT ?2"""
