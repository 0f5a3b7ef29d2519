"""Holding what turns out to have a bad origin, and bringing back what it had replaced."""

from __future__ import annotations

from afterwit.hosts.sessions import is_named
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.draft import Origin
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.read.view import View
from afterwit.memory.write.writer import Writer
from afterwit.notes.note import Note, one_line

_REVOKED = "origin:revoked-session"


def revoke(write: Writer, session: str) -> list[Entry]:
    """In rounds, since what comes back may be from that session too."""
    held: dict[str, Entry] = {}
    while taught := [entry for entry in _taught_by(write, session.strip()) if entry.id not in held]:
        for entry in taught:
            reasons = (*entry.reasons, _REVOKED)
            held[entry.id] = _hold(
                write, entry._replace(status=Status.QUARANTINED, reasons=reasons)
            )
    return list(held.values())


def revoked_sessions(view: View) -> set[str]:
    """Those that a revoked entry came from."""
    revoked = (hold.entry for hold in view.held.holds() if _REVOKED in hold.entry.reasons)
    return {session for entry in revoked for session in entry.note.sessions}


def take_back(write: Writer, text: str, origin: Origin) -> None:
    gist = Note(one_line(text)).gist
    for entry in write.view.copies(""):
        if entry.note.gist == gist and entry.note.by == AGENT.name and entry.is_active:
            note = entry.note.with_fields(source=f"session:{origin.session}#{origin.row}")
            _hold(write, entry._replace(note=note, status=Status.PROPOSED, reasons=(origin.hold,)))


def _hold(write: Writer, entry: Entry) -> Entry:
    gone = write.lookup.retracted(entry.note.supersedes) if entry.note.supersedes else []
    replaced = next(
        (old for old in gone if old.superseded_by == entry.id and not old.reasons), None
    )
    write.hold(entry, replacing=replaced.id if replaced else "")
    if replaced:
        write.admit(replaced._replace(status=Status.ACTIVE, superseded_by=""), "restore")
    return entry


def _taught_by(write: Writer, session: str) -> list[Entry]:
    standing = (
        write.lookup.with_status(status, (), None, everywhere=True)
        for status in (Status.ACTIVE, Status.PROPOSED)
    )
    return [entry for entries in standing for entry in entries if _is_from(entry, session)]


def _is_from(entry: Entry, session: str) -> bool:
    """Of a merged entry or a dream's lesson, any of its sources counts."""
    return any(is_named(name, session) for name in entry.note.sessions)
