"""What the agent did to the files, turn by turn."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime

from afterwit.checkpoints.ledger import Checkpoint
from afterwit.checkpoints.service import Checkpoints
from afterwit.checkpoints.shown import Shown, name_of, state_of
from afterwit.checkpoints.undo import Report
from afterwit.system.errors import NeedsForce, UnknownId
from afterwit.web import diff
from afterwit.web.visit import Done, Offer, Visit, refusal


def page(visit: Visit) -> Mapping[str, object]:
    """Return the project's turns, and the diff of the chosen one, by default the latest."""
    listing = []
    if visit.memory.project:
        listing = _checkpoints(visit).listing(with_undone=True)
    chosen = _chosen_turn(listing, visit.query.get("id", ""))
    if not chosen:
        return {"chosen": None}
    turns = [report.checkpoint for report in listing]
    patch = _checkpoints(visit).diff(chosen.checkpoint.id)
    files = diff.files_in(patch.text.decode(errors="replace"))
    only = visit.query.get("file", "")
    return {
        "listing": listing,
        "chosen": chosen,
        "state": state_of(chosen.checkpoint),
        "title": _title,
        "when": {turn.id: f"{datetime.fromtimestamp(turn.ended):%d %b, %H:%M}" for turn in turns},
        "left_alone": _checkpoints(visit).left_alone(chosen.checkpoint.id),
        "withheld": patch.withheld,
        "by_name": {file.name: file for file in files},
        "diffs": diff.fitted([file for file in files if only in ("", file.name)]),
        "only": only,
    }


def _title(turn: Checkpoint) -> str:
    return turn.subject.removeprefix("agent checkpoint: ")


def _chosen_turn(listing: list[Report], turn_id: str) -> Report | None:
    for report in listing:
        if not turn_id or report.checkpoint.id == turn_id:
            return report
    if turn_id:
        raise UnknownId("No turn of this project has that id. It may have been let go.")
    return None


def _reverse(visit: Visit) -> Done:
    """Undo or redo the turn. The state that the form names says which."""
    turn_id = visit.field("id")
    action = visit.field("action")
    shown = Shown(visit.field("shown"), visit.field("warning"))
    try:
        report = _checkpoints(visit).reverse_as_shown(turn_id, shown)
    except NeedsForce as warning:
        fields = {"id": turn_id, "shown": shown.state, "warning": name_of(warning)}
        offer = Offer(action, f"{action.capitalize()} anyway", fields, "danger")
        then = visit.url("/turns", id=turn_id)
        return refusal(warning, visit.form)._replace(offer=offer, then=then)
    return _report_message(report)._replace(then=visit.url("/turns", id=report.checkpoint.id))


def _report_message(report: Report) -> Done:
    done = "undone" if report.checkpoint.is_undone else "redone"
    counts = f"{len(report.files):,} file(s) changed"
    if report.skipped:
        done = f"partly {done}"
        counts += f", {len(report.skipped):,} left alone"
    left = [f"Left alone: {path}: {why.rstrip('.')}." for path, why in report.skipped.items()]
    return Done(
        f"{done.capitalize()}: “{_title(report.checkpoint)}”. {counts}.",
        is_partial=bool(left),
        details=[*left, *report.notices],
    )


def _checkpoints(visit: Visit) -> Checkpoints:
    return Checkpoints(visit.memory.settings, visit.memory.project)


ACTIONS = {"undo": _reverse, "redo": _reverse}
