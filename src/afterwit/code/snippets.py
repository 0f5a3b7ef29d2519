"""The lines of a file that answer a query, taken from the file itself."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from contextlib import closing
from math import log
from typing import NamedTuple

from afterwit.code import fields, redaction
from afterwit.code.ranking import Query
from afterwit.screen.masking import mask
from afterwit.search.terms import TOKENIZER

_SNIPPET_LINES = 5
_MAX_LINE_LENGTH = 200
_DEFINITION_FACTOR = 1.5  # For a first line that defines something.
_LATER_LINE_FACTOR = 0.25  # For a word that is further down the snippet.

# For each line that matches, by its number from 0: the query's terms in it, with their weights.
_Matches = dict[int, dict[str, float]]


class Passage(NamedTuple):
    line: int  # The number of its first line, from 1.
    text: str  # Masked.


def best_passage(path: str, text: str, query: Query) -> Passage:
    """Return the lines that match best, or the top of the file if only its path matched."""
    lines = redaction.mask_multiline_secrets(text).split("\n")
    matches = _matches_by_line(lines, query)
    first = max(sorted(matches), key=lambda start: _score(path, lines, matches, start), default=0)
    masked_lines = [mask(line).rstrip() for line in lines[first : first + _SNIPPET_LINES]]
    snippet = "\n".join(_shorten(line, query) for line in masked_lines)
    return Passage(first + 1, snippet.rstrip())


def _score(path: str, lines: list[str], matches: _Matches, start: int) -> float:
    """Return how well the snippet that begins at this line answers the query."""
    first_line_terms = matches[start]
    score = sum(first_line_terms.values())
    if fields.definitions(path, lines[start]):
        score *= _DEFINITION_FACTOR
    later_terms: dict[str, float] = {}
    for number in range(start + 1, start + _SNIPPET_LINES):
        later_terms.update(matches.get(number, {}))
    new_weights = (weight for term, weight in later_terms.items() if term not in first_line_terms)
    return score + _LATER_LINE_FACTOR * sum(new_weights)


def _matches_by_line(lines: list[str], query: Query) -> _Matches:
    """Find the query's terms in these lines. A term that is rare in the file weighs more.

    SQLite does the matching, so that words are stemmed as they are in the index.
    """
    terms = [term for term in (*query.any_word.split(" OR "), query.verbatim) if term]
    matches: _Matches = defaultdict(dict)
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(
            f"CREATE VIRTUAL TABLE lines USING fts5(terms, content='', tokenize='{TOKENIZER}')"
        )
        scratch.executemany(
            "INSERT INTO lines (rowid, terms) VALUES (?, ?)", enumerate(map(fields.terms, lines))
        )
        for term in terms:
            rows = scratch.execute("SELECT rowid FROM lines WHERE lines MATCH ?", [term]).fetchall()
            for (number,) in rows:
                matches[number][term] = log(1 + len(lines) / len(rows))
    return matches


def _shorten(masked_line: str, query: Query) -> str:
    """Cut a long line around its first match. Mask it first: half a secret is not recognised."""
    if len(masked_line) <= _MAX_LINE_LENGTH:
        return masked_line
    lowered = masked_line.lower()
    positions = [lowered.find(term.strip('"')) for term in query.any_word.split(" OR ")]
    first_match = min((position for position in positions if position >= 0), default=0)
    start = max(0, first_match - _MAX_LINE_LENGTH // 4)
    end = start + _MAX_LINE_LENGTH
    shown = masked_line[start:end]
    if start > 0:
        shown = "…" + shown
    if end < len(masked_line):
        shown += "…"
    return shown
