"""What concerns the history of all projects: building it, and deleting what is no longer wanted."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import index, kept, past_sessions
from afterwit.history.index import LONGEST_BUILD, Damaged, Index
from afterwit.history.indexer import Indexer
from afterwit.history.past_sessions import PastSession
from afterwit.history.paths import IndexPaths, every_index, why_not
from afterwit.hosts import sessions
from afterwit.system import files, sqlite_files
from afterwit.system.errors import AfterwitError, Busy
from afterwit.system.locking import locked


def catch_up(settings: Settings, project: Workspace | None, *, everywhere: bool) -> list[str]:
    """Do all that the worker does for a project, or for all. Return what went wrong."""
    delete_unwanted(settings)
    indexes = update(settings, project, everywhere=everywhere)
    for each in indexes:  # Only now, so that keywords answer early everywhere.
        each.make_vectors()
    return [problem for each in indexes for problem in each.problems]


def update(settings: Settings, here: Workspace | None, *, everywhere: bool) -> list[Index]:
    """Read what has changed in one project, or in all. Return their indexes."""
    busy = [each.name for each in sessions.at_work(settings.home)]
    indexes = []
    for project, found in by_project(settings, here) if everywhere else [(here, None)]:
        if not why_not(settings, project) and _is_next_in_line(settings, project):
            indexes.append(Index(settings, project))
            try:
                indexes[-1].update(busy, found=found)
            except Damaged:
                indexes[-1].update(busy, found=found)
    return indexes


def by_project(
    settings: Settings, here: Workspace | None
) -> list[tuple[Workspace | None, list[PastSession]]]:
    """Return each project that has sessions, with those. This one comes first."""
    groups: dict[str, tuple[Workspace | None, list[PastSession]]] = {
        past_sessions.identity(here): (here, [])
    }
    for session in index.all_sessions(settings, here):
        identity = past_sessions.identity(session.project)
        _, found = groups.setdefault(identity, (session.project, []))
        found.append(session)
    return list(groups.values())


def delete_unwanted(settings: Settings) -> None:
    """Delete what the settings no longer allow, and what has lost its project or transcript."""
    if settings.history.is_paused:
        return
    for paths in every_index(settings.home):
        with suppress(Damaged):
            if not _is_wanted(settings, paths):
                _delete(paths)
            elif not settings.history.keeps and _lost_sessions(paths):
                with index.writing(paths, LONGEST_BUILD) as opened:
                    Indexer(settings, opened, None).remove(_lost_sessions(paths))


def apply_settings(settings: Settings, changed_key: str) -> None:
    """Do at once what a changed setting asks for.

    Only this deletes kept sessions, so that a slip in the settings file cannot.
    """
    if changed_key == "history.keep" and not settings.history.keeps:
        files.remove_tree(kept.folder(settings.home))
    delete_unwanted(settings)
    if settings.history.keeps:  # Before a host deletes any more.
        update(settings, None, everywhere=True)


def _is_next_in_line(settings: Settings, project: Workspace | None) -> bool:
    """Wait until an index is free. Return False at once if another worker is waiting for it."""
    paths = IndexPaths.of(settings.home, project)
    paths.make()
    with suppress(Busy), locked(paths.queue_lock, 0), locked(paths.lock, LONGEST_BUILD):
        return True
    return False


def _is_wanted(settings: Settings, paths: IndexPaths) -> bool:
    if not settings.history.is_on:
        return False
    if not paths.root.exists():
        return True  # It is being made.
    root = os.fsdecode(paths.root.read_bytes())
    project = Workspace(Path(root)) if root else None
    with suppress(AfterwitError, OSError):
        return IndexPaths.of(settings.home, project) == paths and not why_not(settings, project)
    return False


def _lost_sessions(paths: IndexPaths) -> list[int]:
    with index.reading(paths) as opened:
        return [stored.id for stored in opened.stored().values() if not stored.is_there]


def _delete(paths: IndexPaths) -> None:
    with suppress(FileNotFoundError), locked(paths.lock, LONGEST_BUILD):
        sqlite_files.discard(paths.database)
        sqlite_files.discard(paths.vectors)
    files.remove_tree(paths.folder)  # Windows keeps a lock's file while it is held.
