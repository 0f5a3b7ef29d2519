"""Handing out tasks, and checking their answers.

The tool, the command line and the daily dream all come here.
"""

from __future__ import annotations

from collections.abc import Sequence

from afterwit.config.settings import Settings
from afterwit.dream.answer import Answer
from afterwit.dream.batching import Batcher
from afterwit.dream.checks import Checked, Checker
from afterwit.dream.commit import Committed, Plan
from afterwit.dream.journal import DreamCommit
from afterwit.dream.plan import ADD, MERGE, Refusal
from afterwit.dream.progress import Progress
from afterwit.dream.subjects import Subject
from afterwit.dream.task import json_size
from afterwit.memory.model.origin import Tracer
from afterwit.system.errors import BadInput, StaleTask

_DROPPED_REASON = "its note was changed while the answer was being checked, or is a table's row"


class TaskQueue:
    """Keeps one waiting task for each subject. Use it only while holding the dream's lock."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._progress = Progress(settings)

    def next(self, subject: Subject, max_bytes: int) -> dict[str, object]:
        """Return a subject's next task as JSON, which is empty if none is left.

        That is the one that waits for an answer, unless it is too large; or else a new one.
        """
        with subject.snapshot(self._settings) as snapshot:
            batcher = Batcher(snapshot, subject, self._progress)
            waiting = self._progress.tasks.get(subject.key)
            if waiting and batcher.may_still_show(waiting):
                shown = waiting.as_json(batcher.entries)
                if waiting.max_bytes <= max_bytes or json_size(shown) <= max_bytes:
                    return shown
            task = batcher.next_task(max_bytes)
            self._progress.tasks.pop(subject.key, None)
            if task:
                self._progress.tasks[subject.key] = task
            self._progress.save()
            return task.as_json(batcher.entries) if task else {}

    def require_waiting(self, subject: Subject, answer: Answer) -> None:
        """Raise an error unless an answer is for the subject's waiting task."""
        if not answer.task:
            raise BadInput("The answer names no `task`. Give the id that came with the task.")
        waiting = self._progress.tasks.get(subject.key)
        if not waiting or waiting.id != answer.task:
            raise StaleTask(
                "That task does not wait for an answer here: it has been answered, a newer one "
                "has replaced it, or it is another project's. Nothing was changed. "
                "Ask for the next task."
            )

    def check(
        self,
        subject: Subject,
        answer: Answer,
        plan: Plan,
        trace: Tracer,
        todays_dreams: Sequence[DreamCommit],
    ) -> Checked:
        """Check an answer against the waiting task."""
        task = self._progress.tasks[subject.key]
        checker = Checker(plan.snapshot, plan.drive_entries, task, trace)
        return checker.check(answer.operations, todays_dreams)

    def finish(self, subject: Subject, committed: Committed) -> None:
        """Mark the waiting task as answered. The notes that its answer wrote are not new."""
        written_ids = []
        for operation in committed.operations:
            if operation.kind == ADD:
                written_ids.append(operation.entries[0].id)
            elif operation.kind == MERGE:
                written_ids.append(operation.survivor)
        self._progress.finish(subject.key, written_ids)


def dropped_operations(plan: Plan, committed: Committed) -> list[Refusal]:
    """Return a refusal for each operation that passed its checks, but could not be applied."""
    applied = {operation.position for operation in committed.operations}
    return [
        Refusal(operation.position or 0, _DROPPED_REASON)
        for operation in plan.by_the_model
        if operation.position not in applied
    ]
