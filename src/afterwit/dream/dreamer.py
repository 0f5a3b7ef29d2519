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
from afterwit.dream.checks import Checked, with_its_operation
from afterwit.dream.commit import Plan, commit
from afterwit.dream.findings import Disagreement, Findings, with_texts
from afterwit.dream.journal import DreamCommit
from afterwit.dream.llm import client
from afterwit.dream.plan import ADD, DriveEntries, Operation, Refusal, ids_of
from afterwit.dream.schedule import DreamState
from afterwit.dream.subjects import Subject
from afterwit.dream.task_queue import TaskQueue, dropped_operations
from afterwit.dream.usage import Usage
from afterwit.history import past_sessions
from afterwit.history.past_sessions import PastSession
from afterwit.memory.model.actor import USER
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.origin import Origin, Tracer
from afterwit.memory.reader import Reader
from afterwit.memory.service import Memory
from afterwit.provenance import extract, trace
from afterwit.screen.masking import mask
from afterwit.sharing import remotes
from afterwit.system.errors import AfterwitError, BadModel, as_afterwit_error

_RECENT_SECONDS = 7 * 86_400  # Stale notes are looked for in the projects used within this time.
_MAX_SESSIONS_FOR_RULES = 200  # Of one project, in one dream.


class Dream(NamedTuple):
    """What a dream did."""

    operations: Sequence[Operation] = ()
    revision: str = ""  # Of its last commit; empty if there was nothing to commit.
    refused: Sequence[Refusal] = ()
    stale: Sequence[Entry] = ()
    tokens: int = 0
    skipped: str = ""  # Why it did not run.
    disagreements: Sequence[Disagreement] = ()

    def followed_by(self, later: Dream) -> Dream:
        """Return this result combined with that of a later commit."""
        return Dream(
            operations=[*self.operations, *later.operations],
            revision=later.revision or self.revision,
            refused=[*self.refused, *later.refused],
            stale=[*self.stale, *later.stale],
            tokens=self.tokens + later.tokens,
            disagreements=[*self.disagreements, *later.disagreements],
        )

    def as_json(self) -> dict[str, object]:
        result: dict[str, object] = {
            "operations": [operation.as_json() for operation in self.operations],
            "refused": [refusal.as_json() for refusal in self.refused],
            "revision": self.revision or None,
        }
        if self.disagreements:
            result["disagreements"] = [each.as_json() for each in self.disagreements]
        if self.stale:
            result["stale"] = [entry.as_json() for entry in self.stale]
        if self.tokens:
            result["tokens"] = self.tokens
        if self.skipped:
            result["skipped"] = self.skipped
        return result


class _AnsweredTask(NamedTuple):
    subject: Subject
    answer: Answer
    tokens: int = 0
    cost_remark: str = ""  # For the report.
    is_the_callers: bool = False  # Otherwise nobody has seen the answer.


class _RuleInputs(NamedTuple):
    """What rules need for a dream's first commit, and what they add to it."""

    knows_all_usage: bool  # The other machines' counts of use are up to date.
    proposed: Sequence[Operation]
    stale: Sequence[Entry]


class Dreamer:
    """Runs one dream. Use it only while holding the dream's lock."""

    def __init__(self, memory: Memory, *, dry_run: bool = False) -> None:
        self._tasks = TaskQueue(memory.settings)
        self._memory = memory
        self._settings = memory.settings
        self._dry_run = dry_run
        self._run = uuid.uuid4().hex[:12]

    def dream(self, *, respects_pause: bool) -> Dream:
        """Tidy by rules, and with the configured model for as many tasks as the budget allows.

        With `respects_pause`, a model that has failed lately is not asked.
        """
        began = time.time()
        sessions = past_sessions.find_all(self._settings.home, self._memory.project)
        all_subjects = subjects.find_all(self._settings, self._memory.project, sessions)
        rule_inputs = _RuleInputs(
            knows_all_usage=self._dry_run or self._try_to_sync(),
            proposed=list(self._propose_plain_lessons(all_subjects)),
            stale=self._stale_entries(sessions),
        )
        answers = self._ask_the_model(all_subjects, respects_pause)
        first = next(answers, None)
        if first:
            dream = self._apply_paid_answer(first, rule_inputs)
        else:
            dream = self._apply(None, rule_inputs)
        if self._dry_run:
            return dream
        for answered in answers:
            dream = dream.followed_by(self._apply_paid_answer(answered, None))
        self._record_finished(began)
        return dream

    def answer(self, subject: Subject, answer: Answer) -> Dream:
        """Apply the caller's own answer to the task that waits for one."""
        self._tasks.require_waiting(subject, answer)
        answered = _AnsweredTask(subject, answer, is_the_callers=True)
        return self._apply(answered, None, is_traced=self._memory.actor.is_agent)

    def _ask_the_model(
        self, all_subjects: Sequence[Subject], respects_pause: bool
    ) -> Iterator[_AnsweredTask]:
        """Yield the configured model's answers. Each must be applied before the next is asked for.

        Projects take turns, so that no backlog starves another.
        """
        if not self._settings.dream.has_a_model:
            return
        if respects_pause and Budget(self._settings).is_paused:
            return
        waiting = deque(all_subjects)
        # The settings are read each time, since the user may withdraw consent during a backlog.
        while waiting and Settings.load().dream == self._settings.dream:
            budget = Budget(self._settings)
            subject = waiting.popleft()
            max_bytes = client.affordable_bytes(self._settings, budget)
            if not max_bytes:
                if not respects_pause:  # In the background it is no fault: the rest can wait.
                    self._memory.notices.append(budget.exhausted_notice())
                return
            task = self._tasks.next(subject, max_bytes)
            if not task:
                continue
            spent_before = budget.spent
            try:
                answer = client.answer_to(task, self._settings, budget)
            except BadModel as error:
                budget.record_failure(mask(str(error)))
                notice = f"The model failed. {error} The dream went on by its rules."
                self._memory.notices.append(notice)
                return
            finally:
                tokens = max(0, budget.spent - spent_before)
                self._record_cost(tokens)
            cost_remark = f"The model used {tokens:,} tokens. {budget.standing()}."
            yield _AnsweredTask(subject, answer, tokens, cost_remark)
            waiting.append(subject)

    def _apply_paid_answer(self, answered: _AnsweredTask, rule_inputs: _RuleInputs | None) -> Dream:
        """Apply an answer of the configured model, and tell the budget how that went.

        One that cannot be stored counts as a failure too, or each try would buy it again.
        """
        try:
            dream = self._apply(answered, rule_inputs)
        except (AfterwitError, OSError) as error:
            cause = f"Its answer could not be stored. {as_afterwit_error(error)}"
            Budget(self._settings).record_failure(mask(cause))
            raise
        Budget(self._settings).record_success()
        return dream

    def _apply(
        self,
        answered: _AnsweredTask | None,
        rule_inputs: _RuleInputs | None,
        *,
        is_traced: bool = False,
    ) -> Dream:
        """Make one commit of an answer, of what rules would do, or of both."""
        subject = answered.subject if answered else Subject(self._memory.project)
        history = journal.read(self._settings.drive)
        checked = Checked()
        with subject.snapshot(self._settings) as snapshot:
            drive_entries = DriveEntries(snapshot, history.spared)
            plan = Plan(snapshot, drive_entries, history.spared, self._run)
            usage = Usage(snapshot, drive_entries)
            if answered:
                tracer = self._tracer(subject) if is_traced else _no_trace
                checked = self._tasks.check(subject, answered.answer, plan, tracer, history.todays)
                remarks = _remarks(answered, checked.refusals)
                plan = plan._replace(by_the_model=checked.operations, remarks=remarks)
            disagreements = with_texts(checked.disagreements, subject, snapshot)
            if rule_inputs:
                plan = _with_rules(plan, rule_inputs, usage, history.todays)
            committed = commit(self._memory, plan, usage, dry_run=self._dry_run)
            if committed.revision:
                snapshot.refresh()  # Or the next hook would have to.
        refused = sorted([*checked.refusals, *dropped_operations(plan, committed)])
        if answered and not answered.is_the_callers:
            requests = answered.answer.operations
            refused = [with_its_operation(each, requests[each.position]) for each in refused]
        if not self._dry_run:
            newly_found = 0
            if answered:
                findings = Findings(self._settings)
                newly_found = findings.record(self._run, disagreements, refused)
                self._tasks.finish(subject, committed)
            self._record_news(committed.operations, newly_found)
        return Dream(
            operations=committed.operations,
            revision=committed.revision,
            refused=refused,
            disagreements=disagreements,
            stale=plan.stale,
            tokens=answered.tokens if answered else 0,
        )

    def _tracer(self, subject: Subject) -> Tracer:
        root = str(subject.project.root) if subject.project else ""
        return trace.tracer_for(self._settings, (), root)

    def _record_news(self, operations: Sequence[Operation], disagreements: int) -> None:
        """Add operations to the counts that the next session is told."""
        state = DreamState.load(self._settings)
        untold = Counter(state.untold) + journal.counts(operations)
        disagreements += state.untold_disagreements
        state._replace(untold=dict(untold), untold_disagreements=disagreements).save(self._settings)

    def _record_cost(self, tokens: int) -> None:
        """Add to the tokens that the next session is told of. A dry run shows its own."""
        if tokens and not self._dry_run:
            state = DreamState.load(self._settings)
            state._replace(untold_tokens=state.untold_tokens + tokens).save(self._settings)

    def _record_finished(self, began: float) -> None:
        state = DreamState.load(self._settings)._replace(last=began)
        if not self._settings.dream.has_a_model:
            state = state._replace(extracted=began)
        state.save(self._settings)

    def _propose_plain_lessons(self, all_subjects: Sequence[Subject]) -> Iterator[Operation]:
        """Propose what the user plainly stated as lasting in new sessions.

        Nothing is proposed if there is a model, which would find these too and say them better.
        """
        if self._settings.dream.has_a_model:
            return
        since = DreamState.load(self._settings).extracted
        for subject in all_subjects:
            sessions = subject.sessions[:_MAX_SESSIONS_FOR_RULES]
            transcripts = [session.transcript for session in sessions if session.modified >= since]
            drafts = extract.lessons_of(transcripts)
            if not drafts:
                continue
            memory = Memory(self._settings, subject.project, USER)
            proposed = memory.propose(
                drafts, extract.MAX_LESSONS, approving=False, dry_run=self._dry_run
            )
            for entry in proposed:
                yield Operation(ADD, [entry], "you stated this as lasting")

    def _try_to_sync(self) -> bool:
        """Sync the drive, and return whether that worked.

        Without the other machines' counts, nothing may be archived as unused.
        """
        try:
            remotes.sync_own_drive(self._memory)
        except AfterwitError:
            notice = "The drive could not be synced, so nothing is archived as unused."
            self._memory.notices.append(notice)
            return False
        return True

    def _stale_entries(self, sessions: Sequence[PastSession]) -> list[Entry]:
        """Return the drive's entries whose code is gone, in this project and recently used ones."""
        now = time.time()
        recent = [each.project for each in sessions if now - each.modified < _RECENT_SECONDS]
        projects = {project.root: project for project in (self._memory.project, *recent) if project}
        stale: dict[str, Entry] = {}
        for project in projects.values():
            with Reader(self._settings, project, USER).snapshot() as snapshot:
                for entry in snapshot.stale():
                    if entry.location.store == self._settings.drive:
                        stale[entry.id] = entry
        return list(stale.values())


def _no_trace(_: str) -> Origin:
    """Find no origin. It is the tracer for a person, and for a model that has no tools."""
    return Origin()


def _remarks(answered: _AnsweredTask, refused: Sequence[Refusal]) -> list[str]:
    remarks = []
    if refused:
        remarks.append(f"The checks refused {len(refused)} of the model's operations.")
    remarks.append(answered.cost_remark)
    return remarks


def _with_rules(
    plan: Plan, inputs: _RuleInputs, usage: Usage, todays_dreams: Sequence[DreamCommit]
) -> Plan:
    """Return a plan with what rules would do to the entries that the model has not named."""
    named_by_the_model = ids_of(plan.by_the_model)
    for operation in plan.by_the_model:
        if operation.successor:
            named_by_the_model.add(operation.successor.id)
    by_rules = rules.operations(
        plan.snapshot,
        plan.drive_entries,
        usage if inputs.knows_all_usage else None,
        named_by_the_model,
        archived_today=sum(dream.archived for dream in todays_dreams),
    )
    return plan._replace(by_rules=by_rules, proposed=inputs.proposed, stale=inputs.stale)
