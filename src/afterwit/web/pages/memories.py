"""Browsing and editing entries."""

from __future__ import annotations

from collections.abc import Mapping

from afterwit.dream.schedule import Diary
from afterwit.hosts.host import MAX_CONTEXT_BYTES
from afterwit.memory import mounts
from afterwit.memory.browsing import Selection
from afterwit.memory.draft import Draft
from afterwit.memory.entry import Outcome
from afterwit.memory.prime import BYTES_PER_TOKEN
from afterwit.provenance.verify import why
from afterwit.web.visit import Done, Visit


def shelf(visit: Visit) -> Mapping[str, object]:
    query, project, drive, tag = (visit.query.get(key, "") for key in ("q", "project", "drive", "tag"))
    wanted = Selection(query, project, drive, tag, "retracted" in visit.query, visit.page_number())
    writable = [link.owner for link in mounts.mounted(visit.memory.settings.home) if link.is_writable]
    return {"wanted": wanted, "shelf": visit.memory.browse(wanted), "writable": writable}


def entry(visit: Visit) -> Mapping[str, object]:
    return {"account": why(visit.memory, visit.query.get("id", ""))}


def told(visit: Visit) -> Mapping[str, object]:
    settings = visit.memory.settings
    news = Diary.load(settings).news
    tokens = min(settings.prime_tokens, (MAX_CONTEXT_BYTES - len(news) - 1) // BYTES_PER_TOKEN)
    text = f"{visit.memory.prime(tokens)}\n{news}".strip()
    return {"text": text, "used": len(text.encode()) // BYTES_PER_TOKEN, "budget": tokens}


def _add(visit: Visit) -> Done:
    to, _, scope = visit.field("place").partition(":")
    draft = Draft(visit.field("content"), (visit.field("tags"),), is_global=scope == "global", to=to)
    return _said(visit.memory.retain(draft), "Remembered.")


def _edit(visit: Visit) -> Done:
    old, tags = visit.field("id"), (visit.field("tags"),)
    outcome = visit.memory.edit(old, Draft(visit.field("content"), tags, to=visit.field("to")))
    return _said(outcome, "Saved.")._replace(then=visit.url("/entry", id=outcome.entry.id))


def _retract(visit: Visit) -> Done:
    entry = visit.memory.retract(visit.field("id"), visit.field("to")).entry
    return Done("Retracted.", undo="" if entry.location.owner else entry.id)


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


ACTIONS = {"add": _add, "edit": _edit, "retract": _retract, "restore": _restore, "quarantine": _quarantine}
