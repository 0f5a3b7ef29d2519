"""What a session or a subagent is told at its start, and when it first opens a file."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from afterwit import briefing
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.dream.schedule import take_news
from afterwit.hosts import instruction_files
from afterwit.hosts.host import MAX_CONTEXT_BYTES, HookEvent
from afterwit.hosts.sessions import Session
from afterwit.memory import signatures
from afterwit.memory.reader import hook_snapshot
from afterwit.reminders.context import Context, watchlist_file
from afterwit.reminders.selection import Reminders
from afterwit.system import files
from afterwit.system.errors import AfterwitError
from afterwit.system.locking import locked
from afterwit.transcripts import tool_files

if TYPE_CHECKING:
    from afterwit.memory.snapshot import Snapshot

_STILL_INDEXING = -1  # As `heard_until`: what a worker is about to index is no news.


def prime(settings: Settings, session: Session, event: HookEvent, max_bytes: int) -> Context:
    """Return what a session starts with, including the news of the latest dreams."""
    project = _project_of(session, event)
    stamp = signatures.of_notes(settings, project)
    card = briefing.Card() if event.is_resumed else briefing.card_for(settings, project, session)
    with hook_snapshot(settings, project) as snapshot:
        now = time.time_ns()
        dreams = take_news(settings)
        loaded = instruction_files.loaded_by(session.name, event.folder)
        primed = briefing.compose(snapshot, dreams.news, card, max_bytes, loaded)
        shown = primed.shown
        # Where a host needs it for each call of the model, it counts as used only once.
        new_to_it = [entry_id for entry_id in shown if entry_id not in session.shown]
        snapshot.record_use(new_to_it, begins_a_session=not (session.turns or session.is_primed))
        question = snapshot.question_for_the_user
        for_the_user = [f"afterwit: {question}"] if question else []
        if "learned" in dreams.untold and not settings.shows_status:
            for_the_user.append(dreams.news)  # What a model has added is never added in silence.
        return Context(
            text=primed.text,
            shown=shown,
            has_more=not primed.is_whole,
            heard_until=_STILL_INDEXING if snapshot.is_sample else now,
            notes_stamp=stamp,
            faults=[*snapshot.notices, *card.faults],
            for_the_user=" ".join(for_the_user),
            recalled=len(shown) - primed.known,
            sources=["where the work stopped"] if card.text else [],
            dream=dreams.summary,
            waiting=_waiting_ids(snapshot),
        )


def prime_subagent(settings: Settings, session: Session, event: HookEvent) -> Context:
    """Return the memory for a subagent, which has nothing of its session's context."""
    project = _project_of(session, event)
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


def _waiting_ids(snapshot: Snapshot) -> list[str]:
    with suppress(AfterwitError):  # The snapshot has reported a damaged `state.db` already.
        return snapshot.waiting_ids() if snapshot.settings.shows_status else []
    return []


def _project_of(session: Session, event: HookEvent) -> Workspace | None:
    return session.project_at(event.folder) if event.folder else None
