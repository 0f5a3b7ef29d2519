"""Looking up what a prompt is about, and what others have added since the last one.

It does not record that the session has been told: a server's answer may come too late for that.
"""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts.sessions import Session, is_named
from afterwit.memory import signatures
from afterwit.memory.model import prompt_format
from afterwit.memory.model.entry import Entry
from afterwit.reminders.context import Context
from afterwit.reminders.selection import Reminders

if TYPE_CHECKING:
    from afterwit.memory.snapshot import Snapshot

_MAX_NEWS_BYTES = 2200
_MAX_NEWS_ENTRIES = 5


def look_up(
    settings: Settings, session: Session, project: Workspace | None, prompt: str
) -> Context:
    """Return the entries that others have added, and what the prompt is about."""
    reminders = Reminders(settings, session)
    stamp = signatures.of_notes(settings, session.project)
    query = prompt if settings.recalls_at_prompt and session.has_more_to_hear else ""
    has_changed = session.is_primed and stamp != session.notes_stamp
    if query or has_changed or (session.has_more_to_hear and reminders.lacks_notes(stamp)):
        from afterwit.memory.reader import hook_snapshot  # A small memory is seldom searched.

        with hook_snapshot(settings, project) as snapshot:
            context = _with_notes(snapshot, session, reminders, prompt, query)
            reminders.watch_notes(snapshot, stamp)
    else:
        context = reminders.at_prompt(prompt, ()).as_context()
    reminders.watch_commits()
    if session.is_primed or context.text:
        context = context._replace(watchlist=reminders.unsaved())
    return context._replace(notes_stamp=stamp)


def _with_notes(
    snapshot: Snapshot, session: Session, reminders: Reminders, prompt: str, query: str
) -> Context:
    if snapshot.is_sample:
        return reminders.at_prompt(prompt, ()).as_context()._replace(faults=snapshot.notices)
    now = time.time_ns()
    added = _added_by_others(snapshot, session, reminders.told)
    latest = snapshot.marked(added[:_MAX_NEWS_ENTRIES])
    news = prompt_format.entries_that_fit(latest, _MAX_NEWS_BYTES)[::-1]  # Oldest first.
    left_out = len(added) - len(news)
    reminders.note_told([entry.id for entry in news])

    relevant = snapshot.marked(snapshot.relevant(query, reminders.told)) if query else []
    reminder = reminders.at_prompt(prompt, relevant)
    recalled_ids = [entry.id for entry in reminder.entries]
    shown = [entry.id for entry in news] + recalled_ids
    return Context(
        text=prompt_format.as_reminder([*reminder.lines, *_news_lines(news, left_out)]),
        shown=shown,
        relevant=recalled_ids,
        has_more=session.has_more_to_hear or left_out > 0,
        heard_until=now,
        faults=snapshot.notices,
        recalled=len(shown),
        sources=reminder.sources,
    )


def _added_by_others(
    snapshot: Snapshot, session: Session, known_ids: Collection[str]
) -> list[Entry]:
    """Return the entries that came from elsewhere since the session was last told, latest first."""
    if session.heard_until <= 0:
        return []
    added = []
    for entry in snapshot.seen_after(session.heard_until):
        source_session, _ = entry.note.source
        if entry.id not in known_ids and not is_named(session.name, source_session):
            added.append(entry)
    return added


def _news_lines(news: Sequence[Entry], left_out: int) -> list[str]:
    lines = prompt_format.outline(news)
    if left_out:
        lines.append(f"{left_out} more; see afterwit's `list`.")
    return ["## Added by others since your last prompt", *lines] if lines else []
