"""What the index knows of words: which notes have them, and how rare each is."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Sequence
from functools import cached_property

from afterwit.memory.index.database import Index
from afterwit.memory.index.limits import ROW_BITS
from afterwit.search.terms import content_words, match_expression

# The rarity given to a word that says nothing by itself: about that of one in a third of the notes.
_STOP_WORD_RARITY = 1.0


class Keywords:
    """Keyword search over the index."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def best(self, query: str, file_keys: Collection[int], limit: int) -> dict[str, float]:
        """Return, by id, the BM25 score of the best matches in these files, active or not."""
        expression = match_expression(query)
        if not expression:
            return {}
        keys = ", ".join(map(str, file_keys))
        # Ranking before the join is what keeps this quick.
        ranked = f"""SELECT rowid AS row, -bm25(words) AS score FROM words
            WHERE words MATCH :expression AND rowid >> {ROW_BITS} IN ({keys})
            ORDER BY score DESC, row DESC LIMIT :limit"""
        select = f"SELECT id, score FROM ({ranked}) CROSS JOIN notes ON notes.rowid = row"
        row_limit = limit
        while True:
            rows = self._index.rows(select, {"expression": expression, "limit": row_limit})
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
        query = "SELECT count(*) FROM words WHERE words MATCH :expression"
        [(with_word,)] = self._index.rows(query, {"expression": match_expression(word)})
        without_word = self.note_count - with_word
        return math.log(1 + (without_word + 0.5) / (with_word + 0.5))

    @cached_property
    def note_count(self) -> int:
        """The number of notes in the whole index."""
        [(count,)] = self._index.rows("SELECT count(*) FROM notes", {})
        return int(count)
