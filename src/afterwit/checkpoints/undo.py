"""Undo and redo, which are one operation: reversing the last thing done in a turn's name."""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints import branch, journal, parts
from afterwit.checkpoints.ignored_files import open_databases
from afterwit.checkpoints.ledger import Checkpoint, Ledger, Outcome, Pending, new_id
from afterwit.checkpoints.messages import head_moved, listed
from afterwit.checkpoints.recorder import Recorder
from afterwit.checkpoints.undo_plan import Plan
from afterwit.checkpoints.version import Change, Version, file_changes
from afterwit.screen.gate import screen
from afterwit.system.errors import Clash, NeedsForce

# How much a notification names.
_MAX_NAMED_FILES = 8
_PATH_BYTES_LIMIT = 70
_SPARED = "it is ignored, and was changed since. With --force it is put back too"
# By now `undo --force` alone would take the turn before.
_SPARED_BY_UNDO = (
    "it is ignored, and was changed since. To put it back too, redo, and then undo with --force"
)


class NeedsConsent(NeedsForce):
    """Raised when a turn's files may hold the user's work. A yes lets the undo go on."""

    def __init__(self, turn_id: str, reason: str, files: Sequence[Change]) -> None:
        super().__init__(
            f"Nothing was changed, because {reason}. Undoing {turn_id} would change "
            f"{listed([change.path for change in files])}. `--yes` or `--force` goes on, "
            "`-- PATH` takes only some files, and `afterwit redo` takes even that back."
        )
        self.turn_id = turn_id
        self.reason = reason
        self.files = files


class EditsClash(NeedsForce):
    """Raised when an undo or a redo would overwrite later edits."""

    def __init__(self, turn_id: str, paths: Collection[str], way_back: str) -> None:
        super().__init__(
            f"Nothing was changed, because later edits clash with {turn_id} in {listed(paths)}. "
            f"`--force` goes on, and `afterwit {way_back}` takes even that back."
        )
        self.turn_id = turn_id
        self.paths = paths


class Options(NamedTuple):
    """How far an undo or redo may go."""

    force: bool = False  # It may overwrite later edits.
    dry_run: bool = False
    is_agreed: bool = False  # It may take back changes that are perhaps not the agent's.
    is_named: bool = False  # The user asked for just this turn, or for some of its files.


class Report(NamedTuple):
    """A turn, with the files that it changed, or that undoing or redoing it changed."""

    checkpoint: Checkpoint
    files: Sequence[Change]
    skipped: Mapping[str, str]
    moved_the_branch: bool = False
    later: Sequence[Checkpoint] = ()  # The later turns that went with it, oldest first.
    notices: Sequence[str] = ()

    def as_json(self) -> dict[str, object]:
        turn = self.checkpoint
        result: dict[str, object] = {
            "id": turn.id,
            "subject": turn.subject,
            "session": turn.session,
            "time": time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(turn.ended)),
            "files": [change.path for change in self.files],
        }
        optional = {
            "undone": turn.is_undone,
            "doubt": turn.doubt,
            "commit": turn.commit,
            "skipped": dict(self.skipped),
            "later": [other.whole_id for other in self.later],
            "worktrees": list(turn.elsewhere),
            "notices": list(self.notices),
        }
        result.update({key: value for key, value in optional.items() if value})
        return result


class Reversal:
    """Undoing some turns, or redoing them if they are undone: all of them, or none.

    Construction plans it, and refuses if it is risky. `turns` is every turn, even those under way,
    and `chosen` is in the order in which to reverse them.
    """

    def __init__(
        self,
        ledger: Ledger,
        turns: Sequence[Checkpoint],
        chosen: Sequence[parts.Split],
        options: Options,
    ) -> None:
        self._ledger = ledger
        self._turns = turns
        self._chosen = chosen
        self._options = options
        self._steps: dict[str, Change] = {}
        self._skipped: dict[str, str] = {}
        self._branch_move: Sequence[str] = ()
        self._outcomes: list[Outcome] = []
        self._doubt = ""
        batch = new_id()
        for turn, _ in chosen:
            self._add(turn, batch)
        if self._doubt and not (options.force or options.is_agreed or options.dry_run):
            raise NeedsConsent(chosen[-1].part.whole_id, self._doubt, self._files)

    def carry_out(self) -> Report:
        """Change the files, unless this is a dry run, and return the report."""
        if self._options.dry_run:
            turns = [turn for turn, _ in self._chosen]
            report = _report(turns, self._files, self._skipped, self._branch_move)
            return report._replace(checkpoint=report.checkpoint._replace(doubt=self._doubt))
        ledger = self._ledger
        recorder = Recorder(ledger)
        ids = {turn.whole_id for turn, _ in self._chosen}
        recorder.settle([turn for turn in self._turns if turn.id in ids])
        for part, rest in self._chosen:
            if rest:
                ledger.put(part)
                ledger.put(rest)
        steps = [step for _, step in sorted(self._steps.items()) if step.before != step.after]
        record = ledger.store.write_record(steps)
        journal.carry_out(ledger, Pending(self._outcomes, record, self._branch_move))
        # A turn that had changed nothing so far must not count this undo or redo as its own work.
        ids_with_changes = {other.id for other in self._turns}
        recorder.restart([other for other in ledger.turns if other.id not in ids_with_changes])
        parts.rejoin(ledger)
        turns = [outcome.checkpoint for outcome in self._outcomes]
        return _report(turns, self._files, self._skipped, self._branch_move)

    @property
    def _files(self) -> list[Change]:
        return file_changes(step for _, step in sorted(self._steps.items()))

    def _add(self, turn: Checkpoint, batch: str) -> None:
        """Plan to reverse one more turn, on top of those that are planned."""
        ledger = self._ledger
        changes = ledger.changes(turn.reversal or turn.changes)
        planned: dict[str, Version | None] = {path: s.after for path, s in self._steps.items()}
        private = ledger.private_paths(turn)
        yielding = self._yielding_files(turn, changes, private)
        plan = Plan(ledger.store, changes, planned, yielding, open_databases(ledger.store, private))
        self._refuse_if_it_clashes(turn, plan)
        files = file_changes(plan.steps)
        self._doubt = self._doubt or self._why_in_doubt(turn, {step.path for step in files})

        for step in plan.steps:
            first = self._steps.get(step.path, step)
            self._steps[step.path] = step._replace(before=first.before)
        self._skipped |= {**ledger.skipped(turn), **plan.left_alone}
        is_real_undo = not (turn.is_undone or self._options.dry_run)
        self._skipped |= dict.fromkeys(plan.spared, _SPARED_BY_UNDO if is_real_undo else _SPARED)
        self._plan_branch_move(turn)

        reversal = ledger.store.write_record(plan.steps)
        if turn.is_undone and not plan.clashes:
            # After a redo that overwrote nothing, only the turn's own changes are left to reverse.
            reversal = ""
        outcome = turn._replace(
            is_undone=not turn.is_undone,
            toggled=ledger.moment(time.time()),
            reversal=reversal,
            batch=batch,
        )
        self._outcomes.append(Outcome(outcome, _notification_text(outcome, files) if files else ""))

    def _plan_branch_move(self, turn: Checkpoint) -> None:
        earlier = self._branch_move
        move = branch.planned_move(self._ledger.store, turn, earlier[1] if earlier else None)
        if move:
            self._branch_move = [(earlier or move)[0], move[1]]

    def _yielding_files(
        self, turn: Checkpoint, changes: Sequence[Change], private: Collection[str]
    ) -> Collection[str]:
        """Return the ignored files that must not hold up the others, as a growing log would."""
        # A turn that changed only a log must not bar the way to the turns before it.
        is_wanted = self._options.is_named or turn.is_undone
        has_no_others = all(change.path in private for change in file_changes(changes))
        if self._options.force or (is_wanted and has_no_others):
            return ()
        own_versions = {path: sides for path, *sides in self._ledger.changes(turn.changes)}
        # To spare the old place of a moved file, and clear its new one, would leave it nowhere.
        may_have_moved = any(path in private and not before for path, before, _ in changes)
        # What `--force` once overwrote is saved nowhere else, so that is never passed over.
        return {
            path
            for path, before, after in changes
            if path in private and before in own_versions.get(path, ())
            if after or not may_have_moved
        }

    def _refuse_if_it_clashes(self, turn: Checkpoint, plan: Plan) -> None:
        # Going on would drop the only copy of what is to be put back there.
        if turn.reversal and plan.left_alone:
            raise Clash(
                f"Nothing was changed, because {listed(plan.left_alone)} cannot be put back. "
                "Move what is there."
            )
        if not plan.clashes or self._options.force:
            return
        opposite = "undo" if turn.is_undone else "redo"
        raise EditsClash(turn.whole_id, plan.clashes, opposite)

    def _why_in_doubt(self, turn: Checkpoint, paths: set[str]) -> str:
        """Return why undoing these files of a turn may take back work that is not its own."""
        if turn.is_undone or not paths:
            return ""
        if turn.doubt:
            return turn.doubt
        chosen_ids = {other.whole_id for other, _ in self._chosen}
        for other in self._turns:
            overlaps = other.opened < turn.closed and turn.opened < other.closed
            if other.whole_id in chosen_ids or not overlaps:
                continue
            shared = paths & {change.path for change in self._ledger.changes(other.changes)}
            if shared:
                return (
                    f"a turn of the session {other.session} overlapped it, "
                    f"and either may have changed {listed(shared)}"
                )
        return ""


def report_if_just_finished(ledger: Ledger, *, is_undo: bool) -> Report | None:
    """Return the report of an interrupted undo (or redo) that opening the store has finished.

    Whoever repeats a command that was killed wants that one done, and not the next as well.
    """
    finished = ledger.finished
    if not finished:
        return None
    turns = [outcome.checkpoint for outcome in finished.outcomes]
    if turns[0].is_undone != is_undo:
        return None
    skipped = {path: why for turn in turns for path, why in ledger.skipped(turn).items()}
    files = file_changes(ledger.changes(finished.steps))
    return _report(turns, files, skipped, finished.branch_move)


def _report(
    turns: Sequence[Checkpoint],
    files: Sequence[Change],
    skipped: Mapping[str, str],
    branch_move: Sequence[str],
) -> Report:
    first, *later = sorted(turns, key=lambda turn: turn.opened)
    notices = [
        head_moved(f"The turn {turn.whole_id}", turn.head_move) for turn in turns if turn.head_move
    ]
    turn = first._replace(id=first.whole_id)
    return Report(turn, files, skipped, bool(branch_move), later, notices)


def _notification_text(turn: Checkpoint, files: Sequence[Change]) -> str:
    """Return what agents are told of an undo or redo."""
    paths = [change.path for change in files[:_MAX_NAMED_FILES]]
    names = [_quoted(path) for path in paths if _is_safe_to_name(path)]
    changed = ", ".join(names)
    if len(files) > len(names):
        changed += f" and {len(files) - len(names)} more"
    prompt = turn.subject.partition(": ")[2]
    label = _quoted(prompt) if screen(prompt).ok else turn.whole_id
    done = "undone" if turn.is_undone else "redone"
    if turn.part_of:
        done = f"partly {done}"
    return f"The turn {label} was {done}, which changed: {changed}."


def _is_safe_to_name(path: str) -> bool:
    """Return whether a path passes the gate. A cloned project chooses its own file names."""
    if not path.isprintable() or len(path.encode()) >= _PATH_BYTES_LIMIT:
        return False
    name = _quoted(path)
    as_words = Path(name).stem.replace("_", " ")
    return screen(name).ok and screen(as_words).ok


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
