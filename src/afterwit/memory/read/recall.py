"""Finding the entries that a question or a prompt is about.

The search goes by keywords, and also by meaning if there is a model.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from afterwit.memory.model.entry import Entry
from afterwit.memory.read.keywords import Keywords
from afterwit.memory.read.view import View
from afterwit.search import fusion, terms
from afterwit.search.fusion import Score
from afterwit.search.model import NO_RUNTIME, Model, has_a_runtime
from afterwit.system.errors import BadModel

if TYPE_CHECKING:
    from concurrent.futures import Future

    from afterwit.search.similarity import Similarities

_FIRST_CANDIDATES = 50  # How many the keywords and the vectors each give at first.
_NO_LIMIT = 1 << 40  # More candidates than there can be, and still an integer to SQLite.
# How many missing vectors a search may wait for: about 1 s for a query, and 0.1 s for a prompt.
_NEW_VECTORS_PER_QUERY = 400
_NEW_VECTORS_PER_PROMPT = 40
_MAX_PER_PROMPT = 3
_MAX_RELATED = 3
_MIN_RELATED_COSINE = 0.3
_MIN_RELATED_SHARE_OF_WORDS = 0.25
_SMALL_TALK = frozenset(
    terms.content_words(
        "yes no ok okay sure thanks thank please go ahead continue proceed again "
        "good great looks lgtm"
    )
)


class _Hit(NamedTuple):
    entry: Entry
    score: Score


class _Search:
    """One query against the active entries."""

    def __init__(
        self,
        view: View,
        query: str,
        tags: Sequence[str] = (),
        everywhere: bool = False,
        excluded_id: str = "",
    ) -> None:
        self._view = view
        self._tags = tags
        self._everywhere = everywhere
        # A note that is its own query would dwarf every other score, so it can be left out.
        self._excluded_id = excluded_id
        self.query = query[: terms.MAX_QUERY].encode(errors="replace").decode()
        self.keywords = Keywords(view.index)

    def start_semantic(self, max_new_vectors: int) -> Future[Similarities] | None:
        """Start the search by meaning in a thread. Returns None if it cannot be done."""
        if not terms.match_expression(self.query):
            return None
        model = Model.chosen(self._view.settings)
        if not model:
            return None
        if model.is_from_the_hub and not model.is_installed:
            return None  # This is no problem to report: the user may have wanted no download.
        if not has_a_runtime():
            self._view.problems.append(NO_RUNTIME)
            return None
        from afterwit.memory.read.semantic import SemanticSearch

        files = self._view.searched_files(self._everywhere)
        try:
            semantic = SemanticSearch(self._view, model)
            return semantic.start(self.query, self.keywords, files, max_new_vectors)
        except BadModel as error:
            self._view.problems.append(f"{error} Recall goes by keywords meanwhile.")
            return None

    def best(self, semantic: Future[Similarities] | None, limit: int) -> list[_Hit]:
        """Return up to `limit` active entries, best first.

        The best candidates may be held, or another project's, so this takes more and more of them
        until it has enough or has seen all.
        """
        file_keys = {file.key for file in self._view.searched_files(self._everywhere)}
        depth = max(_FIRST_CANDIDATES, min(2 * limit, _NO_LIMIT))
        while True:
            by_keyword = self.keywords.best(self.query, file_keys, depth)
            has_more = len(by_keyword) >= depth
            by_meaning = {}
            similarities = semantic.result() if semantic else None
            if similarities:
                by_meaning = similarities.of(by_keyword, and_nearest=depth)
                if self._tags and len(similarities) > depth:
                    has_more = True
            by_keyword.pop(self._excluded_id, None)
            by_meaning.pop(self._excluded_id, None)
            hits = self._best_active(fusion.fused(self.query, by_keyword, by_meaning), limit)
            if not has_more or len(hits) == limit:
                return hits
            depth *= 16

    def without_weak(self, hits: Sequence[_Hit]) -> list[_Hit]:
        """Return the hits that come close to the best, or have every word of the query."""
        far_ids = [
            hit.entry.id
            for position, hit in enumerate(hits)
            if not fusion.is_close_to_the_best(hit.score, hits[0].score, position)
        ]
        weak_ids = set(far_ids) - self.keywords.with_every_word(self.query, far_ids)
        return [hit for hit in hits if hit.entry.id not in weak_ids]

    def _best_active(self, scores: dict[str, Score], limit: int) -> list[_Hit]:
        """Look up the ids in order of score, in growing batches, until enough are active."""
        ranked_ids = sorted(scores, key=lambda entry_id: -scores[entry_id].total)
        entries: list[Entry] = []
        start = 0
        batch_size = limit
        while start < len(ranked_ids) and len(entries) < limit:
            ids = ranked_ids[start : start + batch_size]
            entries += self._view.with_ids(ids, self._tags, everywhere=self._everywhere)
            start += batch_size
            batch_size *= 4
        hits = [_Hit(entry, scores[entry.id]) for entry in entries]
        hits.sort(key=lambda hit: -hit.score.total)
        return hits[:limit]


def recall(
    view: View,
    query: str,
    tags: Sequence[str],
    limit: int,
    *,
    everywhere: bool = False,
    keywords_only: bool = False,
    with_weak: bool = True,
) -> list[Entry]:
    """Return the active entries that best match a query, best first."""
    search = _Search(view, query, tags, everywhere)
    semantic = None if keywords_only else search.start_semantic(_NEW_VECTORS_PER_QUERY)
    hits = search.best(semantic, limit)
    if not with_weak:
        hits = search.without_weak(hits)
    return [hit.entry for hit in hits]


def related(view: View, entry: Entry) -> list[Entry]:
    """Return the few entries that a new one may repeat or replace."""
    search = _Search(view, entry.note.content, excluded_id=entry.id)
    hits = search.best(search.start_semantic(_NEW_VECTORS_PER_QUERY), _MAX_RELATED)
    words = set(terms.content_words(entry.note.content))

    def is_related(hit: _Hit) -> bool:
        if hit.score.cosine:
            return hit.score.cosine >= _MIN_RELATED_COSINE
        return _count_shared(words, hit.entry) >= _MIN_RELATED_SHARE_OF_WORDS * len(words)

    return [hit.entry for hit in hits if is_related(hit)]


def relevant(view: View, prompt: str, shown: Collection[str]) -> list[Entry]:
    """Return the few entries that are worth bringing up unasked. Most prompts have none."""
    search = _Search(view, prompt)
    words = set(terms.content_words(search.query)) - _SMALL_TALK
    if not words:
        return []
    hits = search.best(search.start_semantic(_NEW_VECTORS_PER_PROMPT), 4 * _MAX_PER_PROMPT)
    unique_word_bm25 = math.log(search.keywords.note_count + 2)  # Roughly.

    def stands_out(hit: _Hit) -> bool:
        return fusion.is_worth_showing(
            hit.score,
            hits[0].score,
            rare_words=hit.score.bm25 / unique_word_bm25,
            share_of_prompt=_count_shared(words, hit.entry) / len(words),
        )

    entries = [hit.entry for hit in hits if hit.entry.id not in shown and stands_out(hit)]
    return entries[:_MAX_PER_PROMPT]


def _count_shared(words: set[str], entry: Entry) -> int:
    """Return how many of the words the entry has."""
    return len(words.intersection(terms.content_words(entry.note.content)))
