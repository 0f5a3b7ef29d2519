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

# Each field is scored by itself. As columns of one table, a long body would drown out a path that
# matches.
_FIELD_WEIGHTS = {"path": 1.0, "definitions": 0.5, "body": 1.0}
_WORD_PAIR_WEIGHT = 0.3
# Tests and documents repeat the words of the code that they are about, and most queries are after
# that code.
_UNWANTED_KIND_FACTOR = 0.4
# For a file that quotes the query, and again for one that defines a name made of its words.
_WHOLE_QUERY_FACTOR = 2.0
# BM25 favours short texts, but a longer file has more in it to be looked for.
_LENGTH_EXPONENT = 0.1
_ASKS_FOR_KIND = {
    Kind.TEST: re.compile(r"(?i)(?<![a-z])(?:tests?|specs?|fixtures?)(?![a-z])"),
    Kind.DOCUMENT: re.compile(
        r"(?i)\b(?:docs?|documentation|readme|guide|manual|tutorial|changelog)\b"
    ),
}
_MAX_PHRASE_WORDS = 32


class Query(NamedTuple):
    """A query as FTS5 expressions, each empty if it does not apply.

    Every term is quoted, so nothing that the user typed is syntax.
    """

    any_word: str
    any_word_pair: str  # Any two words that follow each other.
    verbatim: str
    all_words_near: str  # All the words close to each other, in any order.
    wanted_kinds: frozenset[str]  # Values of `Kind`.

    @classmethod
    def parse(cls, text: str) -> Query:
        words = index_terms(text).split()[:_MAX_PHRASE_WORDS]
        return cls(
            any_word=match_expression(text),
            any_word_pair=_any_pair_expression(words),
            verbatim=_phrase_expression(words),
            all_words_near=_near_expression(words),
            wanted_kinds=_wanted_kinds(text),
        )


class Candidate(NamedTuple):
    """A file that matches, with the digest of its contents when it was indexed."""

    path: bytes
    digest: bytes


def best_files(database: sqlite3.Connection, query: Query, limit: int) -> list[Candidate]:
    """Return the files that match the query, best first."""
    scores = _word_scores(database, query)
    quoting = _bm25_scores(database, "body", query.verbatim)
    defining = _bm25_scores(database, "definitions", query.all_words_near)
    rows = database.execute(
        "SELECT id, kind, length, path, digest FROM afterwit_files WHERE digest IS NOT NULL"
    )
    ranked = []
    for file_id, kind, length, path, digest in rows:
        if file_id not in scores:
            continue
        factor = length**_LENGTH_EXPONENT
        if kind not in query.wanted_kinds:
            factor *= _UNWANTED_KIND_FACTOR
        if file_id in quoting:
            factor *= _WHOLE_QUERY_FACTOR
        if file_id in defining:
            factor *= _WHOLE_QUERY_FACTOR
        ranked.append((-scores[file_id] * factor, path, digest))  # Ties go by path.
    return [Candidate(path, digest) for _, path, digest in heapq.nsmallest(limit, ranked)]


def _word_scores(database: sqlite3.Connection, query: Query) -> dict[int, float]:
    """Return the weighted sum of each file's scores for single words and for pairs, by its id."""
    searches = [(field, query.any_word, weight) for field, weight in _FIELD_WEIGHTS.items()]
    searches.append(("body", query.any_word_pair, _WORD_PAIR_WEIGHT))
    scores: defaultdict[int, float] = defaultdict(float)
    for field, expression, weight in searches:
        for file_id, score in _bm25_scores(database, field, expression).items():
            scores[file_id] += weight * score
    return scores


def _bm25_scores(database: sqlite3.Connection, field: str, expression: str) -> dict[int, float]:
    """Return the score of each file that matches in this field, by its id. Higher is better."""
    if not expression:
        return {}
    table = f"afterwit_{field}"
    select = f"SELECT rowid, -bm25({table}) FROM {table} WHERE {table} MATCH ?"
    return dict(database.execute(select, [expression]))


def _any_pair_expression(words: list[str]) -> str:
    pairs = (
        f'"{first} {second}"'
        for first, second in pairwise(words)
        if content_words(first) and content_words(second)
    )
    return " OR ".join(dict.fromkeys(pairs))


def _phrase_expression(words: list[str]) -> str:
    if len(words) < 2:
        return ""
    phrase = " ".join(words)
    return f'"{phrase}"'


def _near_expression(words: list[str]) -> str:
    quoted = [f'"{word}"' for word in dict.fromkeys(words) if content_words(word)]
    if len(quoted) < 2:
        return ""
    return f"NEAR({' '.join(quoted)}, {len(quoted)})"


def _wanted_kinds(text: str) -> frozenset[str]:
    asked_for = [kind.value for kind, pattern in _ASKS_FOR_KIND.items() if pattern.search(text)]
    return frozenset([Kind.SOURCE.value, *asked_for])
