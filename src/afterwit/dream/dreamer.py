"""One dream, from its first task to its last commit."""

from __future__ import annotations

import time
import uuid
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.dream import journal, rules, subjects
from afterwit.dream.answer import Answer
from afterwit.dream.budget import Budget
from afterwit.dream.commit import Plan, commit
from afterwit.dream.llm import client
from afterwit.dream.plan import ADD, DriveEntries, Operation, Refusal, ids_of
from afterwit.dream.schedule import DreamState
from afterwit.dream.subjects import Subject
from afterwit.dream.tasks import Tasks, overtaken
from afterwit.dream.unused import UnusedNotes
from afterwit.memory.model.actor import USER
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.origin import Origin
from afterwit.memory.reader import Reader
from afterwit.memory.service import Memory
from afterwit.provenance import extract, past_sessions, trace
from afterwit.provenance.past_sessions import PastSession
from afterwit.screen.masking import mask
from afterwit.sharing import remotes
from afterwit.system.errors import AfterwitError, BadModel, as_afterwit_error

_RECENT = 7 * 86_400
_SESSIONS_FOR_RULES = 200  # Of one project, in one dream.


class Dream(NamedTuple):
    operations: Sequence[Operation] = ()
    revision: str = ""  # Of its last commit; empty if there was nothing to commit.
    refused: Sequence[Refusal] = ()
    stale: Sequence[Entry] = ()
    tokens: int = 0
    skipped: str = ""

    def followed_by(self, later: Dream) -> Dream:
        return Dream(
            [*self.operations, *later.operations],
            later.revision or self.revision,
            [*self.refused, *later.refused],
            [*self.stale, *later.stale],
            self.tokens + later.tokens,
        )

    def as_json(self) -> dict[str, object]:
        extras = {
            "stale": [entry.as_json() for entry in self.stale],
            "tokens": self.tokens,
            "skipped": self.skipped,
        }
        return {
            "operations": [operation.as_json() for operation in self.operations],
            "refused": [refusal.as_json() for refusal in self.refused],
            "revision": self.revision or None,
            **{key: value for key, value in extras.items() if value},
        }


class Answered(NamedTuple):
    subject: Subject
    answer: Answer
    tokens: int = 0
    bill: str = ""  # For the report.


class _Chores(NamedTuple):
    """What rules add to a dream's first commit."""

    has_heard_all_machines: bool
    proposed: Sequence[Operation]
    stale: Sequence[Entry]


class Dreamer:
    """Only under the dream's lock."""

    def __init__(self, memory: Memory, *, dry_run: bool = False) -> None:
        self.tasks = Tasks(memory.settings)
        self._memory = memory
        self._settings = memory.settings
        self._dry_run = dry_run
        self._run = uuid.uuid4().hex[:12]

    def dream(self, *, heeds_a_pause: bool) -> Dream:
        """By rules, and with the configured model for as many tasks as the budget allows."""
        began = time.time()
        sessions = past_sessions.everywhere(self._settings.home, self._memory.project)
        every = subjects.every(self._settings, self._memory.project, sessions)
        chores = _Chores(
            self._dry_run or self._has_synced(),
            [*self._plain_lessons(every)],
            self._stale(sessions),
        )
        answers = (
            self._answers(every, heeds_a_pause) if self._settings.dream.has_a_model else iter(())
        )
        first = next(answers, None)
        dream = self._land_paid(first, chores) if first else self._land(None, chores)
        for answered in () if self._dry_run else answers:
            dream = dream.followed_by(self._land_paid(answered, None))
        if not self._dry_run:
            state = DreamState.load(self._settings)
            extracted = state.extracted if self._settings.dream.has_a_model else began
            state._replace(last=began, extracted=extracted).save(self._settings)
        return dream

    def answer(self, subject: Subject, answer: Answer) -> Dream:
        self.tasks.require_waiting(subject, answer)
        return self._land(Answered(subject, answer), None, is_traced=self._memory.actor.is_agent)

    def _answers(self, every: Sequence[Subject], heeds_a_pause: bool) -> Iterator[Answered]:
        """Projects take turns, so that no backlog starves another. An answer must land before the next is asked."""
        waiting = deque(() if heeds_a_pause and Budget(self._settings).is_paused else every)
        # The settings are read each time, since the user may take back their yes while a backlog is worked off.
        while waiting and Settings.load().dream == self._settings.dream:
            budget = Budget(self._settings)
            subject = waiting.popleft()
            max_bytes = client.affordable_bytes(self._settings, budget)
            if not max_bytes:
                self._memory.notices.append(budget.exhaustion())
                return
            task = self.tasks.next(subject, max_bytes)
            if not task:
                continue
            before = budget.spent
            try:
                answer = client.answer_to(task, self._settings, budget)
            except BadModel as error:
                budget.record_failure(mask(str(error)))
                self._memory.notices.append(
                    f"The model failed. {error} The dream went on by its rules."
                )
                return
            tokens = max(0, budget.spent - before)
            yield Answered(
                subject, answer, tokens, f"The model used {tokens:,} tokens. {budget.standing()}."
            )
            waiting.append(subject)

    def _land_paid(self, answered: Answered, chores: _Chores | None) -> Dream:
        """An answer that cannot land is a failure too, or each try would buy it again."""
        try:
            dream = self._land(answered, chores)
        except (AfterwitError, OSError) as error:
            Budget(self._settings).record_failure(
                mask(f"Its answer could not be stored. {as_afterwit_error(error)}")
            )
            raise
        Budget(self._settings).record_success()
        return dream

    def _land(
        self, answered: Answered | None, chores: _Chores | None, *, is_traced: bool = False
    ) -> Dream:
        subject = answered.subject if answered else Subject(self._memory.project)
        past = journal.read(self._settings.drive)
        refused: list[Refusal] = []
        with subject.snapshot(self._settings) as snapshot:
            plan = Plan(snapshot, DriveEntries(snapshot, past.spared), past.spared, self._run)
            unused = UnusedNotes(snapshot, plan.own)
            if answered:
                root = str(subject.project.root) if subject.project else ""
                tracer = (
                    trace.tracer_for(self._settings, (), root) if is_traced else lambda _: Origin()
                )
                plan, refused = self.tasks.checked(
                    subject, answered.answer, plan, tracer, past.todays
                )
                refusals = (
                    [f"The checks refused {len(refused)} of the model's operations."]
                    if refused
                    else []
                )
                plan = plan._replace(remarks=[*refusals, answered.bill])
            if chores:
                named = ids_of(plan.by_the_model) | {
                    each.successor.id for each in plan.by_the_model if each.successor
                }
                archived = sum(each.archived for each in past.todays)
                known_use = unused if chores.has_heard_all_machines else None
                by_rules = rules.planned(snapshot, plan.own, known_use, named, archived)
                plan = plan._replace(
                    by_rules=by_rules, proposed=chores.proposed, stale=chores.stale
                )
            committed = commit(self._memory, plan, unused, dry_run=self._dry_run)
            if committed.revision:
                snapshot.refresh()  # Or the next hook would have to.
        if not self._dry_run:
            self._announce(committed.operations)
            if answered:
                self.tasks.finish(subject, committed)
        refused = sorted([*refused, *overtaken(plan, committed)])
        return Dream(
            committed.operations,
            committed.revision,
            refused,
            plan.stale,
            answered.tokens if answered else 0,
        )

    def _announce(self, operations: Sequence[Operation]) -> None:
        state = DreamState.load(self._settings)
        state._replace(untold=dict(Counter(state.untold) + journal.counts(operations))).save(
            self._settings
        )

    def _plain_lessons(self, every: Sequence[Subject]) -> Iterator[Operation]:
        """Only with no model, which would find these too, and say them better."""
        since = DreamState.load(self._settings).extracted
        for subject in () if self._settings.dream.has_a_model else every:
            new = [
                each.transcript
                for each in subject.sessions[:_SESSIONS_FOR_RULES]
                if each.modified >= since
            ]
            if drafts := extract.lessons_of(new):
                memory = Memory(self._settings, subject.project, USER)
                entries = memory.propose(
                    drafts, extract.MAX_LESSONS, approving=False, dry_run=self._dry_run
                )
                yield from (
                    Operation(ADD, [entry], "you stated this as lasting") for entry in entries
                )

    def _has_synced(self) -> bool:
        """Without the other machines' counts, nothing may be archived as unused."""
        try:
            remotes.sync_own_drive(self._memory)
        except AfterwitError:
            self._memory.notices.append(
                "The drive could not be synced, so nothing is archived as unused."
            )
            return False
        return True

    def _stale(self, sessions: Sequence[PastSession]) -> list[Entry]:
        recent = (each.project for each in sessions if time.time() - each.modified < _RECENT)
        projects = {project.root: project for project in (self._memory.project, *recent) if project}
        stale: dict[str, Entry] = {}
        for project in projects.values():
            with Reader(self._settings, project, USER).snapshot() as snapshot:
                stale |= {
                    entry.id: entry
                    for entry in snapshot.stale()
                    if entry.location.store == self._settings.drive
                }
        return [*stale.values()]
