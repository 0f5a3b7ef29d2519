"""Everything that a door can ask of dreaming."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple

from afterwit import files
from afterwit.dream import duplicates, journal, landing, lessons, shelving
from afterwit.dream.advice import Advice
from afterwit.dream.disuse import Disuse
from afterwit.dream.journal import Dreamt
from afterwit.dream.passing import is_passing
from afterwit.dream.plan import MERGE, REMOVE, Operation, Snapshot
from afterwit.dream.reverting import revert
from afterwit.dream.schedule import Diary
from afterwit.errors import AfterwitError, Busy, NothingToDo
from afterwit.locking import locked
from afterwit.memory import drive, filing, sources
from afterwit.memory.entry import Entry
from afterwit.memory.mounts import Link
from afterwit.memory.operations import Memory
from afterwit.memory.view import View
from afterwit.notes.dates import days_before, today
from afterwit.notes.document import Document
from afterwit.screen.gate import screen
from afterwit.sharing.exchange import exchange

_PASSING = "a passing remark on how a task was going"
_REMOVABLE = 10  # One entry in so many, in a day.


class Dream(NamedTuple):
    operations: Sequence[Operation] = ()
    revision: str = ""  # Empty if there was nothing to commit.
    stale: Sequence[Entry] = ()
    skipped: str = ""

    def as_json(self) -> dict[str, object]:
        extras = {"stale": [entry.as_json() for entry in self.stale], "skipped": self.skipped}
        operations = [operation.as_json() for operation in self.operations]
        return {"operations": operations, "revision": self.revision or None, **{k: v for k, v in extras.items() if v}}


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
        self._memory, self._settings = memory, memory.settings

    def history(self) -> list[Dreamt]:
        return journal.history(self._settings.drive)[0]

    def report_of(self, dream: Dreamt, most: int | None = None) -> str:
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

    def latest(self) -> Dreamt:
        """Of those that changed something."""
        if not (found := next((each for each in self.history() if each.has_changed_something), None)):
            raise NothingToDo("No dream has changed anything yet.")
        return found

    def compact(self, *, apply: bool) -> Compaction:
        """An agent folds only what agents wrote, and hears only of this project's and the global entries."""
        is_agent = self._memory.actor.is_agent
        with self._memory.writing() as write:
            merges = [*duplicates.merges(Snapshot(write.view), for_a_person=not is_agent)]
            merges = [each for each in merges if not is_agent or write.catalogue.is_visible(each.entries[0], False)]
            if apply and merges:
                with drive.change(self._settings.drive) as change:
                    merges = landing.staged(change, merges)
                    text = "\n".join([f"compact: {journal.summary(merges)}", "", *journal.report(merges, ())])
                    change.commit_whole(filing.with_trailers(text, "compact", self._memory.actor.name, ()))
        return Compaction(merges, apply)

    def dream(self, *, dry_run: bool = False, if_due: bool = False) -> Dream:
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(files.private_folder(self._settings.home) / "dream.lock", patience=0))
            except Busy:
                if if_due:
                    return Dream(skipped="Another dream is under way.")
                raise Busy("Another dream is under way. Try again when it is done.") from None
            if if_due and not Diary.load(self._settings).is_due:
                return Dream(skipped="No dream is due.")
            return self._seen(self._dream(dry_run=dry_run))

    def revert(self, revision: str = "") -> Dream:
        """The latest that changed something, unless one is named."""
        standing = (each for each in self.history() if not each.is_reverted and each.has_changed_something)
        if not (chosen := next((each for each in standing if each.revision.startswith(revision)), None)):
            raise NothingToDo("There is no dream to take back.")
        return Dream(revision=revert(self._memory, chosen))

    def _dream(self, *, dry_run: bool) -> Dream:
        began, diary, sittings = time.time(), Diary.load(self._settings), lessons.recent(self._settings)
        has_heard_all = dry_run or self._has_synced()
        earlier, spared = journal.history(self._settings.drive)
        with closing(View(self._settings, self._memory.project)) as view:
            snapshot = Snapshot(view, spared)
            disuse = Disuse(view, snapshot)
            planned = [*duplicates.merges(snapshot)]
            if not any(each.has_removed and each.day == today() for each in earlier):
                planned = _with_removals(planned, snapshot, disuse if has_heard_all else None)
            advice = Advice(view, snapshot, diary)
            if self._settings.dream.has_a_model:
                advice.gather(sittings, _ids(planned))
            planned += advice.merges
        self._memory.notices += advice.problems
        found = [*lessons.by_rules(sittings, diary.last), *advice.lessons]
        added = {e.entries[0].id: e for each in found for e in each.proposed(self._settings, dry_run=dry_run)}
        dream = self._landed(Dream([*added.values()], stale=self._stale(sittings)), planned, disuse, spared, dry_run)
        if not dry_run:
            untold = journal.summary(dream.operations) if dream.operations else diary.untold
            advice.diary._replace(last=began, untold=untold).save(self._settings)
        return dream

    def _landed(self, dream: Dream, planned: list[Operation], disuse: Disuse, spared: set[str], dry_run: bool) -> Dream:
        if not (self._settings.drive.exists() and sources.entry_point(self._settings.drive).exists()):
            return dream
        with self._memory.writing() as write, drive.change(self._settings.drive) as change:
            done = landing.staged(change, planned)
            snapshot = Snapshot(write.view, spared)
            gone = {entry.id for each in done for entry in each.entries}
            kept = {each.survivor: each for each in done if each.kind == MERGE}
            snapshot.lines = [entry for entry in snapshot.lines if entry.id not in gone]
            snapshot.lines += (each.entries[0]._replace(id=i, note=landing.merged(each)) for i, each in kept.items())
            done += landing.staged(change, [*shelving.moves(snapshot)])
            done += landing.repairs(change, spared)
            dream = dream._replace(operations=[*done, *dream.operations])
            counts = disuse.text_after(gone, {i: _ids([each]) for i, each in kept.items()})
            if dry_run or not (dream.operations or (disuse.has_something and counts != change.read(disuse.file).text)):
                return dream
            change.write(disuse.file, Document(disuse.file, counts))
            used = sum(day >= days_before(today(), 30) for day in disuse.shown.values())
            size = snapshot.count - len(gone - kept.keys()) + len(kept.keys() - gone)
            return dream._replace(
                revision=change.commit_whole(journal.message(dream.operations, dream.stale, size, used))
            )

    def _has_synced(self) -> bool:
        """Without the other machines' counts, nothing may go for disuse."""
        try:
            if link := Link.of(self._settings.drive):
                exchange(link)
        except AfterwitError:
            self._memory.notices.append("The drive could not be synced, so nothing is removed for disuse.")
            return False
        return True

    def _stale(self, sittings: Sequence[lessons.Sitting]) -> list[Entry]:
        projects = {each.root: each for each in (self._memory.project, *(s.project for s in sittings)) if each}
        stale: dict[str, Entry] = {}
        for project in projects.values():
            with closing(View(self._settings, project)) as view:
                stale |= {entry.id: entry for entry in view.stale() if entry.location.store == self._settings.drive}
        return [*stale.values()]

    def _seen(self, dream: Dream) -> Dream:
        sees = self._memory.actor.sees
        return dream._replace(
            operations=[each._replace(entries=[*map(sees, each.entries)]) for each in dream.operations]
        )


def _with_removals(merges: list[Operation], snapshot: Snapshot, disuse: Disuse | None) -> list[Operation]:
    """Duplicates go together or not at all, so that the next dream does not find the one that was kept."""
    lines = defaultdict(list)
    for entry in filter(snapshot.is_free, snapshot.lines):
        lines[entry.id].append(entry)
    merged = _ids(merges)
    groups = [each.entries for each in merges if snapshot.is_free(each.entries[0])]
    groups += (entries for entry_id, entries in lines.items() if entry_id not in merged)
    removals = [Operation(REMOVE, group, _PASSING) for group in groups if is_passing(group[0].note.content)]
    if disuse:
        passing = _ids(removals)
        reasons = ((group, min(map(disuse.reason_to_remove, group))) for group in groups if group[0].id not in passing)
        removals += (Operation(REMOVE, group, reason) for group, reason in reasons if reason)
    removed = _ids(removals := removals[: snapshot.count // _REMOVABLE])
    return [*(each for each in merges if each.entries[0].id not in removed), *removals]


def _ids(operations: Sequence[Operation]) -> set[str]:
    return {entry.id for operation in operations for entry in operation.entries}
