"""Opening and closing turns. All of it runs under the store's lock."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints import capture
from afterwit.checkpoints.ledger import CUT_SHORT, ENDED, OPEN, Checkpoint, Ledger, Turn
from afterwit.checkpoints.messages import listed
from afterwit.checkpoints.moved_files import arrivals
from afterwit.checkpoints.scan import TooSlowForHook
from afterwit.checkpoints.snapshot import Snapshot, changes_between
from afterwit.checkpoints.version import of_files
from afterwit.checkpoints.worktree import Worktree
from afterwit.system.errors import Busy
from afterwit.system.git import NOBODY
from afterwit.system.locking import locked

BEGIN, END, GO_ON, LEAVE = "begin", "end", "end after going on", "leave"
NO_END = "it had no end hook, so its changes may include yours"
_SWITCHED = "it switched branches"
_ENDED_LATE = "its end was recorded late, so its changes may include yours"
_WAS_UNCOVERED = "it may be an ignored or skipped file that the turn moved"
_SILENCE = 15 * 60  # Seconds. Longer than a host lets one command run.
_BRIEF_COMMIT_FILES, _BRIEF_COMMIT_BYTES = 30, 500_000


class Event(NamedTuple):
    """`subject` is masked. If the caller will not wait past a certain time, that is `due`."""

    kind: str
    session: str
    key: str = ""
    subject: str = ""
    witness: str = ""
    time: float = 0.0
    due: float = float("inf")


class Recorded(NamedTuple):
    """What the user should hear: the new checkpoint, and the paths that it or its commit leaves out, with reasons."""

    checkpoint: Checkpoint | None = None
    skipped: Mapping[str, str] = {}
    uncommitted: Mapping[str, str] = {}


class Recorder:
    """A in_hook one raises `TooSlowForHook` rather than keep a hook waiting."""

    def __init__(self, ledger: Ledger, *, in_hook: bool = False) -> None:
        self._ledger, self._store, self._in_hook = ledger, ledger.store, in_hook

    def record(self, event: Event) -> Recorded:
        own = [turn for turn in self._ledger.turns if turn.session == event.session]
        result = self._begin(event, own) if event.kind == BEGIN else self._end(event, own)
        self._ledger.save()
        return result

    def snapshot(self, *, for_a_start: bool = False) -> Snapshot:
        unknown = {
            path for turn in self._ledger.open_turns for path in self._ledger.start_of(turn).unknown
        }
        taken = capture.take(self._store, None if for_a_start else unknown, in_hook=self._in_hook)
        self._ledger.size += taken.bytes_added
        self._ledger.has_garbage |= taken.left_garbage and for_a_start
        return taken.snapshot

    def under_way(self) -> Iterator[Checkpoint]:
        """The open turns as if they ended now. Those whose `afterwit run` is gone do."""
        if turns := self._ledger.open_turns:
            now = self.snapshot()
            for turn in turns:
                if _is_a_command(turn) and _is_abandoned(turn):
                    self.cut_short(turn, now)
                elif checkpoint := self._checkpoint(turn, now, NO_END):
                    yield checkpoint

    def cut_short(self, turn: Turn, now: Snapshot) -> Recorded:
        return self._close(turn, now, NO_END, CUT_SHORT)

    def excuse(self, turns: list[Turn]) -> None:
        """What has changed since these began is none of their doing."""
        if any(turn.phase != ENDED for turn in turns):
            now = self.snapshot()
            for turn in turns:
                self._restart(turn, now, turn.phase)

    def _restart(self, turn: Turn, now: Snapshot, phase: str) -> None:
        fresh = turn._replace(
            id=_new_id(), started=time.time(), before=self._store.record(now), phase=phase
        )
        self._ledger.turns = [fresh if each == turn else each for each in self._ledger.turns]

    def _begin(self, event: Event, own: list[Turn]) -> Recorded:
        if event.key and any(
            turn.key == event.key for turn in own
        ):  # Some hosts send an event twice.
            return Recorded()
        ledger = self._ledger
        over = [t for t in ledger.turns if _is_abandoned(t) or (t in own and not _is_a_command(t))]
        last = self.snapshot() if any(turn.phase == OPEN for turn in over) else None
        now = self.snapshot(for_a_start=True)
        if time.time() > event.due:
            from afterwit.checkpoints import late_snapshot

            now = late_snapshot.as_it_was(self._store, now, event.due)
        for turn in over:
            if last and turn.phase == OPEN:
                self._close(turn, last, NO_END, CUT_SHORT, event.time)
        ledger.turns = [
            t
            for t in ledger.turns
            if t not in over and (t.session != event.session or _is_a_command(t))
        ]
        before = self._store.record(now)
        ledger.turns.append(
            Turn(
                _new_id(),
                event.session,
                event.key,
                event.subject,
                event.time,
                before,
                event.witness,
            )
        )
        return Recorded()

    def _end(self, event: Event, own: list[Turn]) -> Recorded:
        phases = {END: (OPEN, CUT_SHORT), GO_ON: (OPEN, CUT_SHORT, ENDED), LEAVE: (OPEN,)}[
            event.kind
        ]
        waiting = [
            t for t in own if t.phase in phases and (t.key == event.key or not _is_a_command(t))
        ]
        if not waiting:
            return Recorded()
        turn, now = waiting[-1], self.snapshot()
        if event.kind == LEAVE or (event.key and turn.key and event.key != turn.key):
            return self._close(turn, now, NO_END, CUT_SHORT, event.time)
        if time.time() > event.due:
            from afterwit.checkpoints import late_snapshot

            changes = changes_between(self._store.objects, self._ledger.start_of(turn), now)
            if late_snapshot.is_any_later(self._store, changes, event.due):
                return self._close(turn, now, _ENDED_LATE, ENDED, event.time)
        return self._close(turn, now, "", ENDED, event.time)

    def _close(
        self, turn: Turn, now: Snapshot, doubt: str, phase: str, ended: float = 0.0
    ) -> Recorded:
        ledger, before = self._ledger, self._ledger.start_of(turn)
        checkpoint = self._checkpoint(turn, now, doubt, ended)
        uncommitted: Mapping[str, str] = {}
        if checkpoint:
            self._commit_privately(checkpoint, before, now)
            if self._store.options.mode == "branch":
                checkpoint, uncommitted = self._commit_on_the_branch(checkpoint, before)
            ledger.put(checkpoint)
        if _is_a_command(turn) and (phase == ENDED or _is_abandoned(turn)):
            ledger.turns.remove(turn)
        else:
            self._restart(turn, now, phase)
        skipped = ledger.skipped(checkpoint) if checkpoint else {**before.skipped, **now.skipped}
        return Recorded(checkpoint, skipped, uncommitted)

    def _checkpoint(
        self, turn: Turn, now: Snapshot, doubt: str, ended: float = 0.0
    ) -> Checkpoint | None:
        before = self._ledger.start_of(turn)
        changes = changes_between(self._store.objects, before, now)
        moved, strangers = arrivals(self._store, before, changes, turn.started)
        skipped = {**before.skipped, **now.skipped, **dict.fromkeys(moved, _WAS_UNCOVERED)}
        if not of_files(changes := [change for change in changes if change.path not in skipped]):
            return None
        if before.branch != now.branch and before.has_git and now.has_git:
            doubt = doubt or _SWITCHED
        if strangers:
            doubt = doubt or f"it may have moved in the only copy of {listed(strangers[:3])}"
        records = self._store.record(changes), self._store.record(skipped)
        return Checkpoint(
            turn.id, turn.session, turn.subject, turn.started, ended or time.time(), *records, doubt
        )

    def _commit_privately(self, checkpoint: Checkpoint, before: Snapshot, after: Snapshot) -> None:
        """The ledger is what undo goes by. These let a person look into the store with git alone."""
        git = self._store.objects.git.acting_as(NOBODY)
        first = git.commit_tree(before.tree, [], f"{checkpoint.subject} (before)")
        second = git.commit_tree(after.tree, [first], checkpoint.subject)
        git.run("update-ref", f"refs/turns/{checkpoint.id}", second)

    def _commit_on_the_branch(
        self, checkpoint: Checkpoint, before: Snapshot
    ) -> tuple[Checkpoint, Mapping[str, str]]:
        from afterwit.checkpoints.branch import commit_turn

        ledger = self._ledger
        changes = of_files(ledger.changes(checkpoint.changes))
        sizes = (
            status.st_size
            for status in map(Worktree(self._store).status, (c.path for c in changes))
            if status
        )
        if self._in_hook and (
            len(changes) > _BRIEF_COMMIT_FILES or sum(sizes) > _BRIEF_COMMIT_BYTES
        ):
            raise TooSlowForHook
        has_company = len(ledger.open_turns) > 1 or any(
            c.ended > checkpoint.started for c in ledger.checkpoints
        )
        if reason := checkpoint.doubt or (
            "another session's turn overlapped it" if has_company else ""
        ):
            return checkpoint, {change.path: reason for change in changes}
        commit, left_out = commit_turn(self._store, changes, checkpoint.subject, before)
        return checkpoint._replace(commit=commit, branch=before.branch if commit else ""), left_out


def _is_a_command(turn: Turn) -> bool:
    """`afterwit run` holds a lock on its witness. A host's witness is its transcript."""
    return turn.witness.endswith(".running")


def _is_abandoned(turn: Turn) -> bool:
    witness = Path(turn.witness)
    if not _is_a_command(turn):
        return (
            time.time() - max(turn.started, witness.stat().st_mtime if witness.is_file() else 0)
            > _SILENCE
        )
    try:
        with locked(witness, timeout=0):
            return True
    except Busy:
        return False


def _new_id() -> str:
    return os.urandom(6).hex()
