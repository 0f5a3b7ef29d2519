"""Browsing and editing entries."""

from __future__ import annotations

from collections.abc import Mapping

from afterwit.dream.schedule import DreamState
from afterwit.hosts.host import MAX_CONTEXT_BYTES
from afterwit.memory.drives import Drives
from afterwit.memory.model.browsing import Selection
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Outcome
from afterwit.memory.model.prompt_format import BYTES_PER_TOKEN
from afterwit.provenance.verify import why
from afterwit.web.visit import Done, Visit


def shelf(visit: Visit) -> Mapping[str, object]:
    query, project, drive, tag = (
        visit.query.get(key, "") for key in ("q", "project", "drive", "tag")
    )
    wanted = Selection(query, project, drive, tag, "retracted" in visit.query, visit.page_number())
    writable = Drives(visit.memory).writable_mounts()
    return {"wanted": wanted, "shelf": visit.memory.browse(wanted), "writable": writable}


def entry(visit: Visit) -> Mapping[str, object]:
    return {"account": why(visit.memory, visit.query.get("id", ""))}


def told(visit: Visit) -> Mapping[str, object]:
    news = DreamState.load(visit.memory.settings).news
    with visit.memory.snapshot() as snapshot:
        text = snapshot.opening(news, MAX_CONTEXT_BYTES).text
    return {
        "text": text,
        "used": len(text.encode()) // BYTES_PER_TOKEN,
        "budget": visit.memory.settings.prime_tokens,
    }


def _add(visit: Visit) -> Done:
    to, _, scope = visit.field("place").partition(":")
    draft = Draft(
        visit.field("content"), (visit.field("tags"),), is_global=scope == "global", to=to
    )
    return _said(visit.memory.retain(draft), "Remembered.")


def _edit(visit: Visit) -> Done:
    old, tags = visit.field("id"), (visit.field("tags"),)
    outcome = visit.memory.supersede(
        old, Draft(visit.field("content"), tags, to=visit.field("to")), only_these_tags=True
    )
    return _said(outcome, "Saved.")._replace(then=visit.url("/entry", id=outcome.entry.id))


def _retract(visit: Visit) -> Done:
    entry, notice, _ = visit.memory.retract(visit.field("id"), visit.field("to"))
    return (
        Done(f"Retracted. {notice}", then=visit.url("/"))
        if entry.location.owner
        else Done("Retracted.", undo=entry.id)
    )


def _restore(visit: Visit) -> Done:
    return _said(visit.memory.restore(visit.field("id")), "Restored.")


def _quarantine(visit: Visit) -> Done:
    visit.memory.quarantine(visit.field("id"))
    return Done("Held out of every prompt. It now waits under Review.")


def _said(outcome: Outcome, plainly: str) -> Done:
    if outcome.entry.is_held:
        return Done(f"Held for review: {', '.join(outcome.entry.reasons)}.")
    if outcome.entry.conflicts_with:
        return Done(f"{plainly} It contradicts another entry; see Review.")
    return Done(outcome.notice or plainly)


ACTIONS = {
    "add": _add,
    "edit": _edit,
    "retract": _retract,
    "restore": _restore,
    "quarantine": _quarantine,
}
