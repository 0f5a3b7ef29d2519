"""Finding the past decisions that a prompt or a file is plainly about. Usually there is none.

It goes by keywords alone, so a hook with no server needs no model for it.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from afterwit.history import amendments
from afterwit.history.database import Database, tips_fact
from afterwit.history.keywords import Keywords, shared_weight
from afterwit.history.passages import Passage
from afterwit.history.record import Kind, Message, Source, day
from afterwit.search.file_names import names_in
from afterwit.search.terms import content_words
from afterwit.system.patterns import deferred

_CANDIDATES = 30
_PROMPT_LENGTH = 1500
_MOST_WORDS = 80
_MOST_PER_FILE = 2
_FEW_FILES = 5
_FEW_EXPLAINED_COMMITS = 2
_MOST_EXPLAINED_FILES = 5000
_LATER_CANDIDATES = 8
_MIN_ROOM = 350
_NEAR_THE_BEST = 0.85
# All sessions of a project share its vocabulary, so the best must stand out from the fourth: those
# between may amend it. It may stand out less if it has two of the prompt's words in a row.
_MOST_FOR_THE_FOURTH = 0.5
_MOST_FOR_THE_FOURTH_GIVEN_A_PHRASE = 0.7
_ADDRESS = deferred(r"\w{1,10}://\S+")


class _Threshold(NamedTuple):
    """What a passage must have in common with a prompt."""

    weight: float  # In words that only one passage has.
    share: float  # Of the weight of all the prompt's words.


# A long prompt has words to spare, and a short one must be met nearly whole.
_THRESHOLDS_FOR_A_PROMPT = (_Threshold(3.0, 0.18), _Threshold(1.8, 0.6))
# That the agent opens the file is the rest of the evidence. A commit is surely about its files.
_THRESHOLDS_FOR_A_FILE = {Kind.COMMIT: _Threshold(2.0, 0.12), Kind.SESSION: _Threshold(2.5, 0.2)}


class Lead(NamedTuple):
    """A passage that may be worth bringing up."""

    source: str  # Its name, since numbers change when the index does.
    position: int = 0  # Of its first message.


class Leads(NamedTuple):
    at_once: Sequence[Lead] = ()
    by_file: Mapping[str, Sequence[Lead]] = {}


class Recollection(NamedTuple):
    """What to quote from one session or commit."""

    source: Source
    messages: Sequence[Message]
    remark: str = ""

    @property
    def lines(self) -> list[str]:
        return [_heading(self.source, self.remark), *(f"  {each.line}" for each in self.messages)]


class _Candidate(NamedTuple):
    source: Source
    passage: Passage
    weight: float


class Relevance:
    """Reads one index for one session, which is never reminded of itself."""

    def __init__(self, database: Database, repository: str, session: str) -> None:
        self._database = database
        self._repository = repository
        self._session = session
        self._keywords = Keywords(database, repository)

    def leads(self, prompt: str) -> Leads:
        """Return what the prompt is about, and what else bears on it if a file is opened."""
        prompt = _ADDRESS.sub("", prompt[:_PROMPT_LENGTH])
        weights = self._keywords.rarities(prompt, _MOST_WORDS)
        total = sum(weights.values())
        if total < min(each.weight for each in _THRESHOLDS_FOR_A_PROMPT):
            return Leads()
        candidates = self._candidates(prompt, weights, _CANDIDATES)

        def clears(candidate: _Candidate, bars: Sequence[_Threshold]) -> bool:
            return any(candidate.weight >= max(bar.weight, bar.share * total) for bar in bars)

        def stands_out(candidate: _Candidate) -> bool:
            fourth = candidates[3].weight if candidates[3:] else 0.0
            if _pairs_of_words(prompt).isdisjoint(_pairs_of_words(candidate.passage.text)):
                return fourth <= _MOST_FOR_THE_FOURTH * candidate.weight
            return fourth <= _MOST_FOR_THE_FOURTH_GIVEN_A_PHRASE * candidate.weight

        at_once = [
            _lead(each)
            for each in candidates
            if clears(each, _THRESHOLDS_FOR_A_PROMPT)
            and each.weight >= _NEAR_THE_BEST * candidates[0].weight
            and stands_out(each)
        ]
        by_file: dict[str, list[Lead]] = {}
        for candidate in candidates:
            if clears(candidate, [_THRESHOLDS_FOR_A_FILE[candidate.source.kind]]):
                for path in _files_of(candidate):
                    by_file.setdefault(path, []).append(_lead(candidate))
        return Leads(at_once, {path: leads[:_MOST_PER_FILE] for path, leads in by_file.items()})

    @property
    def has_commits(self) -> bool:
        return bool(self._database.fact(tips_fact(self._repository)))

    def explained_files(self, only: str = "") -> dict[str, list[Lead]]:
        """Return the files that just a commit or two, about little else, give a reason for."""
        is_wanted = "changes.path = ?4" if only else "?4 = ''"
        rows = self._database.rows(
            f"""SELECT changes.path, group_concat(name) FROM changes
            CROSS JOIN sources ON sources.id = changes.source
            WHERE is_explained AND repository = ?1 AND {is_wanted}
            GROUP BY changes.path HAVING count(*) <= ?2 ORDER BY max(ended) DESC LIMIT ?3""",
            self._repository,
            _FEW_EXPLAINED_COMMITS,
            _MOST_EXPLAINED_FILES,
            only,
        )
        return {f"/{path}": [Lead(name) for name in names.split(",")] for path, names in rows}

    def recollections(
        self, leads: Sequence[Lead], prompt: str, told: Collection[str], room: int
    ) -> list[Recollection]:
        """Return what to quote of these leads in `room` bytes, the latest first."""
        found: dict[str, Recollection] = {}
        for lead in leads:
            if lead.source in told or lead.source in found or room < _MIN_ROOM:
                continue
            for recollection in self._with_amendment(lead, prompt, room):
                if recollection.source.name not in {*told, *found}:
                    found[recollection.source.name] = recollection
                    room -= _size(recollection)
        return sorted(found.values(), key=lambda each: -each.source.ended)

    def _with_amendment(self, lead: Lead, prompt: str, room: int) -> list[Recollection]:
        """Return a lead's recollection, after that of the latest record that takes it up."""
        first = self._recollection(lead, prompt, room)
        if not first:
            return []
        quoted = _ADDRESS.sub("", "\n".join(message.text for message in first.messages))
        weights = self._keywords.rarities(quoted, _MOST_WORDS)
        later = [
            each
            for each in self._candidates(quoted, weights, _LATER_CANDIDATES, but=lead.source)
            if amendments.may_amend(each.source, first.source)
            and amendments.restates(each.passage.pieces, first.messages)
        ]
        for candidate in sorted(later, key=lambda each: -each.source.ended):
            remark = "later, on the same point"
            amendment = self._recollection(_lead(candidate), quoted, room * 2 // 3, remark)
            if amendment:
                earlier = self._recollection(lead, prompt, room - _size(amendment))
                return [amendment, earlier] if earlier else [amendment]
        return [first]

    def _recollection(
        self, lead: Lead, prompt: str, room: int, remark: str = ""
    ) -> Recollection | None:
        from afterwit.history import excerpts  # It loads the gate.

        stored = self._database.find(lead.source, self._repository)
        if not stored or not stored.is_there:
            return None
        record = self._database.record(stored.id)
        at = record.messages[lead.position : lead.position + 2]
        about = "\n".join([prompt[:_PROMPT_LENGTH], *(each.text[:_PROMPT_LENGTH] for each in at)])
        topic = self._keywords.rarities(about, 3 * _MOST_WORDS)
        remark = remark or self._what_followed(record.source)
        room -= len(_heading(record.source, remark).encode()) + 1
        messages = excerpts.of_decision(record, lead.position, topic, room)
        return Recollection(record.source, messages, remark) if messages else None

    def _what_followed(self, source: Source) -> str:
        """Return a remark if a commit's files have been changed since."""
        if source.kind is not Kind.COMMIT:
            return ""
        later = self._database.next_commit(source, self._repository)
        return f"changed since by {later.short_name}" if later else ""

    def _candidates(
        self, text: str, weights: Mapping[str, float], limit: int, but: str = ""
    ) -> list[_Candidate]:
        """Return the passage of each other record that has most of these words, best first."""
        matches = self._keywords.passages(text, limit, but=(self._session, but))
        passages = self._database.passages([match.passage for match in matches])
        best: dict[int, _Candidate] = {}
        for match in matches:
            passage = passages[match.passage]
            offered = (each.text for each in passage.pieces if each.speaker.may_be_offered)
            weight = shared_weight(weights, "\n".join(offered))
            if match.source not in best or weight > best[match.source].weight:
                best[match.source] = _Candidate(
                    self._database.source(match.source), passage, weight
                )
        return sorted(best.values(), key=lambda candidate: -candidate.weight)


def _pairs_of_words(text: str) -> set[tuple[str, str]]:
    return set(pairwise(content_words(text)))


def _lead(candidate: _Candidate) -> Lead:
    return Lead(candidate.source.name, candidate.passage.position)


def _files_of(candidate: _Candidate) -> set[str]:
    """Return the files that a passage names, and those that its record changed, if they are few."""
    changed = candidate.source.files if len(candidate.source.files) <= _FEW_FILES else ()
    return {*names_in(candidate.passage.text), *(f"/{path}" for path in changed)}


def _heading(source: Source, remark: str) -> str:
    labels = "; ".join(filter(None, (day(source.ended), remark)))
    return f"- {source.kind.value.capitalize()} {source.short_name} ({labels})"


def _size(recollection: Recollection) -> int:
    return sum(len(line.encode()) + 1 for line in recollection.lines)
