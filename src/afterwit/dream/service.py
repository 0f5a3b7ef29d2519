"""Everything that a door can ask of dreaming."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from afterwit.dream import apply, duplicates, journal, subjects
from afterwit.dream.answer import Answer
from afterwit.dream.dreamer import Dream, Dreamer
from afterwit.dream.journal import DreamCommit
from afterwit.dream.plan import DriveEntries, Operation
from afterwit.dream.revert import revert
from afterwit.dream.schedule import DreamState
from afterwit.dream.subjects import Subject
from afterwit.dream.task import BYTES_PER_TOKEN
from afterwit.dream.tasks import Tasks
from afterwit.memory import policy
from afterwit.memory.batch import FileEdits
from afterwit.memory.model.drive_format import commit_message
from afterwit.memory.service import Memory
from afterwit.memory.snapshot import Snapshot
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
        """Return a dream's report, or its first paragraphs. Anyone who can push can write one."""
        if policy.reaches_every_project(self._memory.actor):
            paragraphs = dream.paragraphs
        else:
            paragraphs = [dream.paragraphs[0], "", *self._changes_in_reach(dream)]
        shown = [
            text if all(screen(line).ok for line in text.splitlines()) else "(withheld)"
            for text in paragraphs[:most]
        ]
        if len(shown) < len(paragraphs):
            shown.append(f"… and {len(paragraphs) - len(shown):,} more")
        return "\n".join(shown)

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
        """Find duplicates, and fold them if asked. An agent folds only what agents wrote."""
        actor = self._memory.actor
        with self._memory.batch() as batch:
            found = duplicates.merges(DriveEntries(batch.snapshot), for_a_person=not actor.is_agent)
            merges = self._in_reach(batch.snapshot, list(found))
            if fold and merges:
                edits = FileEdits(batch.snapshot)
                merges = apply.staged(edits, merges)
                lines = [f"compact: {journal.summary(merges)}", "", *journal.report(merges, ())]
                batch.commit(edits, commit_message("\n".join(lines), "compact", actor.name))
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
        """Return what this actor may be told of a dream."""
        actor = self._memory.actor
        if not actor.is_agent:
            return dream
        with self._memory.snapshot() as snapshot:
            operations = [
                each._replace(entries=[policy.shown_to(actor, entry) for entry in each.entries])
                for each in self._in_reach(snapshot, dream.operations)
            ]
            stale = list(filter(snapshot.is_in_reach, dream.stale))
        return dream._replace(operations=operations, stale=stale)

    def _in_reach(self, snapshot: Snapshot, operations: Sequence[Operation]) -> list[Operation]:
        if policy.reaches_every_project(self._memory.actor):
            return list(operations)
        files = {file.location.file for file in snapshot.reachable}
        return [
            operation
            for operation in operations
            if all(map(snapshot.is_in_reach, operation.entries))
            and (operation.entries or operation.file in files)
        ]

    def _changes_in_reach(self, dream: DreamCommit) -> Iterator[str]:
        """Yield a line for each entry of this project, or a global one, that a dream changed."""
        with self._memory.snapshot() as snapshot:
            held_since = [dream.merges.get(entry_id, ()) for entry_id in snapshot.hidden_ids]
            hidden = set().union(*held_since)
            for event in snapshot.changes_in(dream.revision):
                text = policy.shown_to(self._memory.actor, event.entry).note.content
                is_shown = text and event.entry.id not in hidden
                sign = "-" if event.is_removal else "+"
                yield f"  {sign} {event.entry.id}  {text if is_shown else '(withheld)'}"
