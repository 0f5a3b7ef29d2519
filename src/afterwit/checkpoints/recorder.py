"""Opening and closing turns. All of it runs under the store's lock."""

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints import capture, linked_worktrees, liveness, losses, privacy
from afterwit.checkpoints.draft import Draft
from afterwit.checkpoints.ignored_files import GREW, REBUILT
from afterwit.checkpoints.ledger import (
    BACKGROUND,
    CUT_SHORT,
    ENDED,
    OPEN,
    Checkpoint,
    Ledger,
    QuietTurn,
    Turn,
    new_id,
)
from afterwit.checkpoints.messages import by_reason, subject_of
from afterwit.checkpoints.scan import TooSlowForHook
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.version import Change, file_changes, parent_of
from afterwit.checkpoints.worktree import Worktree

# The kinds of event.
BEGIN = "begin"
MOVED = "moved"  # The turn goes on in another work tree too.
END = "end"
END_AGAIN = "end after going on"  # The turn ends again, after another hook made the agent go on.
SUBAGENT_END = "subagent end"  # It matters only if the subagent has outlived its turn.
SESSION_END = "leave"  # The session ends, or leaves the project.

_PHASES_CLOSED_BY = {
    END: (OPEN, CUT_SHORT, BACKGROUND, ENDED),
    END_AGAIN: (OPEN, CUT_SHORT, BACKGROUND, ENDED),
    SUBAGENT_END: (ENDED,),
    SESSION_END: (OPEN, BACKGROUND),
}

_ENDED_LATE = "its end was recorded late, so its changes may include yours"
_COPY_OF_IGNORED = "it came from an ignored file"
_MAX_HOOK_COMMIT_FILES = 30
_MAX_HOOK_COMMIT_BYTES = 500_000


class Event(NamedTuple):
    """The beginning or end of a turn. The inbox stores it as a list, so the order is fixed."""

    kind: str
    session: str
    key: str = ""  # The host's own id for the turn.
    subject: str = ""  # With secrets masked. If it is empty, the turn before gives it.
    liveness_file: str = ""  # Shows whether the agent is still at work.
    time: float = 0.0
    due: float = float("inf")  # The time after which the caller will not wait.
    offset: int = 0  # The transcript's size when the turn began.
    has_background: bool = False  # Whether work goes on in the background.
    elsewhere: Sequence[str] = ()  # Other work trees that the turn has reached.
    is_backdated: bool = False  # The turn began at `time`, which is long past.
    doubt: str = ""  # Why not all of the turn's changes may be the agent's own.


class Recorded(NamedTuple):
    """What the user should hear of an event."""

    checkpoint: Checkpoint | None = None  # The new one, if any.
    skipped: Mapping[str, str] = {}  # The paths that it leaves out, each with the reason.
    uncommitted: Mapping[str, str] = {}  # The same for its commit on the branch.
    files: int = 0  # How many it has.


class Recorder:
    """Records events in a ledger. With `in_hook`, slow work raises `TooSlowForHook` instead.

    `agent` is the session in whose shell this runs, if any.
    """

    def __init__(self, ledger: Ledger, *, in_hook: bool = False, agent: str = "") -> None:
        self._ledger = ledger
        self._store = ledger.store
        self._in_hook = in_hook
        self._agent = agent

    def record(self, event: Event) -> Recorded:
        """Begin, move or end a turn, and save the ledger."""
        self._follow(event)
        self._reopen_resumed_turns()
        result = Recorded()
        if event.kind == BEGIN:
            self._begin(event)
        elif event.kind != MOVED:
            result = self._end(event)
        self._ledger.save()
        return result

    def snapshot(self, *, is_turn_start: bool = False) -> Snapshot:
        """Take a snapshot. Unless a turn starts, what an unfinished turn left out stays out."""
        ledger = self._ledger
        starts = None
        if not is_turn_start:
            starts = [ledger.start_of(turn) for turn in ledger.running_turns]
        taken = capture.take(self._store, starts, in_hook=self._in_hook)
        if is_turn_start:
            ledger.has_garbage |= taken.left_garbage
        ledger.size += taken.bytes_added
        return taken.snapshot

    def preview_running_turns(self) -> Iterator[Checkpoint]:
        """Yield the checkpoints that the running turns would have if they ended now.

        A turn whose `afterwit run` is gone does end, and goes into the ledger instead.
        """
        self._reopen_resumed_turns()
        turns = self._ledger.running_turns
        if not turns:
            return
        now = self.snapshot()
        for turn in turns:
            if liveness.is_run_command(turn) and liveness.is_silent(turn):
                self.cut_short(turn, now)
                continue
            draft = Draft(self._ledger, turn, now, time.time())
            if self._is_agents_work(turn, draft):
                yield draft.checkpoint(self._doubt(turn, draft, None))

    def cut_short(self, turn: Turn, now: Snapshot, ended: float = 0.0) -> Recorded:
        """Close a turn whose end hook has not come."""
        return self._close(turn, now, CUT_SHORT, ended or time.time())

    def settle(self, previews: Sequence[Checkpoint]) -> None:
        """Put these previews of running turns into the ledger, and start those turns again."""
        ids = {preview.id for preview in previews}
        turns = [turn for turn in self._ledger.running_turns if turn.id in ids]
        if not turns:
            return
        now = self.snapshot()
        for turn in turns:
            self._commit_in_store(turn, now)
            self._restart_from(turn, now, BACKGROUND if turn.phase == BACKGROUND else CUT_SHORT)
        for preview in previews:
            self._ledger.put(preview)

    def restart(self, turns: list[Turn]) -> None:
        """Start these turns again from here, since what has changed is none of their doing."""
        if all(turn.phase == ENDED for turn in turns):
            return
        now = self.snapshot()
        for turn in turns:
            self._restart_from(turn, now, turn.phase)

    def _restart_from(self, turn: Turn, now: Snapshot, phase: str) -> None:
        started = time.time()
        restarted = turn._replace(
            id=new_id(),
            started=started,
            opened=self._ledger.moment(started),
            before=self._store.write_record(now),
            phase=phase,
            offset=liveness.transcript_size(turn.liveness_file),
            has_background=phase == BACKGROUND or (turn.has_background and phase != ENDED),
            others="",
            doubt="",
        )
        self._ledger.replace_turn(turn, restarted)

    def _follow(self, event: Event) -> None:
        """Note where the session's turn now works, and where its transcript has gone with it."""
        turn = self._ledger.turn_of(event.session)
        if not turn or liveness.is_run_command(turn) or event.liveness_file.endswith(".running"):
            return
        transcript = event.liveness_file or turn.liveness_file
        is_same_transcript = Path(transcript).name == Path(turn.liveness_file).name
        followed = turn._replace(
            liveness_file=transcript,
            offset=turn.offset if is_same_transcript else 0,
            elsewhere=sorted({*turn.elsewhere, *event.elsewhere}),
        )
        self._ledger.replace_turn(turn, followed)

    def _reopen_resumed_turns(self) -> None:
        """Open again each turn that was cut short, and whose agent has since gone on."""
        for turn in self._ledger.turns:
            if turn.phase == CUT_SHORT and _has_gone_on(turn):
                self._ledger.replace_turn(turn, turn._replace(phase=OPEN))

    def _begin(self, event: Event) -> None:
        ledger = self._ledger
        known_keys = {turn.key for turn in ledger.turns if turn.session == event.session}
        if event.key and event.key in known_keys:  # Some hosts send an event twice.
            return
        previous = ledger.turn_of(event.session)
        unclosed = [turn for turn in ledger.turns if _must_close(turn, event)]
        end_of_unclosed = self.snapshot() if unclosed else None
        start = self._start_of(event)
        if end_of_unclosed:
            for turn in unclosed:
                self.cut_short(turn, end_of_unclosed, event.time)

        ledger.turns = [turn for turn in ledger.turns if _may_go_on(turn, event)]
        new_turn = Turn(
            id=new_id(),
            session=event.session,
            key=event.key,
            subject=event.subject or (previous.subject if previous else subject_of("")),
            started=event.time,
            before=self._store.write_record(start),
            liveness_file=event.liveness_file,
            opened=ledger.moment(event.time),
            offset=event.offset,
            has_background=event.has_background or bool(previous and previous.has_background),
            elsewhere=previous.elsewhere if previous and previous.has_background else (),
            doubt=event.doubt,
        )
        ledger.turns.append(new_turn)

    def _start_of(self, event: Event) -> Snapshot:
        start = self.snapshot(is_turn_start=True)
        if event.is_backdated:
            return linked_worktrees.rewind(self._store, start, event.time)
        if time.time() > event.due:
            from afterwit.checkpoints import late_snapshot

            return late_snapshot.rewind(self._store, start, event.due)
        return start

    def _end(self, event: Event) -> Recorded:
        turn = self._turn_ended_by(event)
        if not turn:
            return Recorded()
        is_after_its_end = turn.phase == ENDED and event.kind != END_AGAIN
        if is_after_its_end and event.kind == END and not _has_gone_on(turn):
            return Recorded()  # Some hosts send an event twice.
        if is_after_its_end:
            turn = turn._replace(phase=BACKGROUND, has_background=True)
        now = self.snapshot()
        if event.kind in (SESSION_END, SUBAGENT_END):
            return self._close(turn, now, ENDED, event.time)
        phase = BACKGROUND if event.has_background else ENDED
        if event.key and turn.key and event.key != turn.key:  # It is another turn's end.
            return self._close(turn, now, phase, event.time)
        return self._close(turn, now, phase, event.time, event)

    def _turn_ended_by(self, event: Event) -> Turn | None:
        """Return the session's latest turn that this event can close."""
        phases = _PHASES_CLOSED_BY[event.kind]
        for turn in reversed(self._ledger.turns):
            if turn.session != event.session or turn.phase not in phases:
                continue
            if turn.key == event.key or not liveness.is_run_command(turn):
                return turn
        return None

    def _close(
        self, turn: Turn, now: Snapshot, phase: str, ended: float, end_hook: Event | None = None
    ) -> Recorded:
        """Put a turn's checkpoint, if it has one, into the ledger, and leave it in this phase."""
        ledger = self._ledger
        draft = Draft(ledger, turn, now, ended)
        result = Recorded(skipped=draft.skipped)
        if self._is_agents_work(turn, draft):
            result = self._keep(turn, draft, now, self._doubt(turn, draft, end_hook))
        elif turn.phase == OPEN:
            head_move = draft.head_move if draft.is_empty else ()  # Or else the user moved it.
            ledger.note_quiet_turn(QuietTurn(turn.opened, turn.session, head_move))

        if result.checkpoint and result.checkpoint.commit:
            now = now._replace(tip=result.checkpoint.commit)
        if liveness.is_run_command(turn) and (phase == ENDED or liveness.is_silent(turn)):
            ledger.turns.remove(turn)
        else:  # The agent may yet go on.
            self._restart_from(turn, now, phase)
        return result

    def _keep(self, turn: Turn, draft: Draft, now: Snapshot, doubt: str) -> Recorded:
        checkpoint = draft.checkpoint(doubt)
        uncommitted: Mapping[str, str] = {}
        self._commit_in_store(turn, now)
        if self._store.options.mode == "branch":
            checkpoint, uncommitted = self._commit_on_branch(checkpoint, draft.before)
            uncommitted = {**uncommitted, **dict.fromkeys(draft.copies, _COPY_OF_IGNORED)}
        new_losses = self._new_losses(turn, draft)
        self._ledger.put(checkpoint)
        self._credit_elsewhere(turn, draft.changes, checkpoint.closed)
        losses.announce(self._store, by_reason("Undo cannot take back", new_losses))
        skipped = {path: why for path, why in draft.skipped.items() if path not in draft.losses}
        return Recorded(checkpoint, skipped, uncommitted, len(file_changes(draft.changes)))

    def _new_losses(self, turn: Turn, draft: Draft) -> Mapping[str, str]:
        """Return a turn's losses, without the logs and builds that its session has heard of."""
        if {GREW, REBUILT}.isdisjoint(draft.losses.values()):
            return draft.losses
        ledger = self._ledger
        earlier = (other for other in ledger.checkpoints if other.session == turn.session)
        heard = {
            _topic(path, why)
            for other in earlier
            for path, why in ledger.skipped(other).items()
            if why in (GREW, REBUILT)
        }
        return {path: why for path, why in draft.losses.items() if _topic(path, why) not in heard}

    @staticmethod
    def _is_agents_work(turn: Turn, draft: Draft) -> bool:
        if draft.is_empty:
            return False
        if not turn.liveness_file or liveness.is_run_command(turn):
            return True
        from afterwit.checkpoints import authorship

        return not authorship.is_only_talk(turn)

    def _doubt(self, turn: Turn, draft: Draft, end_hook: Event | None) -> str:
        """Return why the way in which a turn ended may have let in the user's changes, or ""."""
        worktree = Worktree(self._store)
        is_in_background = turn.has_background and turn.phase != OPEN
        if end_hook and (end_hook.kind == END_AGAIN or not is_in_background):
            if time.time() <= end_hook.due:
                return ""
            from afterwit.checkpoints import late_snapshot

            is_late = late_snapshot.any_changed_after(self._store, draft.changes, end_hook.due)
            return _ENDED_LATE if is_late else ""
        from afterwit.checkpoints import authorship

        if is_in_background:
            return authorship.doubt_in_background(worktree, turn, draft.paths)
        return authorship.doubt_without_end_hook(
            worktree, turn, draft.paths, is_asked_by_agent=turn.session == self._agent
        )

    def _credit_elsewhere(self, author: Turn, changes: Sequence[Change], closed: float) -> None:
        """Keep the turns that are waiting from counting these changes as their own."""
        ledger = self._ledger
        for turn in ledger.turns:
            if turn.id == author.id or turn.phase not in (CUT_SHORT, BACKGROUND):
                continue
            earlier = ledger.changes(turn.others) if turn.others else []
            latest = {change.path: change for change in (*earlier, *changes)}
            credited = turn._replace(others=self._store.write_record(list(latest.values())))
            if not turn.has_background:  # Whatever it goes on to do comes after this.
                credited = credited._replace(opened=ledger.moment(closed))
            ledger.replace_turn(turn, credited)

    def _commit_in_store(self, turn: Turn, after: Snapshot) -> None:
        """Commit both snapshots, so that a person can look into the store with git alone.

        Undo does not use these commits: it goes by the ledger.
        """
        before = self._ledger.start_of(turn)
        before_commit = self._store.write_commit(before.tree, [], f"{turn.subject} (before)")
        after_commit = self._store.write_commit(after.tree, [before_commit], turn.subject)
        self._store.objects.git.run("update-ref", f"refs/turns/{turn.id}", after_commit)

    def _commit_on_branch(
        self, checkpoint: Checkpoint, before: Snapshot
    ) -> tuple[Checkpoint, Mapping[str, str]]:
        """Return the checkpoint with its commit, and the files left out, each with the reason."""
        from afterwit.checkpoints.branch import commit_turn

        changes = file_changes(self._ledger.public_changes(checkpoint))
        changes = privacy.without_ignored(self._store, changes)
        if not changes:
            return checkpoint, {}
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
        if any(turn.id != checkpoint.id for turn in self._ledger.open_turns):
            return True
        return any(other.closed > checkpoint.opened for other in self._ledger.checkpoints)


def _topic(path: str, why: str) -> tuple[str, str]:
    """Return what a loss shares with its repeats. A build's names change, and its folder stays."""
    if why == REBUILT:
        return parent_of(path).partition("/")[0], why
    return path, why


def _has_gone_on(turn: Turn) -> bool:
    """Return whether the transcript shows that the agent ran a tool after its turn was closed."""
    if liveness.transcript_size(turn.liveness_file) <= turn.offset:
        return False
    from afterwit.checkpoints import authorship

    return authorship.has_run_a_tool(turn)


def _is_replaced(turn: Turn, begin: Event) -> bool:
    """Return whether a new turn takes this one's place. A host runs one at a time per session."""
    return turn.session == begin.session and not liveness.is_run_command(turn)


def _must_close(turn: Turn, begin: Event) -> bool:
    """Return whether what a turn has done so far must be put aside before a new one begins."""
    if turn.phase in (OPEN, BACKGROUND):
        return _is_replaced(turn, begin) or liveness.is_silent(turn)
    return turn.has_background and _is_replaced(turn, begin)


def _may_go_on(turn: Turn, begin: Event) -> bool:
    """Return whether a turn's start is still needed. One may wait for approval for days."""
    if _is_replaced(turn, begin):
        return False
    if turn.phase == OPEN:
        return True
    if turn.phase == ENDED or liveness.is_run_command(turn):
        return not liveness.is_silent(turn)
    return not liveness.is_forgotten(turn)
