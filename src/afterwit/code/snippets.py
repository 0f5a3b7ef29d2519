"""The lines of a file that answer a query, taken from the file itself."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from contextlib import closing
from math import log

from afterwit.code import fields, redaction
from afterwit.code.ranking import Query
from afterwit.screen.masking import mask
from afterwit.search.terms import TOKENIZER

_LINES, _WIDTH = 5, 200
_DEFINING = 1.5
_FOLLOWING = 0.25  # What a word counts for that is further down the snippet.


def best_passage(path: str, text: str, query: Query) -> tuple[int, str]:
    """A line's number, and the masked text from there on. The top of the file, if only its path matched."""
    lines = redaction.without_wrapped_secrets(text).split("\n")
    found = _terms_by_line(lines, query)

    def worth(at: int) -> float:
        below = {
            term: weight
            for near in range(at + 1, at + _LINES)
            for term, weight in found.get(near, {}).items()
        }
        own = sum(found[at].values()) * (_DEFINING if fields.definitions(path, lines[at]) else 1)
        return own + _FOLLOWING * sum(
            weight for term, weight in below.items() if term not in found[at]
        )

    first = max(sorted(found), key=worth, default=0)
    shown = (_shortened(mask(line).rstrip(), query) for line in lines[first : first + _LINES])
    return first + 1, "\n".join(shown).rstrip()


def _terms_by_line(lines: list[str], query: Query) -> dict[int, dict[str, float]]:
    """Asked of SQLite, so that words are stemmed as in the index. A term that is rare in the file weighs more."""
    found: defaultdict[int, dict[str, float]] = defaultdict(dict)
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(
            f"CREATE VIRTUAL TABLE lines USING fts5(terms, content='', tokenize='{TOKENIZER}')"
        )
        scratch.executemany(
            "INSERT INTO lines (rowid, terms) VALUES (?, ?)", enumerate(map(fields.terms, lines))
        )
        for term in filter(None, (*query.any_word.split(" OR "), query.verbatim)):
            places = scratch.execute(
                "SELECT rowid FROM lines WHERE lines MATCH ?", [term]
            ).fetchall()
            for (at,) in places:
                found[at][term] = log(1 + len(lines) / len(places))
    return found


def _shortened(line: str, query: Query) -> str:
    """Cut after masking, since half a secret is no longer known for one."""
    if len(line) <= _WIDTH:
        return line
    places = (line.lower().find(term.strip('"')) for term in query.any_word.split(" OR "))
    start = max(0, min((at for at in places if at >= 0), default=0) - _WIDTH // 4)
    return "…" * (start > 0) + line[start : start + _WIDTH] + "…" * (start + _WIDTH < len(line))
