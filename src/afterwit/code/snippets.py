"""Choosing the lines of a file that answer a query."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from math import log

from afterwit.code import fields, kinds
from afterwit.code.open_file import SNIPPET_LINES, OpenFile
from afterwit.code.passages import rows_by_phrase

_DEFINITION_FACTOR = 1.5  # For a first line that defines something.
_IN_THE_PATH_FACTOR = 0.25  # Such a word is about the whole file, and not a place in it.
_LATER_LINE_FACTOR = 0.25  # For a word that is further down the snippet.

# For each line that matches, by its number from 0: the query's phrases in it, with their weights.
_Matches = dict[int, dict[str, float]]


def best_line(file: OpenFile, weights: Mapping[str, float]) -> int:
    """Return where the lines that match best begin, or 0 if only the file's path matched."""
    in_the_path = rows_by_phrase([fields.terms(file.path)], weights)
    lowered = {each: weights[each] * _IN_THE_PATH_FACTOR for each in weights if in_the_path[each]}
    matches = _matches_by_line(file.lines, {**weights, **lowered})
    defining = _defining_lines(file, matches)
    scores = {start: _score(matches, start, start in defining) for start in sorted(matches)}
    return max(scores, key=scores.__getitem__, default=0)


def _defining_lines(file: OpenFile, matches: _Matches) -> set[int]:
    if file.outline:
        return {definition.line for definition in file.outline.definitions}
    if kinds.is_prose(file.path):
        return {number for number in matches if fields.headings(file.lines[number])}
    return set()


def _score(matches: _Matches, start: int, is_definition: bool) -> float:
    """Return how well the snippet that begins at this line answers the query."""
    first_line_terms = matches[start]
    score = sum(first_line_terms.values())
    if is_definition:
        score *= _DEFINITION_FACTOR
    later_terms: dict[str, float] = {}
    for number in range(start + 1, start + SNIPPET_LINES):
        later_terms.update(matches.get(number, {}))
    new_weights = (weight for term, weight in later_terms.items() if term not in first_line_terms)
    return score + _LATER_LINE_FACTOR * sum(new_weights)


def _matches_by_line(lines: list[str], weights: Mapping[str, float]) -> _Matches:
    """Find the query's phrases in these lines. One that is rare in the file weighs more."""
    matches: _Matches = defaultdict(dict)
    for phrase, numbers in rows_by_phrase(map(fields.terms, lines), weights).items():
        for number in numbers:
            matches[number][phrase] = weights[phrase] * log(1 + len(lines) / len(numbers))
    return matches
