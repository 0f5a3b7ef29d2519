"""Finding the entries that a question or a prompt is about: by keywords, and by meaning if there is a model."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from afterwit.memory.model.entry import Entry
from afterwit.memory.read.keywords import Keywords
from afterwit.memory.read.view import View
from afterwit.search import fusion, terms
from afterwit.search.fusion import Score
from afterwit.search.model import Model
from afterwit.system.errors import BadModel

if TYPE_CHECKING:
    from concurrent.futures import Future

    from afterwit.search.similarity import Similarities

_DEPTH = 50  # Candidates of each kind, at first.
_MADE_FOR_A_QUERY, _MADE_FOR_A_PROMPT = (
    400,
    40,
)  # The vectors that a search may wait for: about 1 s, and 0.1 s.
_UNASKED = 3  # Entries for one prompt.
_RELATED = 3
_RELATED_COSINE = 0.3
_SMALL_TALK = frozenset(
    terms.content_words(
        "yes no ok okay sure thanks thank please go ahead continue proceed again good great looks lgtm"
    )
)


class _Search:
    def __init__(
        self,
        view: View,
        query: str,
        tags: Sequence[str] = (),
        everywhere: bool = False,
        leaving_out: str = "",
    ) -> None:
        self.view, self.tags, self.everywhere = view, tags, everywhere
        self._left_out = leaving_out  # A note that is its own query would dwarf every other score.
        self.query = query[: terms.MAX_QUERY].encode(errors="replace").decode()
        self.keywords = Keywords(view.index)

    def nearness(self, at_most_new: int) -> Future[Similarities] | None:
        if not (terms.match_expression(self.query) and (model := Model.chosen(self.view.settings))):
            return None
        if (
            model.is_from_the_hub and not model.is_installed
        ):  # The user may have wanted no download.
            return None
        from afterwit.memory.read.semantic import Meaning

        try:
            return Meaning(self.view, model).nearness(
                self.query, self.view.among(self.everywhere), at_most_new
            )
        except BadModel as error:
            self.view.problems.append(f"{error} Recall goes by keywords meanwhile.")
            return None

    def best(self, coming: Future[Similarities] | None, limit: int) -> list[tuple[Entry, Score]]:
        """The best may be held, or another project's, so this goes deeper until it has enough or has seen all."""
        files = {file.key for file in self.view.among(self.everywhere)}
        depth = max(_DEPTH, min(2 * limit, 1 << 40))
        while True:
            matches = self.keywords.best(self.query, files, depth)
            nearness = coming.result() if coming else None
            near = nearness.of(matches, and_nearest=depth) if nearness else {}
            is_exhausted = len(matches) < depth and (
                not self.tags or not nearness or len(nearness) <= depth
            )
            matches.pop(self._left_out, None)
            near.pop(self._left_out, None)
            found = self._active(fusion.fused(self.query, matches, near), limit)
            if is_exhausted or len(found) == limit:
                return found
            depth *= 16

    def _active(self, scores: dict[str, Score], limit: int) -> list[tuple[Entry, Score]]:
        ranked, found = sorted(scores, key=lambda entry_id: -scores[entry_id].total), list[Entry]()
        start, size = 0, limit
        while start < len(ranked) and len(found) < limit:
            found += self.view.with_ids(
                ranked[start : start + size], self.tags, everywhere=self.everywhere
            )
            start, size = start + size, size * 4
        return sorted(
            ((entry, scores[entry.id]) for entry in found), key=lambda hit: -hit[1].total
        )[:limit]


def recall(
    view: View,
    query: str,
    tags: Sequence[str],
    limit: int,
    *,
    everywhere: bool = False,
    keywords_only: bool = False,
) -> list[Entry]:
    search = _Search(view, query, tags, everywhere)
    return [
        entry
        for entry, _ in search.best(
            None if keywords_only else search.nearness(_MADE_FOR_A_QUERY), limit
        )
    ]


def related(view: View, entry: Entry) -> list[Entry]:
    """The few entries that a new one may repeat or replace."""
    search = _Search(view, entry.note.content, leaving_out=entry.id)
    hits = search.best(search.nearness(_MADE_FOR_A_QUERY), _RELATED)
    words = set(terms.content_words(entry.note.content))

    def is_near(other: Entry, score: Score) -> bool:
        shared = words.intersection(terms.content_words(other.note.content))
        return score.cosine >= _RELATED_COSINE if score.cosine else 4 * len(shared) >= len(words)

    return [other for other, score in hits if is_near(other, score)]


def relevant(view: View, prompt: str, shown: Collection[str]) -> list[Entry]:
    """The few entries that are worth bringing up unasked. For most prompts there is none."""
    search = _Search(view, prompt)
    if not (words := set(terms.content_words(search.query)) - _SMALL_TALK):
        return []
    hits = search.best(search.nearness(_MADE_FOR_A_PROMPT), 4 * _UNASKED)
    of_a_unique_word = math.log(search.keywords.count + 2)  # About its BM25.

    def stands_out(entry: Entry, score: Score) -> bool:
        share = len(words.intersection(terms.content_words(entry.note.content))) / len(words)
        return fusion.is_worth_showing(
            score, hits[0][1], rare_words=score.bm25 / of_a_unique_word, share_of_prompt=share
        )

    return [entry for entry, score in hits if entry.id not in shown and stands_out(entry, score)][
        :_UNASKED
    ]
