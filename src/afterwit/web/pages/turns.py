"""What the agent did to the files, turn by turn."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from datetime import datetime

from afterwit.checkpoints.service import Checkpoints
from afterwit.system.errors import UnknownId
from afterwit.web.visit import Done, Visit

_MOST_LINES, _LONGEST_LINE = 3000, 1000
_KINDS = {"+": "added", "-": "removed", "@": "place"}


def turns(visit: Visit) -> Mapping[str, object]:
    listing = _checkpoints(visit).listing(with_undone=True) if visit.memory.project else []
    wanted = visit.query.get("id", "")
    chosen = next((each for each in listing if wanted in ("", each.checkpoint.id)), None)
    if wanted and not chosen:
        raise UnknownId("No turn of this project has that id. It may have been let go.")
    patch = _checkpoints(visit).diff(chosen.checkpoint.id).text if chosen else b""
    lines = [*_lines(patch.decode(errors="replace"))]
    when = {
        each.checkpoint.id: f"{datetime.fromtimestamp(each.checkpoint.ended):%d %b, %H:%M}"
        for each in listing
    }
    return {
        "listing": listing,
        "chosen": chosen,
        "when": when,
        "lines": lines[:_MOST_LINES],
        "cut": len(lines) - _MOST_LINES,
    }


def _lines(patch: str) -> Iterator[tuple[str, str]]:
    """Each with its kind. Of git's headers only the file's name is kept."""
    is_in_a_hunk = False
    for line in patch.removesuffix("\n").split("\n"):
        if line.startswith("diff --git "):
            is_in_a_hunk = False
            same = re.fullmatch(r'diff --git "?a/(.+?)"? "?b/\1"?', line)
            yield "file", same[1] if same else re.split(' "?b/', line)[-1].rstrip('"')
        elif is_in_a_hunk := is_in_a_hunk or line.startswith("@@"):
            yield _KINDS.get(line[:1], "same"), line.removesuffix("\r")[:_LONGEST_LINE]
        elif line.startswith(("GIT binary", "rename from", "deleted file", "old mode", "new mode")):
            yield "place", line.replace("GIT binary patch", "A binary file")


def _toggle(visit: Visit) -> Done:
    is_undo, checkpoints = visit.field("action") == "undo", _checkpoints(visit)
    done = (checkpoints.undo if is_undo else checkpoints.redo)(
        visit.field("id"), force=bool(visit.field("force"))
    )
    message = f"{'Undone' if is_undo else 'Redone'}: {len(done.files)} file(s) changed."
    return Done(message, then=visit.url("/turns", id=done.checkpoint.id))


def _checkpoints(visit: Visit) -> Checkpoints:
    return Checkpoints(visit.memory.settings, visit.memory.project)


ACTIONS = {"undo": _toggle, "redo": _toggle}
