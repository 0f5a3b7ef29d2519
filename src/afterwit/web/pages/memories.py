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


def list_page(visit: Visit) -> Mapping[str, object]:
    """Return one page of the entries that match the search and the filters."""
    wanted = Selection(
        query=visit.query.get("q", ""),
        project=visit.query.get("project", ""),
        drive=visit.query.get("drive", ""),
        tag=visit.query.get("tag", ""),
        is_retracted="retracted" in visit.query,
        page=visit.page_number(),
    )
    writable = Drives(visit.memory).writable_mounts()
    return {"wanted": wanted, "listing": visit.memory.browse(wanted), "writable": writable}


def entry_page(visit: Visit) -> Mapping[str, object]:
    """Return one entry, with its origin, history and use."""
    return {"explanation": why(visit.memory, visit.query.get("id", ""))}


def context_page(visit: Visit) -> Mapping[str, object]:
    """Return what the next session would be told, without counting that as use."""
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
    return _outcome_message(visit.memory.retain(draft), "Remembered.")


def _edit(visit: Visit) -> Done:
    draft = Draft(visit.field("content"), tags=(visit.field("tags"),), to=visit.field("to"))
    outcome = visit.memory.supersede(visit.field("id"), draft, only_these_tags=True)
    done = _outcome_message(outcome, "Saved.")
    return done._replace(then=visit.url("/entry", id=outcome.entry.id))


def _retract(visit: Visit) -> Done:
    outcome = visit.memory.retract(visit.field("id"), visit.field("to"))
    if outcome.entry.location.owner:  # It was in a mounted drive.
        return Done(f"Retracted. {outcome.notice}", then=visit.url("/"))
    return Done("Retracted.", undo=outcome.entry.id)


def _restore(visit: Visit) -> Done:
    return _outcome_message(visit.memory.restore(visit.field("id")), "Restored.")


def _quarantine(visit: Visit) -> Done:
    visit.memory.quarantine(visit.field("id"))
    return Done("Held out of every prompt. It now waits under Review.")


def _outcome_message(outcome: Outcome, success: str) -> Done:
    """Return the message for a write. `success` is what to say if nothing is amiss."""
    if outcome.entry.is_held:
        return Done(f"Held for review: {', '.join(outcome.entry.reasons)}.")
    if outcome.entry.conflicts_with:
        return Done(f"{success} It contradicts another entry; see Review.")
    return Done(outcome.notice or success)


ACTIONS = {
    "add": _add,
    "edit": _edit,
    "retract": _retract,
    "restore": _restore,
    "quarantine": _quarantine,
}
