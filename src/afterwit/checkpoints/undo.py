"""Undo and redo, which are one operation: reversing the last thing done in a turn's name."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints import branch, journal
from afterwit.checkpoints.ledger import Checkpoint, Ledger, Pending
from afterwit.checkpoints.messages import listed
from afterwit.checkpoints.recorder import Recorder
from afterwit.checkpoints.undo_plan import Plan
from afterwit.checkpoints.version import Change, file_changes
from afterwit.screen.gate import screen
from afterwit.system.errors import Clash, NeedsForce

# How much a notification names.
_MAX_NAMED_FILES = 8
_PATH_BYTES_LIMIT = 70


class Report(NamedTuple):
    """A turn, with the files that it changed, or that undoing or redoing it changed."""

    checkpoint: Checkpoint
    files: Sequence[Change]
    skipped: Mapping[str, str]
    moved_the_branch: bool = False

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
        }
        result.update({key: value for key, value in optional.items() if value})
        return result


def undo_or_redo(
    ledger: Ledger, turns: list[Checkpoint], turn: Checkpoint, *, force: bool, dry_run: bool
) -> Report:
    """Undo `turn`, or redo it if it is undone. `turns` is every turn, even those under way."""
    store = ledger.store
    plan = Plan(store, ledger.changes(turn.reversal or turn.changes))
    # Going on would drop the only copy of what is to be put back there.
    if turn.reversal and plan.left_alone:
        raise Clash(
            f"Nothing was changed, because {listed(plan.left_alone)} cannot be put back. "
            "Move what is there."
        )
    if not force:
        _refuse_if_risky(ledger, turns, turn, plan)

    branch_move = branch.planned_move(store, turn)
    steps_record = store.write_record(plan.steps)
    files = file_changes(plan.steps)
    skipped = {**ledger.skipped(turn), **plan.left_alone}
    if dry_run:
        return Report(turn, files, skipped, moved_the_branch=bool(branch_move))

    reversal = steps_record
    if turn.is_undone and not plan.clashes:
        # After a redo that overwrote nothing, the turn's own changes are all there is to reverse.
        reversal = ""
    outcome = turn._replace(is_undone=not turn.is_undone, toggled=time.time(), reversal=reversal)

    recorder = Recorder(ledger)
    for open_turn in ledger.open_turns:
        if open_turn.id == turn.id:
            recorder.cut_short(open_turn, recorder.snapshot())
    notification = _notification_text(outcome, files)
    journal.carry_out(ledger, Pending(outcome, steps_record, branch_move, notification))
    # A turn that had changed nothing so far must not count this undo or redo as its own work.
    ids_with_changes = {other.id for other in turns}
    recorder.restart([other for other in ledger.turns if other.id not in ids_with_changes])
    return Report(outcome, files, skipped, moved_the_branch=bool(branch_move))


def report_if_just_finished(ledger: Ledger, *, is_undo: bool) -> Report | None:
    """Return the report of an interrupted undo (or redo) that opening the store has finished.

    Whoever repeats a command that was killed wants that one done, and not the next as well.
    """
    finished = ledger.finished
    if not finished or finished.outcome.is_undone != is_undo:
        return None
    return Report(
        finished.outcome,
        file_changes(ledger.changes(finished.steps)),
        ledger.skipped(finished.outcome),
        moved_the_branch=bool(finished.branch_move),
    )


def _refuse_if_risky(ledger: Ledger, turns: list[Checkpoint], turn: Checkpoint, plan: Plan) -> None:
    reason = _why_force_is_needed(ledger, turns, turn, plan)
    if not reason:
        return
    if turn.is_undone:
        command = "redo"
        opposite = "undo"
    else:
        command = "undo"
        opposite = "redo"
    raise NeedsForce(
        f"Nothing was changed, because {reason}. `afterwit {command} {turn.id} --force` goes on, "
        f"and `afterwit {opposite}` takes even that back."
    )


def _why_force_is_needed(
    ledger: Ledger, turns: list[Checkpoint], turn: Checkpoint, plan: Plan
) -> str:
    """Return why the plan may overwrite work that is not the turn's, or ""."""
    if plan.clashes:
        return f"later edits clash with it in {listed(plan.clashes)}"
    paths = {step.path for step in file_changes(plan.steps)}
    if turn.is_undone or not paths:
        return ""
    if turn.doubt:
        return f"{turn.doubt}: {listed(paths)}"
    for other in turns:
        overlaps = other.started < turn.ended and turn.started < other.ended
        if other.id == turn.id or not overlaps:
            continue
        shared = paths & {change.path for change in ledger.changes(other.changes)}
        if shared:
            return (
                f"a turn of the session {other.session} overlapped it, "
                f"and either may have changed {listed(shared)}"
            )
    return ""


def _notification_text(turn: Checkpoint, files: Sequence[Change]) -> str:
    """Return what agents are told of an undo or redo."""
    paths = [change.path for change in files[:_MAX_NAMED_FILES]]
    names = [_quoted(path) for path in paths if _is_safe_to_name(path)]
    changed = ", ".join(names)
    if len(files) > len(names):
        changed += f" and {len(files) - len(names)} more"
    prompt = turn.subject.partition(": ")[2]
    label = _quoted(prompt) if screen(prompt).ok else turn.id
    done = "undone" if turn.is_undone else "redone"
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
