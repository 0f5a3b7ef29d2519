"""Which files answer a query best."""

from __future__ import annotations

import heapq
import re
import sqlite3
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from afterwit.code.kinds import Kind
from afterwit.search.terms import content_words, index_terms, match_expression

# Each field is scored by itself. As columns of one table, a long body would drown out a path that matches.
_WEIGHTS = {"path": 1.0, "definitions": 0.5, "body": 1.0}
_NEIGHBOURS = 0.3
# Tests and documents repeat the words of the code that they are about, and most queries are after that code.
_NOT_SOURCE = 0.4
_WHOLE_QUERY = 2.0  # For a file that quotes the query, and again for one that defines a name made of its words.
_LENGTH_EXPONENT = (
    0.1  # BM25 favours short texts, but a longer file has more in it to be looked for.
)
_ASKS_FOR = {
    Kind.TEST: re.compile(r"(?i)(?<![a-z])(?:tests?|specs?|fixtures?)(?![a-z])"),
    Kind.DOCUMENT: re.compile(
        r"(?i)\b(?:docs?|documentation|readme|guide|manual|tutorial|changelog)\b"
    ),
}
_MAX_PHRASE = 32


class Query(NamedTuple):
    """FTS5 expressions, each empty if it does not apply. Every term is quoted, so nothing typed is syntax."""

    any_word: str
    neighbours: str  # Any two words that follow each other.
    verbatim: str
    together: str  # All the words close to each other, in any order.
    wanted: frozenset[str]  # Kinds of file.

    @classmethod
    def parse(cls, text: str) -> Query:
        words = index_terms(text).split()[:_MAX_PHRASE]
        pairs = (
            f'"{one} {other}"'
            for one, other in pairwise(words)
            if content_words(one) and content_words(other)
        )
        telling = [f'"{word}"' for word in dict.fromkeys(words) if content_words(word)]
        kinds = {
            Kind.SOURCE,
            *(kind for kind, pattern in _ASKS_FOR.items() if pattern.search(text)),
        }
        return cls(
            any_word=match_expression(text),
            neighbours=" OR ".join(dict.fromkeys(pairs)),
            verbatim=f'"{" ".join(words)}"' if len(words) > 1 else "",
            together=f"NEAR({' '.join(telling)}, {len(telling)})" if len(telling) > 1 else "",
            wanted=frozenset(kind.value for kind in kinds),
        )


class Candidate(NamedTuple):
    path: bytes
    digest: bytes


def best_files(database: sqlite3.Connection, query: Query, limit: int) -> list[Candidate]:
    def matching(field: str, expression: str) -> dict[int, float]:
        table = f"afterwit_{field}"
        select = f"SELECT rowid, -bm25({table}) FROM {table} WHERE {table} MATCH ?"
        return dict(database.execute(select, [expression])) if expression else {}

    scores: defaultdict[int, float] = defaultdict(float)
    parts = [(field, query.any_word, weight) for field, weight in _WEIGHTS.items()]
    for field, expression, weight in (*parts, ("body", query.neighbours, _NEIGHBOURS)):
        for key, score in matching(field, expression).items():
            scores[key] += weight * score
    quoting, defining = matching("body", query.verbatim), matching("definitions", query.together)
    ranked = []
    rows = database.execute(
        "SELECT id, kind, length, path, digest FROM afterwit_files WHERE digest IS NOT NULL"
    )
    for key, kind, length, path, digest in rows:
        if key in scores:
            prior = length**_LENGTH_EXPONENT * (1 if kind in query.wanted else _NOT_SOURCE)
            ranked.append(
                (
                    -scores[key] * prior * _WHOLE_QUERY ** ((key in quoting) + (key in defining)),
                    path,
                    digest,
                )
            )
    return [Candidate(path, digest) for _, path, digest in heapq.nsmallest(limit, ranked)]
