"""Opening and closing turns. All of it runs under the store's lock."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints import capture
from afterwit.checkpoints.ledger import CUT_SHORT, ENDED, OPEN, Checkpoint, Ledger, Turn
from afterwit.checkpoints.messages import listed
from afterwit.checkpoints.moved_files import find_moved_files
from afterwit.checkpoints.scan import TooSlowForHook
from afterwit.checkpoints.snapshot import Snapshot, changes_between
from afterwit.checkpoints.version import Change, file_changes
from afterwit.checkpoints.worktree import Worktree
from afterwit.system.errors import Busy
from afterwit.system.git import DEFAULT_AUTHOR
from afterwit.system.locking import locked

# The kinds of event.
BEGIN = "begin"
END = "end"
END_AGAIN = "end after going on"  # The turn ends again, after another hook made the agent go on.
SESSION_END = "leave"  # The session ends.

_PHASES_CLOSED_BY = {
    END: (OPEN, CUT_SHORT),
    END_AGAIN: (OPEN, CUT_SHORT, ENDED),
    SESSION_END: (OPEN,),
}

_NO_END_HOOK = "it had no end hook, so its changes may include yours"
_SWITCHED_BRANCHES = "it switched branches"
_ENDED_LATE = "its end was recorded late, so its changes may include yours"
_MOVED_FROM_UNCOVERED = "it may be an ignored or skipped file that the turn moved"

_ABANDONED_AFTER_SECONDS = 15 * 60  # Longer than a host lets one command run.
_MAX_HOOK_COMMIT_FILES = 30
_MAX_HOOK_COMMIT_BYTES = 500_000


class Event(NamedTuple):
    """The beginning or end of a turn. The inbox stores it as a list, so the order is fixed."""

    kind: str
    session: str
    key: str = ""  # The host's own id for the turn.
    subject: str = ""  # With secrets masked.
    liveness_file: str = ""  # Shows whether the agent is still at work.
    time: float = 0.0
    due: float = float("inf")  # The time after which the caller will not wait.


class Recorded(NamedTuple):
    """What the user should hear of an event."""

    checkpoint: Checkpoint | None = None  # The new one, if any.
    skipped: Mapping[str, str] = {}  # The paths that it leaves out, each with the reason.
    uncommitted: Mapping[str, str] = {}  # The same for its commit on the branch.


class Recorder:
    """Records events in a ledger. With `in_hook`, slow work raises `TooSlowForHook` instead."""

    def __init__(self, ledger: Ledger, *, in_hook: bool = False) -> None:
        self._ledger = ledger
        self._store = ledger.store
        self._in_hook = in_hook

    def record(self, event: Event) -> Recorded:
        """Begin or end a turn, and save the ledger."""
        if event.kind == BEGIN:
            self._begin(event)
            result = Recorded()
        else:
            result = self._end(event)
        self._ledger.save()
        return result

    def snapshot(self, *, is_turn_start: bool = False) -> Snapshot:
        """Take a snapshot. Unless a turn starts, what an open turn left out stays out."""
        ledger = self._ledger
        uncovered: set[str] = set()
        for turn in ledger.open_turns:
            uncovered |= ledger.start_of(turn).uncovered
        if is_turn_start:
            taken = capture.take(self._store, None, in_hook=self._in_hook)
            ledger.has_garbage |= taken.left_garbage
        else:
            taken = capture.take(self._store, uncovered, in_hook=self._in_hook)
        ledger.size += taken.bytes_added
        return taken.snapshot

    def preview_open_turns(self) -> Iterator[Checkpoint]:
        """Yield the checkpoints that the open turns would have if they ended now.

        A turn whose `afterwit run` is gone does end, and goes into the ledger instead.
        """
        turns = self._ledger.open_turns
        if not turns:
            return
        now = self.snapshot()
        for turn in turns:
            if _is_run_command(turn) and _is_abandoned(turn):
                self.cut_short(turn, now)
                continue
            checkpoint = self._make_checkpoint(turn, now, _NO_END_HOOK)
            if checkpoint:
                yield checkpoint

    def cut_short(self, turn: Turn, now: Snapshot, ended: float = 0.0) -> Recorded:
        """Close a turn whose end hook has not come."""
        return self._close(turn, now, _NO_END_HOOK, CUT_SHORT, ended)

    def restart(self, turns: list[Turn]) -> None:
        """Start these turns again from here, since what has changed is none of their doing."""
        if all(turn.phase == ENDED for turn in turns):
            return
        now = self.snapshot()
        for turn in turns:
            self._restart_from(turn, now, turn.phase)

    def _restart_from(self, turn: Turn, now: Snapshot, phase: str) -> None:
        restarted = turn._replace(
            id=_new_id(), started=time.time(), before=self._store.write_record(now), phase=phase
        )
        turns = self._ledger.turns
        self._ledger.turns = [restarted if other == turn else other for other in turns]

    def _begin(self, event: Event) -> None:
        ledger = self._ledger
        known_keys = {turn.key for turn in ledger.turns if turn.session == event.session}
        if event.key and event.key in known_keys:  # Some hosts send an event twice.
            return
        over = [turn for turn in ledger.turns if _is_abandoned(turn) or _is_replaced(turn, event)]
        unclosed = [turn for turn in over if turn.phase == OPEN]
        end_of_unclosed = self.snapshot() if unclosed else None
        start = self.snapshot(is_turn_start=True)
        if time.time() > event.due:
            from afterwit.checkpoints import late_snapshot

            start = late_snapshot.rewind(self._store, start, event.due)
        if end_of_unclosed:
            for turn in unclosed:
                self.cut_short(turn, end_of_unclosed, event.time)

        # Closing a turn restarts it under a new id, so `over` alone would miss it.
        ledger.turns = [
            turn for turn in ledger.turns if turn not in over and not _is_replaced(turn, event)
        ]
        new_turn = Turn(
            id=_new_id(),
            session=event.session,
            key=event.key,
            subject=event.subject,
            started=event.time,
            before=self._store.write_record(start),
            liveness_file=event.liveness_file,
        )
        ledger.turns.append(new_turn)

    def _end(self, event: Event) -> Recorded:
        turn = self._turn_ended_by(event)
        if not turn:
            return Recorded()
        now = self.snapshot()
        is_for_another_turn = event.key and turn.key and event.key != turn.key
        if event.kind == SESSION_END or is_for_another_turn:
            return self.cut_short(turn, now, event.time)
        doubt = ""
        if time.time() > event.due:
            from afterwit.checkpoints import late_snapshot

            changes = changes_between(self._store.objects, self._ledger.start_of(turn), now)
            if late_snapshot.any_changed_after(self._store, changes, event.due):
                doubt = _ENDED_LATE
        return self._close(turn, now, doubt, ENDED, event.time)

    def _turn_ended_by(self, event: Event) -> Turn | None:
        """Return the session's latest turn that this event can close."""
        phases = _PHASES_CLOSED_BY[event.kind]
        for turn in reversed(self._ledger.turns):
            if turn.session != event.session or turn.phase not in phases:
                continue
            if turn.key == event.key or not _is_run_command(turn):
                return turn
        return None

    def _close(self, turn: Turn, now: Snapshot, doubt: str, phase: str, ended: float) -> Recorded:
        """Put a turn's checkpoint, if it changed a file, into the ledger."""
        ledger = self._ledger
        before = ledger.start_of(turn)
        checkpoint = self._make_checkpoint(turn, now, doubt, ended)
        uncommitted: Mapping[str, str] = {}
        if checkpoint:
            self._commit_in_store(checkpoint, before, now)
            if self._store.options.mode == "branch":
                checkpoint, uncommitted = self._commit_on_branch(checkpoint, before)
            ledger.put(checkpoint)

        if _is_run_command(turn) and (phase == ENDED or _is_abandoned(turn)):
            ledger.turns.remove(turn)
        else:  # The agent may yet go on.
            self._restart_from(turn, now, phase)

        if not checkpoint:
            return Recorded(skipped={**before.skipped, **now.skipped})
        return Recorded(checkpoint, ledger.skipped(checkpoint), uncommitted)

    def _make_checkpoint(
        self, turn: Turn, now: Snapshot, doubt: str, ended: float = 0.0
    ) -> Checkpoint | None:
        """Return the checkpoint from a turn's start up to `now`, or None if no file changed."""
        before = self._ledger.start_of(turn)
        all_changes = changes_between(self._store.objects, before, now)
        moved = find_moved_files(self._store, before, all_changes, turn.started)
        skipped = {**before.skipped, **now.skipped}
        skipped |= dict.fromkeys(moved.from_uncovered, _MOVED_FROM_UNCOVERED)
        changes = [change for change in all_changes if change.path not in skipped]
        if not file_changes(changes):
            return None

        if not doubt and before.has_git and now.has_git and before.branch != now.branch:
            doubt = _SWITCHED_BRANCHES
        if not doubt and moved.from_elsewhere:
            doubt = f"it may have moved in the only copy of {listed(moved.from_elsewhere[:3])}"
        return Checkpoint(
            id=turn.id,
            session=turn.session,
            subject=turn.subject,
            started=turn.started,
            changes=self._store.write_record(changes),
            skipped=self._store.write_record(skipped),
            ended=ended or time.time(),
            doubt=doubt,
        )

    def _commit_in_store(self, checkpoint: Checkpoint, before: Snapshot, after: Snapshot) -> None:
        """Commit both snapshots, so that a person can look into the store with git alone.

        Undo does not use these commits: it goes by the ledger.
        """
        git = self._store.objects.git.acting_as(DEFAULT_AUTHOR)
        before_commit = git.commit_tree(before.tree, [], f"{checkpoint.subject} (before)")
        after_commit = git.commit_tree(after.tree, [before_commit], checkpoint.subject)
        git.run("update-ref", f"refs/turns/{checkpoint.id}", after_commit)

    def _commit_on_branch(
        self, checkpoint: Checkpoint, before: Snapshot
    ) -> tuple[Checkpoint, Mapping[str, str]]:
        """Return the checkpoint with its commit, and the files left out, each with the reason."""
        from afterwit.checkpoints.branch import commit_turn

        changes = file_changes(self._ledger.changes(checkpoint.changes))
        if self._in_hook and self._is_too_much_for_hook(changes):
            raise TooSlowForHook
        reason = checkpoint.doubt
        if not reason and self._overlaps_another_turn(checkpoint):
            reason = "another session's turn overlapped it"
        if reason:
            return checkpoint, {change.path: reason for change in changes}
        commit, left_out = commit_turn(self._store, changes, checkpoint.subject, before)
        if commit:
            checkpoint = checkpoint._replace(commit=commit, branch=before.branch)
        return checkpoint, left_out

    def _is_too_much_for_hook(self, changes: Sequence[Change]) -> bool:
        if len(changes) > _MAX_HOOK_COMMIT_FILES:
            return True
        statuses = Worktree(self._store).statuses(change.path for change in changes)
        return sum(status.st_size for status in statuses.values()) > _MAX_HOOK_COMMIT_BYTES

    def _overlaps_another_turn(self, checkpoint: Checkpoint) -> bool:
        if len(self._ledger.open_turns) > 1:
            return True
        return any(other.ended > checkpoint.started for other in self._ledger.checkpoints)


def _is_run_command(turn: Turn) -> bool:
    """Return whether the turn is that of an `afterwit run`, and not of a host."""
    return turn.liveness_file.endswith(".running")


def _is_replaced(turn: Turn, begin: Event) -> bool:
    """Return whether a new turn takes this one's place. A host runs one at a time per session."""
    return turn.session == begin.session and not _is_run_command(turn)


def _is_abandoned(turn: Turn) -> bool:
    """Return whether the turn's agent is no longer at work.

    `afterwit run` holds a lock on its liveness file. A host's liveness file is its transcript.
    """
    liveness_file = Path(turn.liveness_file)
    if _is_run_command(turn):
        try:
            with locked(liveness_file, timeout=0):
                return True
        except Busy:
            return False
    last_active = turn.started
    if liveness_file.is_file():
        last_active = max(last_active, liveness_file.stat().st_mtime)
    return time.time() - last_active > _ABANDONED_AFTER_SECONDS


def _new_id() -> str:
    return os.urandom(6).hex()
