"""What the index knows of words: which notes have them, and how rare each is."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Sequence
from functools import cached_property

from afterwit.memory.index.database import Index
from afterwit.memory.index.limits import ROW_BITS
from afterwit.search.pruning import pruning
from afterwit.search.terms import content_words, match_expression, quoted_terms

# The rarity given to a word that says nothing by itself: about that of one in a third of the notes.
_STOP_WORD_RARITY = 1.0


class Keywords:
    """Keyword search over the index."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._counts: dict[str, int] = {}

    def best(self, query: str, file_keys: Collection[int], limit: int) -> dict[str, float]:
        """Return, by id, the BM25 score of the best matches in these files, active or not."""
        terms = quoted_terms(query)
        if not terms:
            return {}
        counts = {term: self._count(term) for term in terms}
        pruned = pruning(counts, self.note_count, limit)
        if pruned:
            scores = self._best(terms, file_keys, limit, pruned.telling_terms)
            if len(scores) >= limit and min(scores.values()) >= pruned.ceiling:
                return scores
        return self._best(terms, file_keys, limit)

    def _best(
        self,
        terms: Sequence[str],
        file_keys: Collection[int],
        limit: int,
        telling_terms: Sequence[str] = (),
    ) -> dict[str, float]:
        """Score by all the terms. With `telling_terms`, score only the rows that have one."""
        keys = ", ".join(map(str, file_keys))
        is_worth_scoring = f"rowid >> {ROW_BITS} IN ({keys})"
        if telling_terms:
            is_worth_scoring += (
                " AND +rowid IN (SELECT rowid FROM words WHERE words MATCH :telling)"
            )
        # Ranking before the join is what keeps this quick.
        ranked = f"""SELECT rowid AS row, -bm25(words) AS score FROM words
            WHERE words MATCH :terms AND {is_worth_scoring}
            ORDER BY score DESC, row DESC LIMIT :limit"""
        select = f"SELECT id, score FROM ({ranked}) CROSS JOIN notes ON notes.rowid = row"
        expressions = {"terms": " OR ".join(terms), "telling": " OR ".join(telling_terms)}
        row_limit = limit
        while True:
            rows = self._index.rows(select, {**expressions, "limit": row_limit})
            # One line may stand in several files. Going backwards leaves each id its best score.
            scores = dict(reversed(rows))
            if len(scores) >= limit or len(rows) < row_limit:
                return dict(reversed(scores.items()))
            repeats = len(rows) - len(scores)
            row_limit = limit + 4 * repeats

    def with_every_word(self, query: str, ids: Sequence[str]) -> set[str]:
        """Return those of the ids whose notes have every word of the query."""
        expression = match_expression(query, every_word=True)
        if not (expression and ids):
            return set()
        select = """SELECT id FROM notes CROSS JOIN words ON words.rowid = notes.rowid
            WHERE id IN (SELECT value FROM json_each(:ids)) AND words MATCH :expression"""
        rows = self._index.rows(select, {"expression": expression, "ids": json.dumps(ids)})
        return {entry_id for (entry_id,) in rows}

    def rarity(self, word: str) -> float:
        """Return a word's inverse document frequency."""
        if not content_words(word):
            return _STOP_WORD_RARITY
        with_word = self._count(match_expression(word))
        without_word = self.note_count - with_word
        return math.log(1 + (without_word + 0.5) / (with_word + 0.5))

    def _count(self, expression: str) -> int:
        """Return how many notes match."""
        if expression not in self._counts:
            query = "SELECT count(*) FROM words WHERE words MATCH :expression"
            [(self._counts[expression],)] = self._index.rows(query, {"expression": expression})
        return self._counts[expression]

    @cached_property
    def note_count(self) -> int:
        """The number of notes in the whole index."""
        [(count,)] = self._index.rows("SELECT count(*) FROM notes", {})
        return int(count)
