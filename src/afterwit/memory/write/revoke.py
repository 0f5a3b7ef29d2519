"""Holding what turns out to have a bad origin, and bringing back what it had replaced."""

from __future__ import annotations

from afterwit.hosts.sessions import is_named
from afterwit.memory import policy
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.origin import Origin, Source
from afterwit.memory.policy import Reason, Way
from afterwit.memory.read.whole_text import with_text
from afterwit.memory.write.writer import Writer
from afterwit.notes import procedure
from afterwit.notes.dates import days_before, today
from afterwit.notes.note import Note


def revoke(writer: Writer, session: str) -> list[Entry]:
    """Quarantine all that a session taught. It goes in rounds: what comes back may be its too."""
    held: dict[str, Entry] = {}
    while True:
        taught = [entry for entry in _taught_by(writer, session.strip()) if entry.id not in held]
        if not taught:
            return list(held.values())
        for entry in taught:
            reasons = (*entry.reasons, Reason.REVOKED_SESSION.value)
            held[entry.id] = entry._replace(status=Status.QUARANTINED, reasons=reasons)
            _hold(writer, held[entry.id])


def reconsider(writer: Writer, text: str, origin: Origin) -> None:
    """Ask the policy again about an agent's entry, now that its origin is known."""
    gist = Note(procedure.content_for(text)).gist
    for entry in writer.view.lines_with_id(""):
        if not (entry.is_active and entry.note.by == AGENT.name and entry.note.gist == gist):
            continue
        is_new = entry.note.added >= days_before(today(), 1)  # Else the agent only repeated it.
        is_that_write = is_new and writer.lookup.is_visible(entry, everywhere=False)
        if is_that_write or origin.source is Source.REPEATS_OUTSIDE:
            source = f"session:{origin.session}#{origin.row}".removesuffix("#")
            sourced = entry._replace(note=entry.note.with_fields(source=source))
            decided = writer.decided(sourced, Way.RETAIN, origin)
            if decided.is_held:
                _hold(writer, decided)


def _hold(writer: Writer, entry: Entry) -> None:
    gone = writer.lookup.retracted(entry.note.supersedes) if entry.note.supersedes else []
    replaced = next(
        (old for old in gone if old.superseded_by == entry.id and not old.reasons), None
    )
    writer.hold(entry, replacing=replaced.id if replaced else "")
    if replaced:
        back = writer.with_context_back(with_text(writer.view, replaced))
        back = writer.decided(back._replace(superseded_by=""), Way.RESTORE, Origin())
        writer.store(back, "restore")


def _taught_by(writer: Writer, session: str) -> list[Entry]:
    """Return the entries that have this session among their sources."""
    everywhere = policy.reaches_every_project(writer.actor)
    return [
        entry
        for status in (Status.ACTIVE, Status.PROPOSED)
        for entry in writer.lookup.with_status(status, (), None, everywhere=everywhere)
        if any(is_named(name, session) for name in entry.note.sessions)
    ]
