"""What the index knows of words: which notes have them, and how rare each is."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import cached_property

from afterwit.memory.index.database import Index
from afterwit.memory.index.limits import ROW_BITS
from afterwit.search.terms import content_words, match_expression

_COMMONPLACE = 1.0  # The rarity of a word that says nothing by itself, about that of one in a third of the notes.


class Keywords:
    def __init__(self, index: Index) -> None:
        self._index = index

    def best(self, query: str, files: Collection[int], limit: int) -> dict[str, float]:
        """BM25 by id, whatever the note's status. Ranking before the join is what keeps this quick."""
        if not (expression := match_expression(query)):
            return {}
        ours = f"rowid >> {ROW_BITS} IN ({', '.join(map(str, files))})"
        ranked = f"SELECT rowid AS row, -bm25(words) AS score FROM words WHERE words MATCH :expression AND {ours}"
        copies, order = 0, "ORDER BY score DESC, row DESC"
        query = f"SELECT id, score FROM ({ranked} {order} LIMIT :limit) CROSS JOIN notes ON notes.rowid = row"
        while True:  # One line may stand in several files.
            rows = self._index.rows(query, {"expression": expression, "limit": limit + copies})
            if len(scores := dict(reversed(rows))) >= limit or len(rows) < limit + copies:
                return dict(reversed(scores.items()))
            copies = 4 * (len(rows) - len(scores))

    def rarity(self, word: str) -> float:
        """Inverse document frequency."""
        if not content_words(word):
            return _COMMONPLACE
        query = "SELECT count(*) FROM words WHERE words MATCH :expression"
        having = self._index.rows(query, {"expression": match_expression(word)})[0][0]
        return math.log(1 + (self.count - having + 0.5) / (having + 0.5))

    @cached_property
    def count(self) -> int:
        return int(self._index.rows("SELECT count(*) FROM notes", {})[0][0])
