"""Handing out tasks and landing their answers. The tool, the command line and the daily dream all come here."""

from __future__ import annotations

from collections.abc import Sequence

from afterwit.config.settings import Settings
from afterwit.dream.answer import Answer
from afterwit.dream.batching import Batcher
from afterwit.dream.checks import Checker
from afterwit.dream.commit import Committed, Plan
from afterwit.dream.journal import DreamCommit
from afterwit.dream.plan import ADD, MERGE, Refusal
from afterwit.dream.progress import Progress
from afterwit.dream.subjects import Subject
from afterwit.dream.task import size
from afterwit.memory.model.origin import Tracer
from afterwit.system.errors import BadInput, StaleTask

_OVERTAKEN = "its note was changed while the answer was being checked, or is a table's row"


class Tasks:
    """Only under the dream's lock."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._progress = Progress(settings)

    def next(self, subject: Subject, max_bytes: int) -> dict[str, object]:
        """The task that waits for an answer, unless it is too large; else a new one. Empty if none is left."""
        with subject.snapshot(self._settings) as snapshot:
            batcher = Batcher(snapshot, subject.sessions, self._progress)
            waiting = self._progress.tasks.get(subject.key)
            if waiting and batcher.may_still_show(waiting):
                shown = waiting.as_json(batcher.entries)
                if min(waiting.max_bytes, size(shown)) <= max_bytes:
                    return shown
            task = batcher.next_task(max_bytes)
            self._progress.tasks.pop(subject.key, None)
            if task:
                self._progress.tasks[subject.key] = task
            self._progress.save()
            return task.as_json(batcher.entries) if task else {}

    def require_waiting(self, subject: Subject, answer: Answer) -> None:
        if not answer.task:
            raise BadInput("The answer names no `task`. Give the id that came with the task.")
        waiting = self._progress.tasks.get(subject.key)
        if not waiting or waiting.id != answer.task:
            raise StaleTask(
                "That task does not wait for an answer here: it has been answered, a newer one has replaced it, or it "
                "is another project's. Nothing was changed. Ask for the next task."
            )

    def checked(
        self,
        subject: Subject,
        answer: Answer,
        plan: Plan,
        trace: Tracer,
        today: Sequence[DreamCommit],
    ) -> tuple[Plan, list[Refusal]]:
        checker = Checker(plan.snapshot, plan.own, self._progress.tasks[subject.key], trace)
        operations, refusals = checker.check(answer.operations, today)
        return plan._replace(by_the_model=operations), refusals

    def finish(self, subject: Subject, committed: Committed) -> None:
        lessons = (each.entries[0].id for each in committed.operations if each.kind == ADD)
        survivors = (each.survivor for each in committed.operations if each.kind == MERGE)
        self._progress.finish(subject.key, [*lessons, *survivors])


def overtaken(plan: Plan, committed: Committed) -> list[Refusal]:
    """The model's operations that passed their checks, and were dropped as they landed."""
    landed = {each.position for each in committed.operations}
    return [
        Refusal(each.position or 0, _OVERTAKEN)
        for each in plan.by_the_model
        if each.position not in landed
    ]
