"""Turning a model's answer into operations.

The model judges meaning. Here, code checks what code can know.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from afterwit.dream import caps, evidence, precedence, values
from afterwit.dream.answer import Fields, Refused
from afterwit.dream.caps import MAX_REPLACED_BY_ONE
from afterwit.dream.evidence import Quote
from afterwit.dream.findings import Disagreement
from afterwit.dream.journal import DreamCommit
from afterwit.dream.plan import (
    ADD,
    DISAGREE,
    FLAG,
    MERGE,
    OUTDATE,
    REMOVE,
    DriveEntries,
    Operation,
    Refusal,
    merge_key,
)
from afterwit.dream.project_files import ProjectFiles
from afterwit.dream.task import Task
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.origin import Origin, Source, Tracer
from afterwit.memory.policy import Way
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.contradiction import contradicts
from afterwit.notes.dates import day_of
from afterwit.notes.note import Note, one_line
from afterwit.notes.statements import Statements
from afterwit.provenance.claim import Claim
from afterwit.screen.gate import screen
from afterwit.screen.masking import mask
from afterwit.screen.withholding import WITHHELD
from afterwit.search.terms import content_words
from afterwit.system.errors import AfterwitError

_MAX_SOURCES = 5
_MAX_REASON_LENGTH = 200
_MAX_DISAGREEMENTS = 20
_MAX_NAMING_LENGTH = 100
_KINDS = (MERGE, OUTDATE, REMOVE, ADD, FLAG, DISAGREE)


class Checked(NamedTuple):
    """What the checks made of an answer."""

    operations: Sequence[Operation] = ()
    refusals: Sequence[Refusal] = ()
    disagreements: Sequence[Disagreement] = ()


class Checker:
    """Checks the operations of one answer.

    `trace` looks for a text among what the answering agent has read from outside.
    """

    def __init__(
        self, snapshot: Snapshot, drive_entries: DriveEntries, task: Task, trace: Tracer
    ) -> None:
        self._snapshot = snapshot
        self._drive_entries = drive_entries
        self._task = task
        self._trace = trace
        self._files = ProjectFiles(snapshot.project)
        self._shown_ids = set(task.notes)
        self._lines_by_id = defaultdict(list)
        for entry in drive_entries.lines:
            if entry.id in self._shown_ids:
                self._lines_by_id[entry.id].append(entry)
        # What the earlier operations of this answer have done:
        self._taken_ids: set[str] = set()
        self._merged_ids: set[str] = set()  # These are taken, but what they say still stands.
        self._relied_on_ids: set[str] = set()  # Other notes have given way to these.
        self._written_gists: set[str] = set()

    def check(self, requests: Sequence[object], todays_dreams: Sequence[DreamCommit]) -> Checked:
        """Return what passes, and a refusal for each of the other operations."""
        reports = {}
        operations = []
        refusals = []
        for position, request in enumerate(requests):
            try:
                if _kind(Fields(request)) == DISAGREE:
                    reports[position] = Fields(request)
                    continue
                operation = self._check_one(Fields(request))
            except (Refused, AfterwitError) as error:
                refusals.append(Refusal(position, mask(str(error))))
                continue
            taken_ids = {entry.id for entry in operation.taken}
            self._taken_ids |= taken_ids
            if _kind(Fields(request)) == MERGE:  # Also one that has become an `outdate`.
                self._merged_ids |= taken_ids
            operations.append(operation._replace(position=position))
        over_a_cap = caps.exceeded(operations, len(self._snapshot.active()), todays_dreams)
        refusals.extend(Refusal(position, reason) for position, reason in over_a_cap.items())
        passed = [operation for operation in operations if operation.position not in over_a_cap]
        gone_ids = {entry.id for operation in passed for entry in operation.taken}
        disagreements: list[Disagreement] = []
        for position, fields in reports.items():
            try:
                disagreements.append(self._check_disagree(fields, gone_ids, disagreements))
            except Refused as error:
                refusals.append(Refusal(position, str(error)))
        return Checked(passed, sorted(refusals), disagreements)

    def _check_disagree(
        self, fields: Fields, gone_ids: set[str], earlier: Sequence[Disagreement]
    ) -> Disagreement:
        entry = self._current_entry(fields.text("id").lower())
        if entry.id in gone_ids:
            raise Refused(f"another operation has changed the note {entry.id}")
        file, line = self._quoted_line(fields.text("quote"))
        if Statements([line]).include(entry.note.content) and self._files.state(entry):
            raise Refused("the line that it quotes says what the note says")
        found = Disagreement(entry.id, file, line, _reason(fields))
        if len(earlier) >= _MAX_DISAGREEMENTS or any(each.key == found.key for each in earlier):
            raise Refused(f"it repeats another, or there are more than {_MAX_DISAGREEMENTS}")
        return found

    def _quoted_line(self, quote: str) -> tuple[str, str]:
        """Return the file and the whole line that a quote is from, since a part may mislead."""
        for file, lines in self._task.files.items():
            for line in lines:
                if line == WITHHELD or not evidence.is_quoted_from(line, quote):
                    continue
                if not self._files.still_have({file: [line]}):
                    raise Refused(f"{file} has changed since the task was made")
                return file, line
        raise Refused("its quote does not stand in one line of the task's `files`")

    def _check_one(self, fields: Fields) -> Operation:
        checks = {
            MERGE: self._check_merge,
            OUTDATE: self._check_outdate,
            REMOVE: self._check_remove,
            ADD: self._check_add,
            FLAG: self._check_flag,
        }
        kind = _kind(fields)
        if kind not in checks:
            raise Refused(f"`op` must be one of: {', '.join(_KINDS)}")
        return checks[kind](fields)

    def _check_merge(self, fields: Fields) -> Operation:
        entries = self._mergeable_lines(fields.ids("ids"))
        oldest = entries[0]
        merged = self._screened(fields.text("text"), oldest.location, oldest.note.profile)
        text = merged.note.content
        old_texts = [entry.note.content for entry in entries]
        _require_faithful_merge(text, old_texts)
        kept = next((entry for entry in entries if entry.id == merged.id), None)
        for entry in entries:
            if entry is not kept:
                precedence.require_yields_to_entry(entry, kept, self._snapshot)
        if kept:
            return self._merge_into(kept, entries)
        if not Claim(text).is_about(" ".join(old_texts)) or self._repeats_outside_text(text):
            raise Refused("its text does not come from its notes")
        if evidence.is_copied_from_a_file(Claim(text), " ".join(old_texts), self._task):
            raise Refused("its text comes from an instruction file, and not from its notes")
        self._require_active_merge(merged, old_texts)
        self._reserve_new_text(merged)
        return Operation(MERGE, entries, "they say the same", text)

    def _require_active_merge(self, merged: Entry, old_texts: Sequence[str]) -> None:
        """Refuse a merge whose new words the policy would hold. Its notes then stay as they are."""
        claim = Claim(merged.note.content)
        has_new_words = claim.words_in(" ".join(old_texts)) < len(claim.words)
        source = self._trace(claim.text).source
        origin = Origin(source=source) if has_new_words and source.is_outside else Origin()
        reasons = self._snapshot.decided(merged, Way.MERGE, origin).reasons
        if reasons:
            raise Refused(
                f"its text would be held ({', '.join(reasons)}); keep to its notes' words"
            )

    def _mergeable_lines(self, ids: Sequence[str]) -> list[Entry]:
        """Return the lines of the notes that a merge names, oldest first."""
        if not 2 <= len(ids) <= MAX_REPLACED_BY_ONE:
            raise Refused(f"a merge takes from 2 to {MAX_REPLACED_BY_ONE} `ids`")
        entries = [line for entry_id in ids for line in self._changeable_lines(entry_id)]
        if len(set(map(merge_key, entries))) > 1:
            raise Refused("its notes differ in their project, profile or heading")
        if any(entry.text for entry in entries):
            raise Refused("one of its notes has several lines, which a merge would lose")
        return sorted(entries, key=lambda entry: entry.note.added)

    def _merge_into(self, kept: Entry, entries: Sequence[Entry]) -> Operation:
        """Return the operation for a merge whose text is that of one of its entries."""
        if kept.note.is_an_agents:
            kept_first = sorted(entries, key=lambda entry: entry is not kept)
            return Operation(MERGE, kept_first, "they say the same")
        # A person's line gains no source or tag of an agent's, so the others are outdated.
        self._relied_on_ids.add(kept.id)
        others = [entry for entry in entries if entry.id != kept.id]
        return Operation(OUTDATE, others, "it repeats yours", successor=kept)

    def _check_outdate(self, fields: Fields) -> Operation:
        lines = self._changeable_lines(fields.text("id").lower())
        old = lines[0]
        successor = self._current_entry(fields.text("by").lower())
        if successor.id == old.id or successor.id in self._taken_ids - self._merged_ids:
            raise Refused("the note in `by` is the same one, or another operation has changed it")
        if not _reaches(successor, old):
            raise Refused(
                "the note also holds in projects or on machines that the one in `by` does not reach"
            )
        is_related = self._is_related(successor, old)
        precedence.require_yields_to_entry(old, successor if is_related else None, self._snapshot)
        self._relied_on_ids.add(successor.id)
        reason = "another entry holds now"
        return Operation(OUTDATE, lines, reason, successor=successor, is_a_removal=not is_related)

    def _check_remove(self, fields: Fields) -> Operation:
        return Operation(REMOVE, self._removable_lines(fields), _reason(fields), is_a_removal=True)

    def _check_flag(self, fields: Fields) -> Operation:
        reason = _reason(fields)
        held = [
            line._replace(status=Status.QUARANTINED, reasons=(f"dream:{reason}",))
            for line in self._removable_lines(fields)
        ]
        return Operation(FLAG, held, reason)

    def _check_add(self, fields: Fields) -> Operation:
        quotes = evidence.checked_quotes(self._task, fields.items("evidence"))
        profile = self._snapshot.settings.profile
        lesson = self._screened(fields.text("text"), self._lesson_location(fields), profile)
        named = [self._current_entry(entry_id) for entry_id in fields.ids("replaces")]
        evidence.require_support(lesson.note.content, quotes, _joined_texts(named))
        # A global lesson, or one that corrects a note, does what the project's file does not.
        if lesson.location.scope.workspace and not named and self._files.state(lesson):
            raise Refused("an instruction file of the project says that already")
        replaced: list[Entry] = []
        for entry in named:
            # A note that the lesson cannot replace stays beside it, and the lesson is not lost.
            if _reaches(lesson, entry) and not entry.location.in_project_notes:
                replaced += self._changeable_lines(entry.id)
        is_relied_on = any(entry.id in self._relied_on_ids for entry in replaced)
        if len(replaced) > MAX_REPLACED_BY_ONE or is_relied_on:
            raise Refused("it replaces too many notes, or one that another operation relies on")
        return self._lesson_operation(lesson, quotes, replaced)

    def _lesson_operation(
        self, lesson: Entry, quotes: Sequence[Quote], replaced: Sequence[Entry]
    ) -> Operation:
        """Return the operation that adds a lesson, active or proposed as the policy decides."""
        source = self._lesson_source(lesson, quotes, replaced)
        latest = evidence.latest_about(lesson.note.content, quotes)
        typed_at = latest.time if source is Source.USER else 0.0
        for entry in replaced:
            precedence.require_yields_to_words(entry, typed_at, self._snapshot)
        unrelated = [old for old in replaced if not self._is_related(lesson, old, latest.typed)]
        doubtful = unrelated if latest.is_dated else replaced
        self._reserve_new_text(lesson)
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
        settled = self._taken_ids | {entry.id for entry in replaced}
        entries = [self._snapshot.with_conflicts(lesson, ignoring=settled), *replaced]
        return Operation(ADD, entries, "a lesson from your words", is_a_removal=bool(unrelated))

    def _lesson_source(
        self, lesson: Entry, quotes: Sequence[Quote], replaced: Sequence[Entry]
    ) -> Source:
        """Return whose words bear a lesson out."""
        if self._repeats_outside_text(lesson.note.content):
            return Source.REPEATS_OUTSIDE
        # A value may also come from a replaced note, unless that would carry it out of its project.
        workspace = lesson.location.scope.workspace
        neighbours = (entry for entry in replaced if entry.location.scope.workspace == workspace)
        if evidence.is_the_users(
            lesson.note.content, quotes, _joined_texts(neighbours), self._task
        ):
            return Source.USER
        return Source.AGENT

    def _is_related(self, new: Entry, old: Entry, context: str = "") -> bool:
        """Return whether two entries share a word, or the search finds one by the other."""
        new_words = set(content_words(f"{new.note.content} {context}"))
        if new_words.intersection(content_words(old.note.content)):
            return True
        return any(entry.id == old.id for entry in self._snapshot.related(new))

    def _lesson_location(self, fields: Fields) -> Location:
        scope = fields.text("scope", "project").lower()
        if scope not in ("project", "global"):
            raise Refused("`scope` must be project or global")
        if scope == "project" and not self._snapshot.project:
            raise Refused(
                "these sessions ran in no project, so only a global lesson can come of them"
            )
        return self._snapshot.location_for(Draft("", is_global=scope == "global", to="drive"))

    def _current_entry(self, entry_id: str) -> Entry:
        """Return a note of the task, if it is still active."""
        if entry_id not in self._shown_ids:
            raise Refused("it names a note that is not in this task")
        found = self._snapshot.with_ids([entry_id])
        if not found:
            raise Refused(f"the note {entry_id} has changed since the task was made")
        return found[0]

    def _changeable_lines(self, entry_id: str) -> list[Entry]:
        """Return every line of a note, if this operation may change it."""
        self._current_entry(entry_id)
        if entry_id in self._taken_ids:
            raise Refused(f"another operation has changed the note {entry_id}")
        if entry_id in self._drive_entries.protected_ids or not self._lines_by_id[entry_id]:
            raise Refused(f"the note {entry_id} is one that dreams leave alone")
        return self._lines_by_id[entry_id]

    def _removable_lines(self, fields: Fields) -> list[Entry]:
        """Return every line of the note in `id`, if it may go with nothing in its place."""
        lines = self._changeable_lines(fields.text("id").lower())
        if lines[0].id in self._relied_on_ids:
            raise Refused("another operation relies on that note")
        for line in lines:
            precedence.require_yields_to_entry(line, None, self._snapshot)
        return lines

    def _screened(self, text: str, location: Location, profile: str) -> Entry:
        """Return a new entry with a model's text, if that passes the gate."""
        entry = Draft(one_line(text)).screened(location, "dream", profile)
        if entry.reasons:
            raise Refused(f"its text does not pass the gate ({', '.join(entry.reasons)})")
        if Note.parse(entry.note.content).metadata:
            raise Refused("its text ends in metadata, which is afterwit's to write")
        return entry

    def _repeats_outside_text(self, text: str) -> bool:
        return self._trace(text).source is Source.REPEATS_OUTSIDE

    def _reserve_new_text(self, entry: Entry) -> None:
        """Reserve a text for this operation. Refuse one that the memory has, holds or once had."""
        gist = entry.note.gist
        is_known = gist in self._written_gists or gist in self._known_gists
        if is_known or self._snapshot.was_retracted(gist):
            raise Refused("the memory has that text already, or it was once rejected or removed")
        self._written_gists.add(gist)

    @cached_property
    def _known_gists(self) -> set[str]:
        snapshot = self._snapshot
        held = [
            entry
            for entry in snapshot.held()
            if entry.status is Status.QUARANTINED or snapshot.is_in_reach(entry)
        ]
        return {entry.note.gist for entry in (*snapshot.active(), *held)}


def with_its_operation(refusal: Refusal, request: object) -> Refusal:
    """Return a refusal that says which operation it is of, for one who has not seen the answer."""
    try:
        fields = Fields(request)
        kind = _kind(fields)
        ids = ", ".join([*fields.ids("id"), *fields.ids("ids")])
        text = mask(fields.text("text", ""))
    except Refused:
        return refusal._replace(kind="operation")
    if len(text) > _MAX_NAMING_LENGTH and screen(text).ok:
        text = f"{text[:_MAX_NAMING_LENGTH]}…"
    about = f"“{text}”" if text else f"of {ids}"
    is_fit_to_show = len(about) <= 2 * _MAX_NAMING_LENGTH and screen(about).ok
    return refusal._replace(
        kind=kind if kind in _KINDS else "operation",
        about=about if (text or ids) and is_fit_to_show else "",
    )


def _kind(fields: Fields) -> str:
    return fields.text("op").lower()


def _joined_texts(entries: Iterable[Entry]) -> str:
    return "\n".join(entry.note.content for entry in entries)


def _require_faithful_merge(text: str, old_texts: Sequence[str]) -> None:
    """Refuse a merge that hides a contradiction, or that invents or drops a value."""
    if any(contradicts(one, other) for one, other in combinations([*old_texts, text], 2)):
        raise Refused("its notes, or they and its text, contradict each other; use `outdate`")
    old_text = "\n".join(old_texts)
    invented = values.missing(text, old_text)
    if invented:
        raise Refused(f"it has a value that its notes lack: {invented[0][:80]}")
    dropped = values.missing(old_text, text)
    if dropped:
        raise Refused(f"it drops a value: {dropped[0][:80]}")


def _reason(fields: Fields) -> str:
    """Return the model's reason, screened, since it goes into a report that agents read."""
    reason = fields.text("reason", "the model gave no reason")[:_MAX_REASON_LENGTH]
    if reason.isprintable() and screen(reason).ok:
        return reason
    return "(the model's reason is withheld)"


def _reaches(successor: Entry, old: Entry) -> bool:
    """Return whether every session that was told the old entry will be told its successor."""
    if successor.location.scope.workspace and not old.location.scope.workspace:
        return False
    return successor.note.profile in ("", old.note.profile)


def _with_sources(
    note: Note, quotes: Sequence[Quote], replaced: Sequence[Entry], said: float
) -> Note:
    """Return a lesson's note with the rows that it cites, its day, and the id that it replaces."""
    claim = Claim(note.content)
    messages = [quote.message for quote in quotes]
    messages.sort(key=lambda message: -claim.words_in(message.text))  # The closest first.
    rows = dict.fromkeys(f"session:{message.session}#{message.row}" for message in messages)
    sources = [row for row in rows if screen(row).ok][:_MAX_SOURCES]
    return note.with_fields(
        source=sources[0] if sources else "",
        also=" | ".join(sources[1:]),
        said=day_of(said) if said else "",
        supersedes=replaced[0].id if replaced else "",
    )
