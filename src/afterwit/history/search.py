"""Searching one project's index, and quoting what is found."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from afterwit.history import amendments, excerpts, ranking
from afterwit.history.database import Database
from afterwit.history.keywords import Keywords, shared_weight
from afterwit.history.passages import Passage
from afterwit.history.paths import IndexPaths
from afterwit.history.ranking import Compare, Match
from afterwit.history.record import Kind, Message, Source, timestamp
from afterwit.screen.withholding import passes
from afterwit.search.model import Model
from afterwit.search.terms import MAX_QUERY, content_words

_CONTENDERS = 3  # An amendment is looked for among so many of the best.


class Hit(NamedTuple):
    source: Source
    excerpt: str
    time: float
    position: int  # Of the message that the excerpt begins in.
    cosine: float
    project: str = ""  # Its name, in a search of all projects.

    def strength(self, query: str) -> float:
        """Return how well it matches. Unlike its rank, that can be compared between projects."""
        words = dict.fromkeys(content_words(query), 1.0)
        return self.cosine + shared_weight(words, self.excerpt) / max(len(words), 1)

    def as_json(self) -> dict[str, object]:
        data: dict[str, object] = {
            "kind": self.source.kind.value,
            "source": self.source.name,
            "date": timestamp(self.time),
            "excerpt": self.excerpt,
        }
        if self.source.kind is Kind.SESSION:
            data["start"] = self.position
        if self.project:
            data["project"] = self.project
        return data


class _Found(NamedTuple):
    match: Match
    source: Source
    passage: Passage | None


class Search:
    """One query. With `screens`, nothing that the gate holds is quoted."""

    def __init__(self, database: Database, repository: str, query: str, *, screens: bool) -> None:
        self._database = database
        self._repository = repository
        self._query = query[:MAX_QUERY].encode(errors="replace").decode()
        self._screens = screens
        self._compare: Compare | None = None

    def add_meaning(self, paths: IndexPaths, model: Model) -> int:
        """Go by meaning too, where there are vectors. Return how many passages have none yet."""
        from afterwit.history import semantic
        from afterwit.search import embedder

        loaded = embedder.load(model)
        space = semantic.space_of(paths, self._database, loaded)
        self._compare = None
        if len(space) and loaded.can_read(self._query):
            self._compare = space.start_comparing(partial(loaded.direction, self._query))
        return space.missing

    def best(self, limit: int) -> list[Hit]:
        keywords = Keywords(self._database, self._repository)
        matches = ranking.best(keywords, self._query, self._compare, limit)
        found = list(islice(self._shown(matches), max(limit, _CONTENDERS)))
        return [self._hit(each) for each in _amendment_first(found)[:limit]]

    def _shown(self, matches: list[Match]) -> Iterator[_Found]:
        for match in matches:
            source = self._database.source(match.source)
            stored = self._database.find(source.name, self._repository)
            if not stored or stored.id != match.source or not stored.is_there:
                continue
            is_a_commit = source.kind is Kind.COMMIT
            if is_a_commit and self._screens:
                (message,) = self._database.record(match.source).messages
                if not passes(message.text):
                    continue
            passage = self._database.passages([match.passage or 0]).get(match.passage or 0)
            yield _Found(match, source, passage)

    def _outcome(self, found: _Found) -> Message | None:
        """Return the start of the reply that ended a passage's turn, if that comes after it."""
        if not (found.match.passage and found.passage):
            return None
        position = found.passage.position + len(found.passage.pieces) - 1
        return self._database.closing_words(found.match.passage, after=position)

    def _hit(self, found: _Found) -> Hit:
        match, source, passage = found
        if passage:
            excerpt = excerpts.of_passage(
                passage, self._outcome(found), self._query, screens=self._screens
            )
        else:
            record = self._database.record(match.source)
            excerpt = excerpts.of_commands(record, self._query, screens=self._screens)
        if not passage:
            return Hit(source, excerpt, source.ended, 0, match.cosine)
        return Hit(source, excerpt, passage.pieces[0].time, passage.position, match.cosine)


def _amendment_first(found: list[_Found]) -> list[_Found]:
    """Put first the latest of the best few that takes up a point of the very best."""
    if not found or not found[0].passage:
        return found
    best = found[0]
    later = [
        each
        for each in found[1:_CONTENDERS]
        if each.passage
        and amendments.may_amend(each.source, best.source)
        and amendments.restates(each.passage.pieces, found[0].passage.pieces)
    ]
    later.sort(key=lambda each: -each.source.ended)
    return [*later, *(each for each in found if each not in later)]
