"""Turning a model's answer into operations. The model judges meaning; here, code checks what code can know."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

from afterwit.dream import evidence, precedence, values
from afterwit.dream.answer import Fields, Refused
from afterwit.dream.evidence import Quote
from afterwit.dream.journal import DreamCommit
from afterwit.dream.plan import (
    ADD,
    FLAG,
    MERGE,
    OUTDATE,
    REMOVE,
    DriveEntries,
    Operation,
    Refusal,
    setting_of,
)
from afterwit.dream.task import Task
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Entry, Location, Status
from afterwit.memory.model.origin import Origin, Source, Tracer
from afterwit.memory.policy import Way
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.contradiction import contradicts
from afterwit.notes.dates import day_of
from afterwit.notes.note import Note
from afterwit.provenance.claim import Claim
from afterwit.screen.gate import screen
from afterwit.screen.masking import mask
from afterwit.search.terms import content_words
from afterwit.system.errors import AfterwitError

_MOST_TO_ONE = 8  # Entries that may give way to one.
_MOST_SOURCES = 5
_LONGEST_REASON = 200


class Checker:
    """For one answer. `trace` looks for a text among what the agent that answers has read from outside."""

    def __init__(self, snapshot: Snapshot, own: DriveEntries, task: Task, trace: Tracer) -> None:
        self._snapshot = snapshot
        self._own = own
        self._task = task
        self._trace = trace
        self._shown = set(task.notes)
        self._lines = defaultdict(list)
        for entry in own.lines:
            if entry.id in self._shown:
                self._lines[entry.id].append(entry)
        self._taken: set[str] = set()  # By an earlier operation of this answer.
        self._merged: set[str] = set()  # What these say still stands.
        self._relied_on: set[str] = set()
        self._written: set[str] = set()

    def check(
        self, asked: Sequence[object], today: Sequence[DreamCommit]
    ) -> tuple[list[Operation], list[Refusal]]:
        checks = {
            MERGE: self._merge,
            OUTDATE: self._outdate,
            REMOVE: self._remove,
            ADD: self._add,
            FLAG: self._flag,
        }
        operations = []
        refusals = []
        for position, given in enumerate(asked):
            try:
                fields = Fields(given)
                kind = fields.text("op").lower()
                if kind not in checks:
                    raise Refused(f"`op` must be one of: {', '.join(checks)}")
                operation = checks[kind](fields)._replace(position=position)
            except (Refused, AfterwitError) as error:
                refusals.append(Refusal(position, mask(str(error))))
            else:
                self._taken.update(entry.id for entry in operation.taken)
                self._merged.update(entry.id for entry in operation.taken if kind == MERGE)
                operations.append(operation)
        excess = _past_the_caps(operations, len(self._snapshot.active()), today)
        refusals += (Refusal(position, reason) for position, reason in excess.items())
        return [each for each in operations if each.position not in excess], sorted(refusals)

    def _merge(self, fields: Fields) -> Operation:
        ids = fields.ids("ids")
        if not 2 <= len(ids) <= _MOST_TO_ONE:
            raise Refused(f"a merge takes from 2 to {_MOST_TO_ONE} `ids`")
        entries = sorted(
            (line for each in ids for line in self._changeable(each)),
            key=lambda entry: entry.note.added,
        )
        if len(set(map(setting_of, entries))) > 1:
            raise Refused("its notes differ in their project, profile or heading")
        texts = [entry.note.content for entry in entries]
        new = self._screened(fields.text("text"), entries[0].location, entries[0].note.profile)
        text = new.note.content
        if any(contradicts(*pair) for pair in combinations([*texts, text], 2)):
            raise Refused("its notes, or they and its text, contradict each other; use `outdate`")
        if invented := values.missing(text, "\n".join(texts)):
            raise Refused(f"it has a value that its notes lack: {invented[0][:80]}")
        if dropped := values.missing("\n".join(texts), text):
            raise Refused(f"it drops a value: {dropped[0][:80]}")
        kept = next((entry for entry in entries if entry.id == new.id), None)
        for entry in entries:
            if entry is not kept:
                precedence.require_yields_to_entry(entry, kept, self._snapshot)
        if (
            kept and not kept.note.is_an_agents
        ):  # A person's line gains no source or tag of an agent's.
            self._relied_on.add(kept.id)
            return Operation(
                OUTDATE,
                [each for each in entries if each.id != kept.id],
                "it repeats yours",
                successor=kept,
            )
        if kept:
            return Operation(
                MERGE, sorted(entries, key=lambda entry: entry is not kept), "they say the same"
            )
        if not Claim(text).is_about(" ".join(texts)) or self._repeats_outside_text(text):
            raise Refused("its text does not come from its notes")
        self._require_new(new)
        return Operation(MERGE, entries, "they say the same", text)

    def _outdate(self, fields: Fields) -> Operation:
        lines = self._changeable(fields.text("id").lower())
        successor = self._current(fields.text("by").lower())
        if successor.id == lines[0].id or successor.id in self._taken - self._merged:
            raise Refused("the note in `by` is the same one, or another operation has changed it")
        if not _reaches(successor, lines[0]):
            raise Refused(
                "the note also holds in projects or on machines that the one in `by` does not reach"
            )
        is_related = self._is_related(successor, lines[0])
        precedence.require_yields_to_entry(
            lines[0], successor if is_related else None, self._snapshot
        )
        self._relied_on.add(successor.id)
        return Operation(
            OUTDATE,
            lines,
            "another entry holds now",
            successor=successor,
            is_a_removal=not is_related,
        )

    def _remove(self, fields: Fields) -> Operation:
        return Operation(REMOVE, self._removable(fields), _reason(fields), is_a_removal=True)

    def _flag(self, fields: Fields) -> Operation:
        reason = _reason(fields)
        lines = self._removable(fields)
        held = [
            line._replace(status=Status.QUARANTINED, reasons=(f"dream:{reason}",)) for line in lines
        ]
        return Operation(FLAG, held, reason)

    def _add(self, fields: Fields) -> Operation:
        quotes = evidence.checked(self._task, fields.items("evidence"))
        lesson = self._screened(
            fields.text("text"), self._place(fields), self._snapshot.settings.profile
        )
        text = lesson.note.content
        named = [self._current(each) for each in fields.ids("replaces")]
        evidence.require_support(text, quotes, "\n".join(entry.note.content for entry in named))
        # A note that the lesson cannot take the place of stays beside it. That is no reason to lose the lesson.
        in_reach = (
            entry
            for entry in named
            if _reaches(lesson, entry) and not entry.location.in_project_notes
        )
        replaced = [line for entry in in_reach for line in self._changeable(entry.id)]
        if len(replaced) > _MOST_TO_ONE or self._relied_on.intersection(
            entry.id for entry in replaced
        ):
            raise Refused("it replaces too many notes, or one that another operation relies on")
        return self._lesson(lesson, quotes, replaced)

    def _lesson(
        self, lesson: Entry, quotes: Sequence[Quote], replaced: Sequence[Entry]
    ) -> Operation:
        """Return the operation that adds a lesson, active or proposed as the policy decides."""
        source = self._source(lesson, quotes, replaced)
        latest = evidence.latest_about(lesson.note.content, quotes)
        for entry in replaced:
            precedence.require_yields_to_words(entry, latest.time if source is Source.USER else 0.0)
        unrelated = [each for each in replaced if not self._is_related(lesson, each, latest.typed)]
        doubtful = unrelated if latest.is_dated else replaced
        self._require_new(lesson)
        lesson = self._snapshot.decided(
            lesson,
            Way.DREAM,
            Origin(source=source),
            replaces_the_users=any(not entry.note.is_an_agents for entry in doubtful),
        )
        said = latest.time if lesson.is_active else 0.0
        lesson = lesson._replace(note=_with_sources(lesson.note, quotes, replaced, said))
        if lesson.is_held:
            reason = "a lesson that your words alone do not settle"
            return Operation(ADD, [lesson, *replaced[:1]], reason)
        settled = self._taken | {entry.id for entry in replaced}
        entries = [self._snapshot.with_conflicts(lesson, ignoring=settled), *replaced]
        return Operation(ADD, entries, "a lesson from your words", is_a_removal=bool(unrelated))

    def _source(self, lesson: Entry, quotes: Sequence[Quote], replaced: Sequence[Entry]) -> Source:
        """Return whose words bear a lesson out."""
        if self._repeats_outside_text(lesson.note.content):
            return Source.REPEATS_OUTSIDE
        # A value may also come from a replaced note, unless that would carry it out of its project.
        workspace = lesson.location.scope.workspace
        neighbours = (entry for entry in replaced if entry.location.scope.workspace == workspace)
        kept = "\n".join(entry.note.content for entry in neighbours)
        is_the_users = evidence.is_the_users(lesson.note.content, quotes, kept, self._task)
        return Source.USER if is_the_users else Source.AGENT

    def _is_related(self, new: Entry, old: Entry, context: str = "") -> bool:
        shared = set(content_words(f"{new.note.content} {context}")).intersection(
            content_words(old.note.content)
        )
        return bool(shared) or old.id in (entry.id for entry in self._snapshot.related(new))

    def _place(self, fields: Fields) -> Location:
        scope = fields.text("scope", "project").lower()
        if scope not in ("project", "global"):
            raise Refused("`scope` must be project or global")
        if scope == "project" and not self._snapshot.project:
            raise Refused(
                "these sessions ran in no project, so only a global lesson can come of them"
            )
        return self._snapshot.location_for(Draft("", is_global=scope == "global", to="drive"))

    def _current(self, entry_id: str) -> Entry:
        if entry_id not in self._shown:
            raise Refused("it names a note that is not in this task")
        found = self._snapshot.with_ids([entry_id])
        if not found:
            raise Refused(f"the note {entry_id} has changed since the task was made")
        return found[0]

    def _changeable(self, entry_id: str) -> list[Entry]:
        """Every line of a note that this operation may take."""
        self._current(entry_id)
        if entry_id in self._taken:
            raise Refused(f"another operation has changed the note {entry_id}")
        if entry_id in self._own.fixed or not self._lines[entry_id]:
            raise Refused(f"the note {entry_id} is one that dreams leave alone")
        return self._lines[entry_id]

    def _removable(self, fields: Fields) -> list[Entry]:
        lines = self._changeable(fields.text("id").lower())
        if lines[0].id in self._relied_on:
            raise Refused("another operation relies on that note")
        for line in lines:
            precedence.require_yields_to_entry(line, None, self._snapshot)
        return lines

    def _screened(self, text: str, location: Location, profile: str) -> Entry:
        entry = Draft(text).screened(location, "dream", profile)
        if entry.reasons:
            raise Refused(f"its text does not pass the gate ({', '.join(entry.reasons)})")
        if Note.parse(entry.note.content).metadata:
            raise Refused("its text ends in metadata, which is afterwit's to write")
        return entry

    def _repeats_outside_text(self, text: str) -> bool:
        return self._trace(text).source is Source.REPEATS_OUTSIDE

    def _require_new(self, entry: Entry) -> None:
        """Reserve a text that the memory neither has, holds, nor once had."""
        gist = entry.note.gist
        if gist in self._written or gist in self._known_gists:
            raise Refused("the memory has that text already, or it was once rejected or removed")
        self._written.add(gist)

    @cached_property
    def _known_gists(self) -> set[str]:
        snapshot = self._snapshot
        held = [
            entry
            for entry in snapshot.held()
            if entry.status is Status.QUARANTINED or snapshot.is_in_reach(entry)
        ]
        return {entry.note.gist for entry in (*snapshot.active(), *held, *snapshot.retracted())}


def _reason(fields: Fields) -> str:
    """It goes into a report that agents read."""
    reason = fields.text("reason", "the model gave no reason")[:_LONGEST_REASON]
    return (
        reason if reason.isprintable() and screen(reason).ok else "(the model's reason is withheld)"
    )


def _reaches(successor: Entry, old: Entry) -> bool:
    """Whether every session that was told the old entry will be told its successor."""
    covers_its_projects = not successor.location.scope.workspace or bool(
        old.location.scope.workspace
    )
    return covers_its_projects and successor.note.profile in ("", old.note.profile)


def _with_sources(
    note: Note, quotes: Sequence[Quote], replaced: Sequence[Entry], said: float
) -> Note:
    claim = Claim(note.content)
    nearest_first = sorted(
        (quote.message for quote in quotes), key=lambda message: -claim.words_in(message.text)
    )
    rows = dict.fromkeys(f"session:{message.session}#{message.row}" for message in nearest_first)
    first, *others = [row for row in rows if screen(row).ok][:_MOST_SOURCES] or [""]
    return note.with_fields(
        source=first,
        also=" | ".join(others),
        said=day_of(said) if said else "",
        supersedes=replaced[0].id if replaced else "",
    )


def _past_the_caps(
    operations: Sequence[Operation], notes: int, today: Sequence[DreamCommit]
) -> dict[int, str]:
    """The positions of the operations to refuse. A model that asks for too much is not believed on any of it."""
    excess: dict[int, str] = {}

    def cap(group: Sequence[Operation], count: int, most: int, what: str) -> None:
        reason = f"the answer asks for {count} {what}, and at most {max(most, 0)} are allowed"
        excess.update((each.position or 0, reason) for each in group if count > most)

    in_a_day = max(2, notes // 10)
    removals = [each for each in operations if each.is_a_removal]
    cap(removals, len(removals), in_a_day - sum(each.removed for each in today), "removals today")
    flags = [each for each in operations if each.kind == FLAG]
    cap(flags, len(flags), in_a_day - sum(len(each.flagged) for each in today), "flags today")
    by_successor = Counter(each.successor.id for each in operations if each.successor)
    for successor, count in by_successor.items():
        outdated = [
            each for each in operations if each.successor and each.successor.id == successor
        ]
        cap(outdated, count, _MOST_TO_ONE, "notes to give way to one")
    replacing = [each for each in operations if each.kind in (MERGE, OUTDATE, ADD) and each.taken]
    lost = sum(len(each.taken) - (each.kind == MERGE) for each in replacing)
    cap(replacing, lost, max(4, notes // 2), "notes to give way to others")
    return excess
