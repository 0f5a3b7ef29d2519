"""What an agent is told in the middle of a turn: as a subagent starts, and at a file."""

from __future__ import annotations

from afterwit.config.settings import Settings
from afterwit.hosts.host import MAX_CONTEXT_BYTES, HookEvent
from afterwit.hosts.sessions import Session
from afterwit.memory import signatures
from afterwit.memory.reader import hook_snapshot
from afterwit.reminders.context import Context, watchlist_file
from afterwit.reminders.selection import Reminders
from afterwit.system import files
from afterwit.system.locking import locked
from afterwit.transcripts import tool_files


def prime_subagent(settings: Settings, session: Session, event: HookEvent) -> Context:
    """Return the memory for a subagent, which has nothing of its session's context."""
    project = session.project_at(event.folder)
    reminders = Reminders(settings, session, event.subagent)
    with hook_snapshot(settings, project) as snapshot:
        primed = snapshot.opening("", MAX_CONTEXT_BYTES)
        if event.subagent:
            reminders.note_told(primed.shown)
            reminders.inherit(Reminders(settings, session))
            reminders.watch_notes(snapshot, signatures.of_notes(settings, project))
            reminders.watch_commits()
            reminders.save()
        return Context(primed.text if primed.shown else "", faults=snapshot.notices)


def at_tool(settings: Settings, session: Session, event: HookEvent) -> Context:
    """Return what is known of the files that a tool's call names, and has not been said."""
    project = session.project
    file = watchlist_file(settings, session, event.subagent)
    files.private_folder(settings.home, "sessions")
    # An agent may open several files at once.
    with (
        locked(file.with_suffix(".lock"), timeout=3),
        hook_snapshot(settings, project) as snapshot,
    ):
        reminders = Reminders(settings, session, event.subagent)
        reminders.watch_notes(snapshot, signatures.of_notes(settings, project))
        given = tool_files.named(event.tool_input)
        reminder = reminders.at_files(snapshot, event.folder or session.root, given)
        reminders.save()
        snapshot.record_use([entry.id for entry in reminder.entries])
        return reminder.as_context()._replace(faults=snapshot.notices)
