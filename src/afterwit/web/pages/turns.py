"""What the agent did to the files, turn by turn."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from datetime import datetime

from afterwit.checkpoints.messages import by_reason
from afterwit.checkpoints.service import Checkpoints
from afterwit.checkpoints.undo import Report
from afterwit.system.errors import UnknownId
from afterwit.web.visit import Done, Visit

_MAX_LINES = 3000
_MAX_LINE_LENGTH = 1000
_CSS_CLASSES = {"+": "added", "-": "removed", "@": "place"}
_SHOWN_HEADERS = ("GIT binary", "rename from", "deleted file", "old mode", "new mode")


def page(visit: Visit) -> Mapping[str, object]:
    """Return the project's turns, and the diff of the chosen one, by default the latest."""
    listing = []
    if visit.memory.project:
        listing = _checkpoints(visit).listing(with_undone=True)
    chosen = _chosen_turn(listing, visit.query.get("id", ""))
    lines = []
    not_shown = []
    if chosen:
        patch = _checkpoints(visit).diff(chosen.checkpoint.id)
        lines = list(_diff_lines(patch.text.decode(errors="replace")))
        not_shown = sorted({change.path for change in chosen.files} - set(patch.files))
    turns = [report.checkpoint for report in listing]
    return {
        "listing": listing,
        "chosen": chosen,
        "when": {turn.id: f"{datetime.fromtimestamp(turn.ended):%d %b, %H:%M}" for turn in turns},
        "not_shown": not_shown,
        "lines": lines[:_MAX_LINES],
        "cut": len(lines) - _MAX_LINES,
    }


def _chosen_turn(listing: list[Report], turn_id: str) -> Report | None:
    for report in listing:
        if not turn_id or report.checkpoint.id == turn_id:
            return report
    if turn_id:
        raise UnknownId("No turn of this project has that id. It may have been let go.")
    return None


def _diff_lines(patch: str) -> Iterator[tuple[str, str]]:
    """Yield each line of a patch with its CSS class. Most of git's headers are left out."""
    is_in_a_hunk = False
    for line in patch.removesuffix("\n").split("\n"):
        if line.startswith("diff --git "):
            is_in_a_hunk = False
            yield "file", _file_name(line)
        elif is_in_a_hunk or line.startswith("@@"):
            is_in_a_hunk = True
            yield _CSS_CLASSES.get(line[:1], "same"), line.removesuffix("\r")[:_MAX_LINE_LENGTH]
        elif line.startswith(_SHOWN_HEADERS):
            yield "place", line.replace("GIT binary patch", "A binary file")


def _file_name(header: str) -> str:
    """Return the name in a `diff --git` line. For a renamed file, that is its new name."""
    # A name may itself contain " b/", so first try for one name that is there twice.
    same_name = re.fullmatch(r'diff --git "?a/(.+?)"? "?b/\1"?', header)
    if same_name:
        return same_name[1]
    return re.split(' "?b/', header)[-1].rstrip('"')


def _undo(visit: Visit) -> Done:
    report = _checkpoints(visit).undo(visit.field("id"), force=bool(visit.field("force")))
    return _report_message(visit, report, "Undone")


def _redo(visit: Visit) -> Done:
    report = _checkpoints(visit).redo(visit.field("id"), force=bool(visit.field("force")))
    return _report_message(visit, report, "Redone")


def _report_message(visit: Visit, report: Report, verb: str) -> Done:
    message = f"{verb}: {len(report.files)} file(s) changed."
    remarks = [*by_reason("Left alone:", report.skipped), *report.notices]
    message = " ".join([message, *remarks])
    return Done(message, then=visit.url("/turns", id=report.checkpoint.id))


def _checkpoints(visit: Visit) -> Checkpoints:
    return Checkpoints(visit.memory.settings, visit.memory.project)


ACTIONS = {"undo": _undo, "redo": _redo}
