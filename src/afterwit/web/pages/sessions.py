"""Past sessions: searching them, and reading one."""

from __future__ import annotations

from collections.abc import Mapping

from afterwit.history.record import day
from afterwit.past_work import PastWork
from afterwit.system.errors import BadInput, Declined
from afterwit.web.visit import Visit

_SESSIONS_PER_PAGE = 50
_HITS = 20
_CHARACTERS_PER_PAGE = 60_000
_MAX_START_DIGITS = 9


def list_page(visit: Visit) -> Mapping[str, object]:
    """Return the project's sessions, or else what matches the query."""
    past = PastWork(visit.memory)
    query = visit.query.get("q", "").strip()
    try:
        hits = past.search(query, _HITS) if query else []
        sessions = past.sessions()
    except Declined as refusal:
        return {"refusal": str(refusal), "total": 0}
    end = visit.page_number() * _SESSIONS_PER_PAGE
    return {
        "refusal": "",
        "query": query,
        "hits": hits,
        "sessions": sessions[end - _SESSIONS_PER_PAGE : end],
        "total": len(sessions),
        "has_more": end < len(sessions),
        "day": day,
    }


def session_page(visit: Visit) -> Mapping[str, object]:
    """Return a stretch of one session, and the notes that it taught."""
    start = visit.query.get("start", "0")
    if not start.isdecimal() or len(start) > _MAX_START_DIGITS:
        raise BadInput("There is no such message.")
    past = PastWork(visit.memory)
    page = past.read(visit.query.get("id", ""), int(start), _CHARACTERS_PER_PAGE)
    return {"page": page, "notes": past.taught(page.source.name), "day": day}
