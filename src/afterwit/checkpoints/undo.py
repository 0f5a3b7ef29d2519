"""Undo and redo, which are one operation: reversing the last thing that was done in a turn's name."""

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
from afterwit.checkpoints.version import Change, of_files
from afterwit.screen.gate import screen
from afterwit.system.errors import Clash, NeedsForce


class Report(NamedTuple):
    """A turn, with the files that it changed, or that undoing or redoing it did."""

    checkpoint: Checkpoint
    files: Sequence[Change]
    skipped: Mapping[str, str]
    moved_the_branch: bool = False

    def as_json(self) -> dict[str, object]:
        turn = self.checkpoint
        about = {"id": turn.id, "subject": turn.subject, "session": turn.session}
        when = time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(turn.ended))
        optional = {
            "undone": turn.is_undone,
            "doubt": turn.doubt,
            "commit": turn.commit,
            "skipped": dict(self.skipped),
        }
        files = [change.path for change in self.files]
        return {
            **about,
            "time": when,
            "files": files,
            **{key: value for key, value in optional.items() if value},
        }


def toggle(
    ledger: Ledger, turns: list[Checkpoint], turn: Checkpoint, *, force: bool, dry_run: bool
) -> Report:
    """`turns` includes those that are still under way."""
    store, verb = ledger.store, "redo" if turn.is_undone else "undo"
    plan = Plan(store, ledger.changes(turn.reversal or turn.changes))
    if (
        turn.reversal and plan.left_alone
    ):  # Going on would drop the only copy of what is to be put back there.
        raise Clash(
            f"Nothing was changed, because {listed(plan.left_alone)} cannot be put back. Move what is there."
        )
    if not force and (objection := _objection(ledger, turns, turn, plan)):
        way_back = "undo" if turn.is_undone else "redo"
        raise NeedsForce(
            f"Nothing was changed, because {objection}. `afterwit {verb} {turn.id} --force` goes on, and "
            f"`afterwit {way_back}` takes even that back."
        )
    move, steps = branch.move_for(store, turn), store.record(plan.steps)
    skipped = {**ledger.skipped(turn), **plan.left_alone}
    if dry_run:
        return Report(turn, of_files(plan.steps), skipped, bool(move))

    # After a redo that overwrote nothing, the turn's own changes are again all that there is to reverse.
    keeps_steps = not turn.is_undone or plan.clashes
    outcome = turn._replace(
        is_undone=not turn.is_undone, toggled=time.time(), reversal=steps if keeps_steps else ""
    )
    recorder = Recorder(ledger)
    for still_open in [each for each in ledger.open_turns if each.id == turn.id]:
        recorder.cut_short(still_open, recorder.snapshot())
    journal.carry_out(ledger, Pending(outcome, steps, move, _news(outcome, of_files(plan.steps))))
    recorder.excuse([each for each in ledger.turns if each.id not in {other.id for other in turns}])
    return Report(outcome, of_files(plan.steps), skipped, bool(move))


def just_finished(ledger: Ledger, *, an_undo: bool) -> Report | None:
    """Whoever repeats a command that was killed wants that one done, and not the next as well."""
    if not (done := ledger.finished) or done.outcome.is_undone != an_undo:
        return None
    return Report(
        done.outcome,
        of_files(ledger.changes(done.steps)),
        ledger.skipped(done.outcome),
        bool(done.move),
    )


def _objection(ledger: Ledger, turns: list[Checkpoint], turn: Checkpoint, plan: Plan) -> str:
    paths = {step.path for step in of_files(plan.steps)}
    if plan.clashes:
        return f"later edits clash with it in {listed(plan.clashes)}"
    if turn.is_undone or not paths:
        return ""
    if turn.doubt:
        return f"{turn.doubt}: {listed(paths)}"
    for other in turns:
        overlaps = other.id != turn.id and other.started < turn.ended and turn.started < other.ended
        if overlaps and (
            shared := paths & {change.path for change in ledger.changes(other.changes)}
        ):
            return f"a turn of the session {other.session} overlapped it, and either may have changed {listed(shared)}"
    return ""


def _news(turn: Checkpoint, files: Sequence[Change]) -> str:
    """A cloned project chooses its own file names, so they pass the gate."""
    names = [
        json.dumps(c.path, ensure_ascii=False)
        for c in files[:8]
        if c.path.isprintable() and len(c.path.encode()) < 70
    ]
    shown = [
        name
        for name in names
        if screen(name).ok and screen(" ".join(Path(name).stem.split("_"))).ok
    ]
    more = f" and {len(files) - len(shown)} more" if len(files) > len(shown) else ""
    prompt = turn.subject.partition(": ")[2]
    which = json.dumps(prompt, ensure_ascii=False) if screen(prompt).ok else turn.id
    return f"The turn {which} was {'undone' if turn.is_undone else 'redone'}, which changed: {', '.join(shown)}{more}."
