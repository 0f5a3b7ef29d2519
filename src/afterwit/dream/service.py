"""Everything that a door can ask of dreaming."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from afterwit.dream import apply, duplicates, journal, subjects
from afterwit.dream.answer import Answer
from afterwit.dream.dreamer import Dream, Dreamer
from afterwit.dream.journal import DreamCommit
from afterwit.dream.plan import Operation, Snapshot
from afterwit.dream.revert import revert
from afterwit.dream.schedule import DreamState
from afterwit.dream.subjects import Subject
from afterwit.dream.task import BYTES_PER_TOKEN
from afterwit.dream.tasks import Tasks
from afterwit.memory.read.view import View
from afterwit.memory.service import Memory
from afterwit.memory.storage import drive
from afterwit.memory.write import placement
from afterwit.screen.gate import screen
from afterwit.system import files
from afterwit.system.errors import Busy, NothingToDo
from afterwit.system.locking import locked


class Compaction(NamedTuple):
    merges: Sequence[Operation]
    applied: bool

    def as_json(self) -> dict[str, object]:
        return {
            "groups": [[entry.as_json() for entry in each.entries] for each in self.merges],
            "applied": self.applied,
        }


class Dreams:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._settings = memory.settings

    def history(self) -> list[DreamCommit]:
        """Newest first."""
        return journal.read(self._settings.drive).dreams

    def report_of(self, dream: DreamCommit, most: int | None = None) -> str:
        """Anyone who can push can write a report, and an entry may have been quarantined since."""
        with closing(View(self._settings, None)) as view:
            held = set(view.quarantined) if self._memory.actor.is_agent else set()
        shown = (
            text
            if held.isdisjoint(text.split()) and all(screen(line).ok for line in text.splitlines())
            else "(withheld)"
            for text in dream.paragraphs[:most]
        )
        rest = len(dream.paragraphs[most:]) if most else 0
        return "\n".join([*shown, *([f"… and {rest:,} more"] if rest else [])])

    def latest(self) -> list[DreamCommit]:
        """The commits of the latest dream that changed something, newest first."""
        changed = [each for each in self.history() if each.has_changed_something]
        if not changed:
            raise NothingToDo("No dream has changed anything yet.")
        return [each for each in changed if each.run == changed[0].run]

    def dream(self, *, dry_run: bool = False, if_due: bool = False) -> Dream:
        """Tidy the whole drive, with the configured model if there is one."""
        with ExitStack() as stack:
            try:
                stack.enter_context(self._alone())
            except Busy as busy:
                if if_due:
                    return Dream(skipped=str(busy))
                raise
            if if_due and not DreamState.load(self._settings).is_due:
                return Dream(skipped="No dream is due.")
            return self._seen(Dreamer(self._memory, dry_run=dry_run).dream(heeds_a_pause=if_due))

    def task(self, max_bytes: int | None = None) -> dict[str, object]:
        """This project's next batch, for a model that the caller has at hand. Empty if none is left."""
        configured = self._settings.dream.task_tokens * BYTES_PER_TOKEN
        with self._alone():
            subject = subjects.of_project(self._settings, self._memory.project)
            return Tasks(self._settings).next(subject, min(configured, max_bytes or configured))

    def answer(self, answer: Answer, *, dry_run: bool = False) -> Dream:
        """Check an answer to this project's task, and land what passes."""
        with self._alone():
            return self._seen(
                Dreamer(self._memory, dry_run=dry_run).answer(Subject(self._memory.project), answer)
            )

    def revert(self, revision: str = "") -> Dream:
        """Take back one commit of a dream; or, if none is named, all of the latest dream that changed something."""
        standing = [
            each for each in self.history() if not each.is_reverted and each.has_changed_something
        ]
        named = [each for each in standing if each.revision.startswith(revision)]
        if not named:
            raise NothingToDo("There is no dream to take back.")
        chosen = named[:1] if revision else [each for each in standing if each.run == named[0].run]
        revisions = [revert(self._memory, each) for each in chosen]
        return Dream(revision=revisions[-1])

    def compact(self, *, fold: bool) -> Compaction:
        """An agent folds only what agents wrote, and hears only of this project's and the global entries."""
        is_agent = self._memory.actor.is_agent
        with self._memory.writing() as write:
            merges = [*duplicates.merges(Snapshot(write.view), for_a_person=not is_agent)]
            merges = [
                each
                for each in merges
                if not is_agent or write.lookup.is_visible(each.entries[0], False)
            ]
            if fold and merges:
                with drive.change(self._settings.drive) as change:
                    merges = apply.staged(change, write.view, merges)
                    text = "\n".join(
                        [f"compact: {journal.summary(merges)}", "", *journal.report(merges, ())]
                    )
                    change.commit_whole(
                        placement.with_trailers(text, "compact", self._memory.actor.name, ())
                    )
        return Compaction(merges, fold)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        files.private_folder(self._settings.home, "dreams")
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._settings.home / "dream.lock", timeout=0))
            except Busy:
                raise Busy("Another dream is under way. Try again when it is done.") from None
            yield

    def _seen(self, dream: Dream) -> Dream:
        sees = self._memory.actor.sees
        return dream._replace(
            operations=[
                each._replace(entries=[*map(sees, each.entries)]) for each in dream.operations
            ]
        )
