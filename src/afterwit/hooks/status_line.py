"""The parts of the one line that tells the user what afterwit has just done."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from afterwit.config.home import STATE_FILE
from afterwit.config.settings import Settings
from afterwit.hosts.host import Host
from afterwit.hosts.sessions import Session, is_named
from afterwit.memory import signatures
from afterwit.reminders.context import Context
from afterwit.system.escape import escape_unsafe
from afterwit.system.words import counted

if TYPE_CHECKING:
    from afterwit.memory.model.entry import Entry


def of_context(host: Host, told: Context) -> list[str]:
    """Say what the agent was told, what dreams did, and what waits."""
    parts = []
    things = [counted(told.recalled, "note")] if told.recalled else []
    things += told.sources
    if things:
        parts.append(f"recalled {', '.join(things)}")
    if told.dream:
        parts.append(told.dream)
    return parts + waiting(host, len(told.waiting))


def waiting(host: Host, count: int) -> list[str]:
    if not count:
        return []
    verb = "waits" if count == 1 else "wait"
    return [f"{counted(count, 'note')} {verb} for you ({host.command_prefix}review)"]


def checkpoint(host: Host, files: int) -> list[str]:
    return [f"checkpoint of {counted(files, 'file')} ({host.command_prefix}undo)"] if files else []


def saved_and_waiting(settings: Settings, host: Host, session: Session, since: float) -> list[str]:
    """Say what a turn that began at `since` has saved, and what waits if any of that is new."""
    if not settings.shows_status or not host.shows_warnings:
        return []
    has_saved = signatures.of_notes(settings, session.project) != session.notes_stamp
    has_held = _modified(settings.home / STATE_FILE) >= since
    if not (has_saved or has_held):
        return []
    from afterwit.memory.reader import hook_snapshot

    with hook_snapshot(settings, session.project) as snapshot:
        added = snapshot.seen_after(int(since * 1e9))
        saved = [entry for entry in added if _may_be_from(session, entry)]
        ids = snapshot.waiting_ids()
    Session.load(settings.home, session.name)._replace(waiting=ids).save(settings.home)
    return [*_saved(saved), *waiting(host, len(ids) if set(ids) - set(session.waiting) else 0)]


def _saved(entries: Sequence[Entry]) -> list[str]:
    if len(entries) != 1:
        return [f"saved {len(entries)} notes"] if entries else []
    return [f"saved {escape_unsafe(entries[0].label)}"]


def _may_be_from(session: Session, entry: Entry) -> bool:
    source, _ = entry.note.source
    return is_named(session.name, source) if source else entry.note.is_an_agents


def _modified(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0.0
