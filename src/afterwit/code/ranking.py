"""Which files answer a query best.

Each signal gives a file between 0 and 1, and a file's score is their weighted sum.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable
from math import log
from typing import NamedTuple

from afterwit.code import passages
from afterwit.code.locations import Location, locations_in
from afterwit.code.lookup import IndexedFile, Lookup, Scores
from afterwit.code.query import Query, phrase

# Each field is scored by itself. As columns of one table, a long body would drown out a path that
# matches.
_FIELD_WEIGHTS = {"path": 1.0, "definitions": 0.5, "body": 1.0}
_WORD_PAIR_WEIGHT = 0.4
# For a file that quotes the headline, and again for one that defines a name made of its words.
_WHOLE_HEADLINE_FACTOR = 2.0
# BM25 favours short texts, but a longer file has more in it to be looked for.
_LENGTH_EXPONENT = 0.1
# Tests and documents repeat the words of the code that they are about, and most queries are after
# that code.
_UNWANTED_KIND_FACTOR = 0.45
_UNWANTED_KIND_FACTOR_FOR_A_REPORT = 0.25  # Its example reads much like a test.

# A report's headline, its whole text and its best passage weigh 1 each.
_SHORT_QUERY_WEIGHT = 2.0
_LOCATION_WEIGHT = 0.5
_BARE_FRAME_WEIGHT = 3.0  # As much as all the words.
_MESSAGE_WEIGHT = 0.25
_NAME_WEIGHT = 0.1

# Of the files with the words. The rest are too far behind to be looked up.
_MIN_FILES_CONSIDERED = 2000
_MAX_TERMS_CONSIDERED = 1000
_MAX_REPORT_TERMS = 64
_FILES_COMPARED_BY_PASSAGE = 30
_TERMS_IN_A_QUOTATION = 4  # A message has values filled in, so only its pieces are in the source.
_MAX_FILES_SHARING = 20  # A name or a message in more files than this says nothing.


class _Term(NamedTuple):
    phrase: str
    repeats: int  # Grows with the logarithm of how often a report has it.
    rarity: float  # In the project.

    @property
    def weight(self) -> float:
        return self.repeats * self.rarity


class Ranking:
    """The files for one query."""

    def __init__(self, lookup: Lookup, query: Query) -> None:
        self._lookup = lookup
        self._query = query
        self._files: dict[int, IndexedFile] = {}
        self._terms = self._telling_terms() if query.is_report else []
        self.locations = locations_in(query.text, lookup)

    def best_files(self, limit: int) -> dict[int, IndexedFile]:
        """Return the files that match by their ids, best first."""
        scores: defaultdict[int, float] = defaultdict(float)
        is_report = self._query.is_report
        considered = max(limit, _MIN_FILES_CONSIDERED)
        _add(scores, self._by_headline(considered), 1.0 if is_report else _SHORT_QUERY_WEIGHT)
        _add(scores, self._by_location(self.locations), _LOCATION_WEIGHT)
        if self._query.is_bare_traceback:
            frames = {key: each for key, each in self.locations.items() if each.line}
            _add(scores, self._by_location(frames), _BARE_FRAME_WEIGHT)
        _add(scores, self._by_names(), _NAME_WEIGHT)
        if is_report:
            _add(scores, self._by_whole_report(considered), 1.0)
            _add(scores, self._by_messages(), _MESSAGE_WEIGHT)
            _add(scores, self._by_passage(self._best(scores, _FILES_COMPARED_BY_PASSAGE)), 1.0)
        return {file_id: self._files[file_id] for file_id in self._best(scores, limit)}

    def phrase_weights(self) -> dict[str, float]:
        """Return the FTS5 phrases to look for in a file, and how much each counts."""
        weights = dict.fromkeys(self._query.headline.phrases, 1.0)
        heaviest = max((term.weight for term in self._terms), default=1.0)
        for term in self._terms:
            weights[term.phrase] = weights.get(term.phrase, 0.0) + term.weight / heaviest
        return weights

    def _best(self, scores: Scores, limit: int) -> list[int]:
        """Return the ids with the highest scores. Ties go by path."""
        best = list(_highest(scores, limit))
        best.sort(key=lambda file_id: (-scores[file_id], self._files[file_id].path))
        return best[:limit]

    def _by_headline(self, count: int) -> Scores:
        words = self._query.headline
        scores: defaultdict[int, float] = defaultdict(float)
        self._add_fields(scores, words.any_word, 1.0)
        _add(scores, self._lookup.scores("body", words.any_word_pair), _WORD_PAIR_WEIGHT)
        quoting = self._lookup.matching("body", words.verbatim)
        defining = self._lookup.matching("definitions", words.all_words_near)
        for file_id in (*quoting, *defining):
            if file_id in scores:
                scores[file_id] *= _WHOLE_HEADLINE_FACTOR
        scores_by_kind = self._by_kind(_highest(scores, count))
        for file_id in scores_by_kind:
            scores_by_kind[file_id] *= self._files[file_id].length ** _LENGTH_EXPONENT
        return _normalized(scores_by_kind)

    def _by_whole_report(self, count: int) -> Scores:
        scores: defaultdict[int, float] = defaultdict(float)
        for repeats in sorted({term.repeats for term in self._terms}):
            phrases = [term.phrase for term in self._terms if term.repeats == repeats]
            self._add_fields(scores, " OR ".join(phrases), repeats)
        return _normalized(self._by_kind(_highest(scores, count)))

    def _by_passage(self, file_ids: list[int]) -> Scores:
        """Score the words that stand together. A long file has many of them somewhere."""
        bodies = {file_id: self._lookup.terms(file_id).body for file_id in file_ids}
        weights = {term.phrase: term.weight for term in self._terms}
        return _normalized(self._by_kind(passages.best_passage_scores(bodies, weights)))

    def _by_location(self, locations: dict[int, Location]) -> Scores:
        return self._by_kind({key: _strength(each) for key, each in locations.items()})

    def _by_names(self) -> Scores:
        """Score the files that define what the query names. Two names of its own give a file 1."""
        scores: defaultdict[int, float] = defaultdict(float)
        for name in self._query.names():
            _add(scores, self._shared_among(self._lookup.defining(name)), 0.5)
        return _capped(scores)

    def _by_messages(self) -> Scores:
        scores: defaultdict[int, float] = defaultdict(float)
        for terms in self._query.messages():
            best: Scores = {}
            for start in range(len(terms) - _TERMS_IN_A_QUOTATION + 1):
                quotation = phrase(terms[start : start + _TERMS_IN_A_QUOTATION])
                quoting = self._shared_among(self._lookup.matching("body", quotation))
                best |= {key: max(share, best.get(key, 0.0)) for key, share in quoting.items()}
            _add(scores, best, 1.0)
        return _capped(scores)

    def _telling_terms(self) -> list[_Term]:
        """Return the words that a report repeats and that the project seldom has."""
        terms = []
        for word, count in self._query.term_counts().most_common(_MAX_TERMS_CONSIDERED):
            files = self._lookup.count("body", phrase([word]))
            if files:
                rarity = log((self._lookup.file_count + 1) / files)
                terms.append(_Term(phrase([word]), round(1 + log(count)), rarity))
        return heapq.nlargest(_MAX_REPORT_TERMS, terms, key=lambda term: term.weight)

    def _add_fields(self, scores: defaultdict[int, float], expression: str, weight: float) -> None:
        for field, field_weight in _FIELD_WEIGHTS.items():
            _add(scores, self._lookup.scores(field, expression), weight * field_weight)

    def _shared_among(self, file_ids: set[int]) -> Scores:
        """Divide a score of 1 among those of these files that are of a wanted kind."""
        if len(file_ids) > _MAX_FILES_SHARING:
            return {}
        self._load(file_ids)
        wanted = [key for key in file_ids if self._files[key].kind in self._query.wanted_kinds]
        return {file_id: 1 / len(wanted) for file_id in wanted}

    def _by_kind(self, scores: Scores) -> Scores:
        """Return the scores, with those of the files of an unwanted kind lowered."""
        self._load(scores)
        is_report = self._query.is_report
        factor = _UNWANTED_KIND_FACTOR_FOR_A_REPORT if is_report else _UNWANTED_KIND_FACTOR
        lowered = dict(scores)
        for file_id in scores:
            if self._files[file_id].kind not in self._query.wanted_kinds:
                lowered[file_id] *= factor
        return lowered

    def _load(self, file_ids: Iterable[int]) -> None:
        self._files |= self._lookup.files(key for key in file_ids if key not in self._files)


def _strength(location: Location) -> float:
    """Return 1 for a file that is named, or is the innermost frame, and less for outer frames."""
    return location.share / (1 + (location.depth or 0))


def _add(total: defaultdict[int, float], scores: Scores, weight: float) -> None:
    for file_id, score in scores.items():
        total[file_id] += weight * score


def _highest(scores: Scores, count: int) -> Scores:
    """Return that many of the highest scores, and any that tie with the last."""
    lowest = min(sorted(scores.values())[-count:], default=0.0)
    return {file_id: score for file_id, score in scores.items() if score >= lowest}


def _normalized(scores: Scores) -> Scores:
    highest = max(scores.values(), default=0.0) or 1.0
    return {file_id: score / highest for file_id, score in scores.items()}


def _capped(scores: Scores) -> Scores:
    return {file_id: min(score, 1.0) for file_id, score in scores.items()}
