"""Everything that a person can ask of the checkpoints. The rules are here; the doors add none."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from afterwit.checkpoints import inbox, patch
from afterwit.checkpoints.gc import tidy
from afterwit.checkpoints.ledger import Checkpoint, Ledger
from afterwit.checkpoints.messages import NO_PROJECT, left_out, subject_of
from afterwit.checkpoints.recorder import BEGIN, END, Event, Recorder
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.undo import Report, just_finished, toggle
from afterwit.checkpoints.version import of_files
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
    session: str
    files: list[str]
    text: bytes


class Checkpoints:
    """With a `session`, only that session's turns count, unless one is named."""

    def __init__(self, settings: Settings, project: Workspace | None, session: str = "") -> None:
        if not project:
            raise Declined(NO_PROJECT)
        self._own = Store(settings, project.root)
        # Where nothing marks the root, a subfolder looks like a project of its own.
        above = () if project.is_marked else project.root.parents
        nearby = (Store(settings, folder) for folder in (project.root, *above))
        self._store = next((store for store in nearby if store.folder.is_dir()), self._own)
        self._session = session

    def listing(self, *, with_undone: bool = False) -> list[Report]:
        """Newest first."""
        if not self._store.folder.is_dir():
            return []
        with self._opened() as (ledger, turns):
            shown = (
                turn for turn in reversed(self._ours(turns)) if with_undone or not turn.is_undone
            )
            return [
                Report(turn, of_files(ledger.changes(turn.changes)), ledger.skipped(turn))
                for turn in shown
            ]

    def diff(self, given: str | None = None, *, as_stat: bool = False) -> Patch:
        """One turn, or all of the latest session that stands."""
        if given is None and not self._store.folder.is_dir():
            return Patch("", [], b"")
        with self._opened() as (ledger, turns):
            if given is not None:
                turn = _find(turns, given)
                session, records = turn.session, [turn.changes]
            else:
                session = next((turn.session for turn in reversed(self._ours(turns))), "")
                records = [ledger.earlier[session]] if session in ledger.earlier else []
                records += [
                    turn.changes for turn in turns if turn.session == session and not turn.is_undone
                ]
            changes = patch.added_up(ledger.store.objects, map(ledger.changes, records))
            text = patch.render(ledger.store.objects, changes, as_stat=as_stat)
            return Patch(session, [change.path for change in changes], text)

    def undo(
        self, given: str | None = None, *, force: bool = False, dry_run: bool = False
    ) -> Report:
        with self._opened() as (ledger, turns):
            if report := just_finished(ledger, an_undo=True):
                return report
            standing = [turn for turn in self._ours(turns) if not turn.is_undone]
            if given is None and not standing:
                raise NothingToDo(
                    f"There is no turn {self._whose}to undo. `afterwit checkpoints --all` lists them."
                )
            turn = standing[-1] if given is None else _find(turns, given)
            if turn.is_undone:
                raise NothingToDo(
                    f"{turn.id} is undone already. `afterwit redo {turn.id}` brings it back."
                )
            return toggle(ledger, turns, turn, force=force, dry_run=dry_run)

    def redo(
        self, given: str | None = None, *, force: bool = False, dry_run: bool = False
    ) -> Report:
        with self._opened() as (ledger, turns):
            if report := just_finished(ledger, an_undo=False):
                return report
            undone = sorted(
                (turn for turn in self._ours(turns) if turn.is_undone),
                key=lambda turn: turn.toggled,
            )
            if given is None and not undone:
                raise NothingToDo(f"There is no undone turn {self._whose}to redo.")
            turn = undone[-1] if given is None else _find(turns, given)
            if not turn.is_undone:
                raise NothingToDo(f"{turn.id} has not been undone, so there is nothing to redo.")
            return toggle(ledger, turns, turn, force=force, dry_run=dry_run)

    def run(self, prompt: str, act: Callable[[], T]) -> tuple[T, list[str]]:
        """One turn around `act`. Returns its result, and what the user should hear."""
        store, key = self._own, os.urandom(6).hex()
        store.make_folder()
        witness = store.inbox / f"{key}.running"
        try:
            with locked(witness):
                begin = Event(
                    BEGIN, self._session, key, subject_of(prompt), str(witness), time.time()
                )
                with inbox.opened(store) as ledger:
                    Recorder(ledger).record(begin)
                return act(), self._end(begin._replace(kind=END, time=time.time()))
        finally:
            witness.unlink(missing_ok=True)

    def _end(self, event: Event) -> list[str]:
        try:
            with inbox.opened(self._own) as ledger:
                checkpoint, skipped, uncommitted = Recorder(ledger).record(event)
                if ledger.wants_tidying:
                    tidy(ledger)
        except (
            AfterwitError,
            OSError,
        ) as error:  # The command has run, and its exit status is still owed.
            return [f"The end of the turn was not recorded. {as_afterwit_error(error)}"]
        made = [f"Checkpoint {checkpoint.id}. `afterwit undo` takes it back."] if checkpoint else []
        return [*left_out(skipped, uncommitted), *made]

    @property
    def _whose(self) -> str:
        return "of this session " if self._session else ""

    def _ours(self, turns: Sequence[Checkpoint]) -> list[Checkpoint]:
        """A session goes by `HOST/ID`, by its id alone, or by as much of either as a listing shows."""
        exact = [
            turn
            for turn in turns
            if self._session in ("", turn.session, turn.session.partition("/")[2])
        ]
        return exact or [turn for turn in turns if is_named(turn.session, self._session)]

    @contextmanager
    def _opened(self) -> Iterator[tuple[Ledger, list[Checkpoint]]]:
        """With every turn, oldest first, those still under way included."""
        if not self._store.folder.is_dir():
            raise NothingToDo(
                f"No turn has been recorded in {self._store.root}. `afterwit doctor` checks the hooks."
            )
        with inbox.opened(self._store) as ledger:
            if ledger.wants_tidying:
                tidy(ledger)
            under_way = list(Recorder(ledger).under_way())
            ledger.save()
            yield ledger, sorted([*ledger.checkpoints, *under_way], key=lambda turn: turn.started)


def _find(turns: Iterable[Checkpoint], given: str) -> Checkpoint:
    """By its own id, or by that of its commit on the branch."""
    prefix = given.strip().lower()
    found = [
        turn
        for turn in turns
        if prefix and (turn.id.startswith(prefix) or turn.commit.startswith(prefix))
    ]
    if not found:
        raise UnknownId(f"No turn has the id {given[:200]!r}. `afterwit checkpoints` lists them.")
    if len(found) > 1:
        raise AmbiguousId(
            f"The id {given} is ambiguous: {len(found)} turns start with it. Give more of it."
        )
    return found[0]
