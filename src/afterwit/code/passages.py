"""Finding a query's words in the parts of a file."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing

from afterwit.search.terms import TOKENIZER

_TERMS_IN_A_HALF = 50  # A passage is two such halves, and overlaps its neighbours by one.


def rows_by_phrase(rows: Iterable[str], phrases: Iterable[str]) -> dict[str, list[int]]:
    """Return the numbers of the rows of terms in which each FTS5 phrase occurs.

    SQLite does the matching, so that words are stemmed as they are in the index.
    """
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(
            "CREATE VIRTUAL TABLE parts "
            f"USING fts5(terms, content='', columnsize=0, tokenize='{TOKENIZER}')"
        )
        scratch.executemany("INSERT INTO parts (rowid, terms) VALUES (?, ?)", enumerate(rows))
        select = "SELECT rowid FROM parts WHERE parts MATCH ?"
        return {phrase: [row for (row,) in scratch.execute(select, [phrase])] for phrase in phrases}


def best_passage_scores(
    bodies: Mapping[int, str], weights: Mapping[str, float]
) -> dict[int, float]:
    """Return, for each file's terms, the most weight that one passage of them has."""
    halves = []
    owners = []
    for file_id, body in bodies.items():
        terms = body.split()
        # The last half is empty, so that no passage reaches into the next file.
        for start in range(0, len(terms) + _TERMS_IN_A_HALF, _TERMS_IN_A_HALF):
            halves.append(" ".join(terms[start : start + _TERMS_IN_A_HALF]))
            owners.append(file_id)

    by_last_half: defaultdict[int, float] = defaultdict(float)
    for phrase, rows in rows_by_phrase(halves, weights).items():
        for last_half in {*rows, *(row + 1 for row in rows)}:
            by_last_half[last_half] += weights[phrase]

    best = dict.fromkeys(bodies, 0.0)
    for last_half, score in by_last_half.items():
        file_id = owners[last_half]
        best[file_id] = max(best[file_id], score)
    return best
