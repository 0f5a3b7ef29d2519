"""What each tool does: read its arguments, call one operation, and return JSON.

A host waits for the server's start, so what only some tools need is imported by those.
"""

from __future__ import annotations

import uuid

from afterwit import briefing
from afterwit.memory.model.draft import Draft, screen_only
from afterwit.memory.model.entry import Status
from afterwit.memory.service import Memory
from afterwit.provenance.verify import verify as verify_entries
from afterwit.server.arguments import Arguments

_DEFAULT_SESSION = f"server-{uuid.uuid4().hex[:12]}"  # A model does not know its session's id.
_OPENING = 1500  # Characters of a session that come with its handoff.
_MAX_HITS = 40
_INDEX_TIMEOUT = 45.0  # Hosts give up on a call after a minute.
_MAX_RESULT_BYTES = 38_000  # Codex and Gemini CLI cut the middle out of a result of 40,000.


def retain(memory: Memory, given: Arguments) -> object:
    draft = Draft(
        given.text("content"),
        given.tags(),
        is_global=given.choice("scope", "project", "global") == "global",
        file=given.text("file"),
        to=given.text("to"),
        source_session=given.text("source_session"),
        source_rowid=given.text("source_rowid"),
    )
    outcome = memory.retain(draft)
    return memory.with_related(outcome).as_json()


def recall(memory: Memory, given: Arguments) -> object:
    if not given.tags():
        given.require(["query"])
    entries = memory.recall(given.text("query"), given.tags(), given.count("limit"))
    return [entry.as_json() for entry in entries]


def history(memory: Memory, given: Arguments) -> object:
    """Search; or give a session's handoff; or read on in it, from `start` or the query's place."""
    from afterwit.past_work import PastWork

    past = PastWork(memory)
    session = given.text("session")
    if not session:
        given.require(["query"])
        hits = past.search(given.text("query"), min(given.count("limit") or 0, _MAX_HITS))
        return [hit.as_json() for hit in hits]
    if given.raw("start") is not None:
        return past.read(session, given.count("start") or 0).as_json()
    if given.text("query"):
        return past.read(session, past.best_message(given.text("query"), session)).as_json()
    handoff = past.handoff(session)
    return {"handoff": handoff.text, **past.read(handoff.session, length=_OPENING).as_json()}


def screen(memory: Memory, given: Arguments) -> object:
    return screen_only(given.text("content")).as_json()


def list_entries(memory: Memory, given: Arguments) -> object:
    names = [status.value for status in Status]
    status = Status(given.choice("status", *names))
    entries = memory.entries(status, given.tags(), given.count("limit"))
    return [entry.as_json() for entry in entries]


def prime(memory: Memory, given: Arguments) -> object:
    return {"text": briefing.preview(memory, given.count("max_tokens"))}


def supersede(memory: Memory, given: Arguments) -> object:
    entry_id = given.text("entry_id")
    draft = Draft(given.text("content"), given.tags(), to=given.text("to"))
    return memory.supersede(entry_id, draft).as_json()


def retract(memory: Memory, given: Arguments) -> object:
    return memory.retract(given.text("entry_id"), given.text("to")).as_json()


def quarantine(memory: Memory, given: Arguments) -> object:
    return memory.quarantine(given.text("entry_id"), given.text("reason")).as_json()


def conflicts(memory: Memory, given: Arguments) -> object:
    return [pair.as_json() for pair in memory.conflicts()]


def search_code(memory: Memory, given: Arguments) -> object:
    from afterwit.code.service import CodeIndex

    code = CodeIndex(memory.settings, memory.project, timeout=_INDEX_TIMEOUT)
    code.notices = memory.notices
    hits = code.search(given.text("query"), given.count("limit"))
    return [hit.as_json() for hit in hits]


def checkout(memory: Memory, given: Arguments) -> object:
    from afterwit.sharing import checkouts

    session = given.text("session") or _DEFAULT_SESSION
    return checkouts.check_out(memory, session).as_json()


def sync(memory: Memory, given: Arguments) -> object:
    """Sync the named checkout, else this server's own, else the drives with their remotes."""
    from afterwit.sharing import checkouts, remotes

    session = given.text("session")
    if session:
        return checkouts.sync(memory, session).as_json()
    if checkouts.exists(memory, _DEFAULT_SESSION):
        return checkouts.sync(memory, _DEFAULT_SESSION).as_json()
    own_drive = remotes.sync_all(memory)[0]
    return {"revision": own_drive.revision}


def compact(memory: Memory, given: Arguments) -> object:
    from afterwit.dream.service import Dreams

    return Dreams(memory).compact(fold=given.flag("apply")).as_json()


def dream(memory: Memory, given: Arguments) -> object:
    """Return the next task if there are no arguments. Otherwise take them as a task's answer."""
    from afterwit.dream.answer import Answer
    from afterwit.dream.service import Dreams

    task_id = given.text("task")
    operations = given.raw("operations")
    if operations is None and not task_id:
        return Dreams(memory).task(_MAX_RESULT_BYTES)
    return Dreams(memory).answer(Answer.of(task_id, operations)).as_json()


def extract(memory: Memory, given: Arguments) -> object:
    from afterwit.provenance.extract import extract as extract_lessons

    entries = extract_lessons(
        memory,
        given.text("session_id"),
        given.path("sessions_db"),
        every=given.flag("all"),
        latest=given.flag("latest"),
        auto_approve=given.flag("auto_approve"),
    )
    return [entry.as_json() for entry in entries]


def verify(memory: Memory, given: Arguments) -> object:
    entry_id = given.text("entry_id")
    if entry_id:
        (verdict,) = verify_entries(memory, [memory.entry(entry_id)], given.path("sessions_db"))
        return verdict._asdict()
    verdicts = verify_entries(memory, memory.entries(), given.path("sessions_db"))
    return [verdict._asdict() for verdict in verdicts]


def quarantine_digest(memory: Memory, given: Arguments) -> object:
    return memory.quarantine_digest().as_json()


def approve(memory: Memory, given: Arguments) -> object:
    return [entry.as_json() for entry in memory.approve([given.text("entry_id")])]


def release(memory: Memory, given: Arguments) -> object:
    return [entry.as_json() for entry in memory.release([given.text("entry_id")])]
