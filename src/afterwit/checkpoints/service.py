"""Everything that a person can ask of the checkpoints.

The rules are here. The command line and the web page add none.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from afterwit.checkpoints import inbox, patch
from afterwit.checkpoints.gc import collect_garbage
from afterwit.checkpoints.ledger import Checkpoint, Ledger
from afterwit.checkpoints.messages import NO_PROJECT, left_out, subject_of
from afterwit.checkpoints.paths import continue_deleted_store
from afterwit.checkpoints.recorder import BEGIN, END, Event, Recorder
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.undo import Report, report_if_just_finished, undo_or_redo
from afterwit.checkpoints.version import file_changes
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts.sessions import is_named
from afterwit.system.errors import (
    AfterwitError,
    AmbiguousId,
    Declined,
    NothingToDo,
    UnknownId,
    as_afterwit_error,
)
from afterwit.system.locking import locked

T = TypeVar("T")


class Patch(NamedTuple):
    """What a turn or a session changed, as git shows it."""

    session: str
    files: list[str]
    text: bytes


class Checkpoints:
    """The turns of one project.

    With a `session`, only that session's turns count, unless a turn is named by its id.
    """

    def __init__(self, settings: Settings, project: Workspace | None, session: str = "") -> None:
        if not project:
            raise Declined(NO_PROJECT)
        continue_deleted_store(settings.home, project.root)
        self._own_store = Store(settings, project.root)  # Where `run` records.
        self._store = _nearest_existing_store(settings, project) or self._own_store
        self._session = session

    def listing(self, *, with_undone: bool = False) -> list[Report]:
        """Return the turns, newest first."""
        if not self._store.folder.is_dir():
            return []
        with self._opened() as (ledger, turns):
            reports = []
            for turn in reversed(self._of_session(turns)):
                if with_undone or not turn.is_undone:
                    files = file_changes(ledger.changes(turn.changes))
                    reports.append(Report(turn, files, ledger.skipped(turn)))
            return reports

    def diff(self, turn_id: str | None = None, *, as_stat: bool = False) -> Patch:
        """Return the patch of one turn, or of all the latest session's turns not undone."""
        if turn_id is None and not self._store.folder.is_dir():
            return Patch("", [], b"")
        with self._opened() as (ledger, turns):
            if turn_id is None:
                session = self._latest_session(turns)
                records = _change_records_of_session(ledger, turns, session)
            else:
                turn = _find(turns, turn_id)
                session = turn.session
                records = [turn.changes]
            changes = patch.combine(ledger.store.objects, map(ledger.changes, records))
            text = patch.render(ledger.store.objects, changes, as_stat=as_stat)
            return Patch(session, [change.path for change in changes], text)

    def undo(
        self, turn_id: str | None = None, *, force: bool = False, dry_run: bool = False
    ) -> Report:
        """Undo one turn: by default the latest that is not undone."""
        with self._opened() as (ledger, turns):
            report = report_if_just_finished(ledger, is_undo=True)
            if report:
                return report
            turn = self._turn_to_undo(turns, turn_id)
            return undo_or_redo(ledger, turns, turn, force=force, dry_run=dry_run)

    def redo(
        self, turn_id: str | None = None, *, force: bool = False, dry_run: bool = False
    ) -> Report:
        """Redo one turn: by default the one that was undone last."""
        with self._opened() as (ledger, turns):
            report = report_if_just_finished(ledger, is_undo=False)
            if report:
                return report
            turn = self._turn_to_redo(turns, turn_id)
            return undo_or_redo(ledger, turns, turn, force=force, dry_run=dry_run)

    def run(self, prompt: str, action: Callable[[], T]) -> tuple[T, list[str]]:
        """Record `action` as one turn. Return its result, and what the user should hear."""
        store = self._own_store
        store.make_folder()
        key = os.urandom(6).hex()
        liveness_file = store.inbox / f"{key}.running"
        try:
            with locked(liveness_file):
                begin = Event(
                    BEGIN, self._session, key, subject_of(prompt), str(liveness_file), time.time()
                )
                with inbox.opened(store) as ledger:
                    Recorder(ledger).record(begin)
                result = action()
                notices = self._record_end(begin._replace(kind=END, time=time.time()))
                return result, notices
        finally:
            liveness_file.unlink(missing_ok=True)

    def _record_end(self, event: Event) -> list[str]:
        """Record the end of a `run`, and return what the user should hear."""
        try:
            with inbox.opened(self._own_store) as ledger:
                recorded = Recorder(ledger).record(event)
                if ledger.needs_gc:
                    collect_garbage(ledger)
        except (AfterwitError, OSError) as error:
            # The command has run, and its exit status is still owed.
            return [f"The end of the turn was not recorded. {as_afterwit_error(error)}"]
        notices = left_out(recorded.skipped, recorded.uncommitted)
        if recorded.checkpoint:
            notices.append(f"Checkpoint {recorded.checkpoint.id}. `afterwit undo` takes it back.")
        return notices

    def _turn_to_undo(self, turns: Sequence[Checkpoint], turn_id: str | None) -> Checkpoint:
        if turn_id is not None:
            turn = _find(turns, turn_id)
            if turn.is_undone:
                raise NothingToDo(
                    f"{turn.id} is undone already. `afterwit redo {turn.id}` brings it back."
                )
            return turn
        not_undone = [turn for turn in self._of_session(turns) if not turn.is_undone]
        if not not_undone:
            raise NothingToDo(
                f"There is no {self._word_for_turn} to undo. "
                "`afterwit checkpoints --all` lists them."
            )
        return not_undone[-1]

    def _turn_to_redo(self, turns: Sequence[Checkpoint], turn_id: str | None) -> Checkpoint:
        if turn_id is not None:
            turn = _find(turns, turn_id)
            if not turn.is_undone:
                raise NothingToDo(f"{turn.id} has not been undone, so there is nothing to redo.")
            return turn
        undone = [turn for turn in self._of_session(turns) if turn.is_undone]
        if not undone:
            raise NothingToDo(f"There is no undone {self._word_for_turn} to redo.")
        undone.sort(key=lambda turn: turn.toggled)
        return undone[-1]

    @property
    def _word_for_turn(self) -> str:
        return "turn of this session" if self._session else "turn"

    def _latest_session(self, turns: Sequence[Checkpoint]) -> str:
        candidates = self._of_session(turns)
        if not candidates:
            return ""
        return candidates[-1].session

    def _of_session(self, turns: Sequence[Checkpoint]) -> list[Checkpoint]:
        """Return the turns of the chosen session, or all if none is chosen.

        A session goes by `HOST/ID`, by its id alone, or by as much of either as a listing shows.
        """
        if not self._session:
            return list(turns)
        exact = [
            turn
            for turn in turns
            if self._session in (turn.session, turn.session.partition("/")[2])
        ]
        return exact or [turn for turn in turns if is_named(turn.session, self._session)]

    @contextmanager
    def _opened(self) -> Iterator[tuple[Ledger, list[Checkpoint]]]:
        """Yield the ledger and every turn, oldest first, those still under way included."""
        if not self._store.folder.is_dir():
            raise NothingToDo(
                f"No turn has been recorded in {self._store.root}. "
                "`afterwit doctor` checks the hooks."
            )
        with inbox.opened(self._store) as ledger:
            if ledger.needs_gc:
                collect_garbage(ledger)
            under_way = list(Recorder(ledger).preview_open_turns())
            ledger.save()
            yield ledger, sorted(ledger.checkpoints + under_way, key=lambda turn: turn.started)


def _nearest_existing_store(settings: Settings, project: Workspace) -> Store | None:
    folders = [project.root]
    # Where nothing marks the root, a subfolder looks like a project of its own.
    if not project.is_marked:
        folders.extend(project.root.parents)
    for folder in folders:
        store = Store(settings, folder)
        if store.folder.is_dir():
            return store
    return None


def _change_records_of_session(
    ledger: Ledger, turns: Iterable[Checkpoint], session: str
) -> list[str]:
    """Return the records of a session's changes that were not undone, oldest first."""
    records = [turn.changes for turn in turns if turn.session == session and not turn.is_undone]
    if session in ledger.session_totals:
        records.insert(0, ledger.session_totals[session])
    return records


def _find(turns: Iterable[Checkpoint], turn_id: str) -> Checkpoint:
    """Return the turn whose id, or whose commit on the branch, starts with `turn_id`."""
    prefix = turn_id.strip().lower()
    found = [turn for turn in turns if turn.id.startswith(prefix) or turn.commit.startswith(prefix)]
    if not prefix or not found:
        raise UnknownId(f"No turn has the id {turn_id[:200]!r}. `afterwit checkpoints` lists them.")
    if len(found) > 1:
        raise AmbiguousId(
            f"The id {turn_id} is ambiguous: {len(found)} turns start with it. Give more of it."
        )
    return found[0]
