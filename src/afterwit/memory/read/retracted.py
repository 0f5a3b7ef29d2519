"""Searching retracted entries by keywords. No index on disk may keep a copy of them."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import closing

from afterwit.memory.model.entry import Entry
from afterwit.notes import procedure
from afterwit.search import terms


def matching(entries: Sequence[Entry], query: str) -> list[Entry]:
    """Return the entries that have any word of the query, best first."""
    expression = terms.match_expression(query)
    if not expression:
        return []
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(
            f"CREATE VIRTUAL TABLE words USING fts5(text, tokenize='{terms.TOKENIZER}')"
        )
        rows = enumerate(map(_search_terms, entries))
        database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", rows)
        select = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words), rowid"
        return [entries[position] for (position,) in database.execute(select, [expression])]


def _search_terms(entry: Entry) -> str:
    parts = [*entry.note.tags, *entry.context, procedure.headline(entry.note), entry.text]
    return terms.index_terms(" ".join(parts))
