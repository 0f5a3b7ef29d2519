"""What the command line, the MCP tools and the web page can ask of dreaming."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from afterwit.dream import apply, duplicates, journal, subjects
from afterwit.dream.answer import Answer
from afterwit.dream.dreamer import Dream, Dreamer
from afterwit.dream.findings import Disagreement, Findings
from afterwit.dream.journal import DreamCommit
from afterwit.dream.plan import DriveEntries, Operation, Refusal
from afterwit.dream.revert import revert
from afterwit.dream.schedule import DreamState
from afterwit.dream.subjects import Subject
from afterwit.dream.task import BYTES_PER_TOKEN
from afterwit.dream.task_queue import TaskQueue
from afterwit.memory import policy
from afterwit.memory.batch import FileEdits
from afterwit.memory.model.drive_format import commit_message
from afterwit.memory.service import Memory
from afterwit.memory.snapshot import Snapshot
from afterwit.screen.gate import screen
from afterwit.system import files
from afterwit.system.errors import Busy, NothingToDo
from afterwit.system.locking import locked

_WITHHELD = "(withheld)"


class Compaction(NamedTuple):
    """The duplicates that `compact` found, and whether it folded them."""

    merges: Sequence[Operation]
    applied: bool

    def as_json(self) -> dict[str, object]:
        groups = [[entry.as_json() for entry in merge.entries] for merge in self.merges]
        return {"groups": groups, "applied": self.applied}


class Dreams:
    """Runs, reports and takes back the dreams of one drive, for one actor."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._settings = memory.settings

    def history(self) -> list[DreamCommit]:
        """Return the commits of all dreams, newest first."""
        return journal.read(self._settings.drive).dreams

    def report_of(self, dream: DreamCommit, most: int | None = None) -> str:
        """Return a dream's report, or its first `most` paragraphs.

        It is screened, since anyone who can push to the drive can write one.
        """
        if policy.reaches_every_project(self._memory.actor):
            paragraphs = dream.paragraphs
        else:
            paragraphs = [dream.paragraphs[0], "", *self._changes_in_reach(dream)]
        shown = [_screened(paragraph) for paragraph in paragraphs[:most]]
        if len(shown) < len(paragraphs):
            shown.append(f"… and {len(paragraphs) - len(shown):,} more")
        return "\n".join(shown)

    def operations_of(self, dream: DreamCommit, start: int, end: int) -> tuple[list[str], int]:
        """Return some of the screened paragraphs below a report's subject, and how many it has."""
        if policy.reaches_every_project(self._memory.actor):
            paragraphs = list(filter(None, dream.paragraphs[1:]))
        else:
            paragraphs = list(self._changes_in_reach(dream))
        return list(map(_screened, paragraphs[start:end])), len(paragraphs)

    def latest(self) -> list[DreamCommit]:
        """Return the commits of the latest dream that changed something, newest first."""
        commits = [commit for commit in self.history() if commit.has_changed_something]
        if not commits:
            raise NothingToDo("No dream has changed anything yet.")
        return [commit for commit in commits if commit.run == commits[0].run]

    def disagreements(self) -> list[Disagreement]:
        """Return where dreams found an entry and an instruction file at odds, if both stand."""
        return self._visible_disagreements(Findings(self._settings).standing())

    def latest_refusals(self) -> list[Refusal]:
        """Return what was refused of the configured model's answers in the latest dream."""
        return self._visible_refusals(Findings(self._settings).refusals)

    def dream(self, *, dry_run: bool = False, if_due: bool = False) -> Dream:
        """Tidy the whole drive, with the configured model if there is one."""
        with ExitStack() as stack:
            try:
                stack.enter_context(self._dream_lock())
            except Busy as busy:
                if if_due:
                    return Dream(skipped=str(busy))
                raise
            if if_due and not DreamState.load(self._settings).is_due:
                return Dream(skipped="No dream is due.")
            dreamer = Dreamer(self._memory, dry_run=dry_run)
            return self._visible_part(dreamer.dream(respects_pause=if_due))

    def task(self, max_bytes: int | None = None) -> dict[str, object]:
        """Return this project's next task, for a model that the caller has at hand.

        It is empty if none is left.
        """
        size = self._settings.dream.task_tokens * BYTES_PER_TOKEN
        if max_bytes:
            size = min(size, max_bytes)
        with self._dream_lock():
            subject = subjects.of_project(self._settings, self._memory.project)
            return TaskQueue(self._settings).next(subject, size)

    def answer(self, answer: Answer, *, dry_run: bool = False) -> Dream:
        """Check an answer to this project's task, and apply what passes."""
        with self._dream_lock():
            dreamer = Dreamer(self._memory, dry_run=dry_run)
            return self._visible_part(dreamer.answer(Subject(self._memory.project), answer))

    def revert(self, revision: str = "") -> Dream:
        """Take back one commit of a dream.

        If none is named, take back all of the latest dream that changed something.
        """
        revertible = [
            commit
            for commit in self.history()
            if commit.has_changed_something and not commit.is_reverted
        ]
        matching = [commit for commit in revertible if commit.revision.startswith(revision)]
        if revision and not matching:
            named = [commit for commit in self.history() if commit.revision.startswith(revision)]
            if named and named[0].is_reverted:
                raise NothingToDo(f"The dream of {named[0].day} has been taken back already.")
        if not matching:
            raise NothingToDo("There is no dream to take back.")
        newest = matching[0]
        if revision:
            chosen = [newest]
        else:
            chosen = [commit for commit in revertible if commit.run == newest.run]
        revisions = [revert(self._memory, commit) for commit in chosen]
        return Dream(revision=revisions[-1])

    def compact(self, *, fold: bool) -> Compaction:
        """Find duplicates, and fold them if asked. An agent folds only what agents wrote."""
        actor = self._memory.actor
        with self._memory.batch() as batch:
            found = duplicates.merges(DriveEntries(batch.snapshot), for_a_person=not actor.is_agent)
            merges = self._in_reach(batch.snapshot, list(found))
            if fold and merges:
                edits = FileEdits(batch.snapshot)
                merges = apply.stage(edits, merges)
                lines = [f"compact: {journal.summary(merges)}", "", *journal.report(merges, ())]
                batch.commit(edits, commit_message("\n".join(lines), "compact", actor.name))
        return Compaction(merges, fold)

    @contextmanager
    def _dream_lock(self) -> Iterator[None]:
        """Hold the lock that lets one dream run at a time on this machine. It does not wait."""
        files.private_folder(self._settings.home, "dreams")
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._settings.home / "dream.lock", timeout=0))
            except Busy:
                raise Busy("Another dream is under way. Try again when it is done.") from None
            yield

    def _visible_part(self, dream: Dream) -> Dream:
        """Return what this actor may be told of a dream."""
        actor = self._memory.actor
        if not actor.is_agent:
            return dream
        operations = []
        with self._memory.snapshot() as snapshot:
            for operation in self._in_reach(snapshot, dream.operations):
                entries = [policy.shown_to(actor, entry) for entry in operation.entries]
                operations.append(operation._replace(entries=entries))
            stale = list(filter(snapshot.is_in_reach, dream.stale))
        return dream._replace(
            operations=operations,
            stale=stale,
            refused=self._visible_refusals(dream.refused),
            disagreements=self._visible_disagreements(dream.disagreements),
        )

    def _visible_refusals(self, refusals: Sequence[Refusal]) -> list[Refusal]:
        """Keep from an agent what a model wrote that may be held, or another project's."""
        if not self._memory.actor.is_agent:
            return list(refusals)
        return [
            each._replace(about="", reason=each.reason.partition(": ")[0]) if each.kind else each
            for each in refusals
        ]

    def _visible_disagreements(self, found: Sequence[Disagreement]) -> list[Disagreement]:
        if policy.reaches_every_project(self._memory.actor):
            return list(found)
        project = self._memory.project
        return [each for each in found if project and each.project == str(project.root)]

    def _in_reach(self, snapshot: Snapshot, operations: Sequence[Operation]) -> list[Operation]:
        """Return the operations that touch nothing outside this actor's reach."""
        if policy.reaches_every_project(self._memory.actor):
            return list(operations)
        reachable_files = {file.location.file for file in snapshot.reachable}

        def is_in_reach(operation: Operation) -> bool:
            if operation.entries:
                return all(map(snapshot.is_in_reach, operation.entries))
            return operation.file in reachable_files

        return list(filter(is_in_reach, operations))

    def _changes_in_reach(self, dream: DreamCommit) -> Iterator[str]:
        """Yield a line for each entry of this project, or a global one, that a dream changed."""
        with self._memory.snapshot() as snapshot:
            # What was merged into an entry that has since been held says the same as that one.
            hidden_ids: set[str] = set()
            for entry_id in snapshot.hidden_ids:
                hidden_ids.update(dream.merges.get(entry_id, ()))
            for event in snapshot.changes_in(dream.revision):
                text = policy.shown_to(self._memory.actor, event.entry).note.content
                if not text or event.entry.id in hidden_ids:
                    text = _WITHHELD
                sign = "-" if event.is_removal else "+"
                yield f"  {sign} {event.entry.id}  {text}"


def _screened(paragraph: str) -> str:
    if all(screen(line).ok for line in paragraph.splitlines()):
        return paragraph
    return _WITHHELD
