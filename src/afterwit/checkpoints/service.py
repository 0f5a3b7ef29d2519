"""Everything that a person can ask of the checkpoints.

The rules are here. The command line and the web page add none.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from afterwit.checkpoints import inbox, linked_worktrees, losses, parts, patch, privacy
from afterwit.checkpoints.gc import collect_garbage
from afterwit.checkpoints.ledger import Checkpoint, Ledger
from afterwit.checkpoints.messages import NO_PROJECT, head_moved, left_out, listed, subject_of
from afterwit.checkpoints.paths import continue_deleted_store
from afterwit.checkpoints.recorder import BEGIN, END, Event, Recorder
from afterwit.checkpoints.shown import Shown, name_of
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.undo import (
    NeedsConsent,
    Options,
    Report,
    Reversal,
    report_if_just_finished,
)
from afterwit.checkpoints.version import Change, file_changes
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts import current_session, inside_an_agent
from afterwit.hosts.sessions import is_named
from afterwit.system.errors import (
    AfterwitError,
    AmbiguousId,
    BadInput,
    Declined,
    NeedsForce,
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
    withheld: Sequence[str] = ()  # The changed files that are ignored, or came from one that is.


class Checkpoints:
    """The turns of one project.

    With a `session`, only that session's turns count, unless a turn is named by its id.
    """

    def __init__(self, settings: Settings, project: Workspace | None, session: str = "") -> None:
        if not project:
            raise Declined(NO_PROJECT)
        self._settings = settings
        self._project = project
        self._session = session
        self._find_stores(to_undo=False)

    def _find_stores(self, *, to_undo: bool) -> None:
        continue_deleted_store(self._settings.home, self._project.root, to_undo=to_undo)
        self._own_store = Store(self._settings, self._project.root)  # Where `run` records.
        self._store = _nearest_existing_store(self._settings, self._project) or self._own_store

    def listing(self, *, with_undone: bool = False, thorough: bool = False) -> list[Report]:
        """Return the turns, newest first. With `thorough`, first check all that is stored."""
        if not self._store.folder.is_dir():
            return []
        with self._opened(only_to_list=not thorough) as (ledger, turns):
            reports = []
            for turn in reversed(self._of_session(turns)):
                if with_undone or not turn.is_undone:
                    files = file_changes(ledger.changes(turn.changes))
                    notices = [head_moved("It", turn.head_move)] if turn.head_move else []
                    reports.append(Report(turn, files, ledger.skipped(turn), notices=notices))
            return reports

    def diff(self, turn_id: str | None = None, *, as_stat: bool = False) -> Patch:
        """Return the patch of one turn, or of all the latest session's turns not undone."""
        if turn_id is None and not self._store.folder.is_dir():
            return Patch("", [], b"")
        with self._opened() as (ledger, turns):
            if turn_id is None:
                session = self._latest_session(turns)
                by_turn = _changes_of_session(ledger, turns, session)
                shown = [turn for turn in turns if turn.session == session and not turn.is_undone]
            else:
                turn = _find(turns, turn_id)
                session = turn.session
                by_turn = [ledger.public_changes(turn)]
                shown = [turn]
            combined = patch.combine(ledger.store.objects, by_turn)
            changes = privacy.without_ignored(ledger.store, combined)
            files = [change.path for change in changes]
            withheld = {change.path for change in combined}
            withheld.update(path for turn in shown for path in ledger.private_paths(turn))
            text = patch.render(ledger.store.objects, changes, as_stat=as_stat)
            return Patch(session, files, text, sorted(withheld.difference(files)))

    def undo(
        self,
        turn_id: str | None = None,
        *,
        paths: Sequence[Path] = (),
        with_later: bool = False,
        force: bool = False,
        dry_run: bool = False,
        is_agreed: bool = False,
    ) -> Report:
        """Undo one turn, by default the latest that is not undone, or `with_later` all since.

        With `paths`, only those files and folders are taken back.
        """
        self._find_stores(to_undo=True)
        names = [self._name_in_project(path) for path in paths]
        is_one_turn = turn_id is not None and not with_later
        options = Options(force, dry_run, is_agreed, is_named=is_one_turn or bool(names))
        with self._opened() as (ledger, turns):
            report = report_if_just_finished(ledger, is_undo=True)
            if report:
                return report
            if with_later:
                chosen = self._turns_since(turns, _find(turns, turn_id or ""))
            else:
                chosen = [self._turn_to_undo(turns, turn_id)]
            if names:
                splits = _split_off(ledger, turns, chosen, names)
                return Reversal(ledger, turns, splits, options).carry_out()
            report = self._reverse(ledger, turns, chosen, options)
            if turn_id is not None:
                return report
            return report._replace(notices=[*report.notices, *self._passed_over(ledger, chosen[0])])

    def redo(
        self, turn_id: str | None = None, *, force: bool = False, dry_run: bool = False
    ) -> Report:
        """Redo one turn, or by default all that the latest undo took back."""
        with self._opened() as (ledger, turns):
            report = report_if_just_finished(ledger, is_undo=False)
            if report:
                return report
            chosen = self._turns_to_redo(turns, turn_id)
            return self._reverse(ledger, turns, chosen, Options(force, dry_run))

    def reverse_as_shown(self, turn_id: str, shown: Shown) -> Report:
        """Undo a turn, or redo it if it is undone, unless it has changed since it was shown."""
        self._find_stores(to_undo=True)
        with self._opened() as (ledger, turns):
            turn = _find(turns, turn_id)
            shown.require(turn)
            chosen = self._turns_to_redo(turns, turn_id) if turn.is_undone else [turn]
            options = Options(is_named=True)
            try:
                return self._reverse(ledger, turns, chosen, options)
            except NeedsForce as warning:
                if name_of(warning) != shown.warning:
                    raise
                is_a_clash = not isinstance(warning, NeedsConsent)
            agreed = options._replace(force=is_a_clash, is_agreed=True)
            return self._reverse(ledger, turns, chosen, agreed)

    def left_alone(self, turn_id: str) -> set[str]:
        """Return the files of an undone turn that its undo did not change."""
        with self._opened(only_to_list=True) as (ledger, turns):
            turn = _find(turns, turn_id)
            if not (turn.is_undone and turn.reversal):
                return set()
            changed = {change.path for change in file_changes(ledger.changes(turn.changes))}
            steps = file_changes(ledger.changes(turn.reversal))
            return changed - {step.path for step in steps}

    def _reverse(
        self, ledger: Ledger, turns: list[Checkpoint], chosen: list[Checkpoint], options: Options
    ) -> Report:
        """Undo or redo whole turns, in every work tree that they reached."""
        with ExitStack() as stack:
            here = Reversal(ledger, turns, [parts.Split(turn) for turn in chosen], options)
            elsewhere = {}
            for name in sorted({name for turn in chosen for name in turn.elsewhere}):
                store = linked_worktrees.store_at(self._store, name)
                if store and store.folder.is_dir():
                    other_ledger, other_turns = stack.enter_context(self._opened(store))
                    elsewhere[name] = _plan_elsewhere(
                        name, other_ledger, other_turns, chosen, options
                    )
            report = here.carry_out()
            for name, reversal in elsewhere.items():
                if reversal:
                    report = _joined(report, name, reversal.carry_out())
            return report

    def _passed_over(self, ledger: Ledger, undone: Checkpoint) -> list[str]:
        """Return what to say of the later turns that have no checkpoint."""
        later = [turn for turn in ledger.quiet_turns if turn.opened > undone.opened]
        if self._session:
            later = [turn for turn in later if turn.session == undone.session]
        if not later:
            return []
        notices = [f"Passed over {len(later)} later turn(s) that changed no file that undo covers."]
        notices += (head_moved("One of them", turn.head_move) for turn in later if turn.head_move)
        return notices

    def _name_in_project(self, path: Path) -> str:
        """Return a path as a checkpoint names it. A link stands for itself, not for its target."""
        root = self._store.root
        absolute = Path(os.path.normpath(path.absolute()))
        for candidate in (absolute, absolute.parent.resolve() / absolute.name, absolute.resolve()):
            if candidate == root:
                return ""
            if candidate.is_relative_to(root):
                return candidate.relative_to(root).as_posix()
        raise BadInput(f"{path} is outside the project {root}.")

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
                if ledger.needs_gc or not ledger.measured_size:
                    collect_garbage(ledger)
        except (AfterwitError, OSError) as error:
            # The command has run, and its exit status is still owed.
            return [f"The end of the turn was not recorded. {as_afterwit_error(error)}"]
        notices = losses.take(self._own_store) + left_out(recorded.skipped, recorded.uncommitted)
        if recorded.checkpoint and recorded.checkpoint.has_files:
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

    def _turns_since(self, turns: Sequence[Checkpoint], first: Checkpoint) -> list[Checkpoint]:
        """Return a turn and all later ones that are not undone, newest first."""
        own = self._of_session(turns)
        chosen = [
            turn
            for turn in reversed(turns)
            if turn.opened >= first.opened and not turn.is_undone and (turn in own or turn == first)
        ]
        if not chosen:
            raise NothingToDo(f"{first.id} and all later turns are undone already.")
        return chosen

    def _turns_to_redo(self, turns: Sequence[Checkpoint], turn_id: str | None) -> list[Checkpoint]:
        """Return the turns to redo, the one that was undone last first."""
        newest_first = sorted(turns, key=lambda turn: turn.toggled, reverse=True)
        undone = [turn for turn in newest_first if turn.is_undone]
        if turn_id is not None:
            named = _find(turns, turn_id)
            chosen = [turn for turn in undone if named.id in (turn.id, turn.part_of)]
            if not chosen:
                raise NothingToDo(f"{named.id} has not been undone, so there is nothing to redo.")
            return chosen
        own = self._of_session(undone)
        if not own:
            raise NothingToDo(f"There is no undone {self._word_for_turn} to redo.")
        last = own[0]
        return [turn for turn in own if turn == last or (last.batch and turn.batch == last.batch)]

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
    def _opened(
        self, store: Store | None = None, *, only_to_list: bool = False
    ) -> Iterator[tuple[Ledger, list[Checkpoint]]]:
        """Yield the ledger and every turn, oldest first, those still under way included."""
        store = store or self._store
        if not store.folder.is_dir():
            raise NothingToDo(
                f"No turn has been recorded in {store.root}. `afterwit doctor` checks the hooks."
            )
        with inbox.opened(store, only_to_list=only_to_list) as ledger:
            parts.rejoin(ledger)
            if ledger.needs_gc:
                collect_garbage(ledger)
            recorder = Recorder(ledger, agent=_session_of_this_shell(ledger))
            under_way = list(recorder.preview_running_turns())
            ledger.save()
            yield ledger, sorted(ledger.checkpoints + under_way, key=lambda turn: turn.opened)


def _session_of_this_shell(ledger: Ledger) -> str:
    """Return the session whose agent runs this command, or "". Not every host names it."""
    session = current_session()
    if not session and inside_an_agent() and len(ledger.open_turns) == 1:
        return ledger.open_turns[0].session
    return session


def _split_off(
    ledger: Ledger, turns: Sequence[Checkpoint], chosen: Sequence[Checkpoint], names: Sequence[str]
) -> list[parts.Split]:
    """Split the named files off the chosen turns. Refuse a name that none of them changed."""
    files = {turn.id: set[str]() for turn in chosen}
    for name in names:
        named = {turn.id: parts.files_named(ledger, turn, [name]) for turn in chosen}
        if not any(named.values()):
            raise _not_among_changes(ledger, turns, chosen[-1], name)
        for turn_id, paths in named.items():
            files[turn_id] |= paths
    return [parts.split(ledger, turn, files[turn.id]) for turn in chosen if files[turn.id]]


def _not_among_changes(
    ledger: Ledger, turns: Sequence[Checkpoint], turn: Checkpoint, name: str
) -> NothingToDo:
    message = f"{turn.id} has no change to {listed([name or '.'])} that can be undone"
    reason = ledger.skipped(turn).get(name)
    if reason:
        return NothingToDo(f"{message}: {reason}.")
    for other in reversed(turns):
        if not other.is_undone and parts.files_named(ledger, other, [name]):
            return NothingToDo(f"{message}. The turn {other.id} has: name it before the `--`.")
    return NothingToDo(f"{message}. `afterwit checkpoints` lists each turn's files.")


def _plan_elsewhere(
    name: str,
    ledger: Ledger,
    turns: Sequence[Checkpoint],
    wholes: Sequence[Checkpoint],
    options: Options,
) -> Reversal | None:
    """Plan to reverse what these turns did in the work tree with this name, if anything."""
    is_redo = wholes[0].is_undone
    chosen = [
        parts.Split(turn)
        for turn in (turns if is_redo else reversed(turns))
        if turn.is_undone == is_redo
        and any(linked_worktrees.belongs_to(turn, whole) for whole in wholes)
    ]
    if not chosen:
        return None
    try:
        return Reversal(ledger, turns, chosen, options)
    except NeedsConsent as error:
        raise NeedsConsent(wholes[-1].id, error.reason, _under(name, error.files)) from None


def _joined(report: Report, name: str, other: Report) -> Report:
    """Return a report with that of the work tree with this name added."""
    skipped = {f"{name}/{path}": reason for path, reason in other.skipped.items()}
    turn = report.checkpoint
    return report._replace(
        checkpoint=turn._replace(doubt=turn.doubt or other.checkpoint.doubt),
        files=[*report.files, *_under(name, other.files)],
        skipped={**report.skipped, **skipped},
        notices=[*report.notices, *other.notices],
    )


def _under(folder: str, changes: Iterable[Change]) -> list[Change]:
    return [change._replace(path=f"{folder}/{change.path}") for change in changes]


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


def _changes_of_session(
    ledger: Ledger, turns: Iterable[Checkpoint], session: str
) -> list[list[Change]]:
    """Return what a patch may show of a session's turns that were not undone, oldest first."""
    standing = [turn for turn in turns if turn.session == session and not turn.is_undone]
    changes = [ledger.public_changes(turn) for turn in standing]
    if session in ledger.session_totals:
        changes.insert(0, ledger.changes(ledger.session_totals[session]))
    return changes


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
