"""What concerns the history of all projects: building it, and taking things out of it."""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import index, kept, past_sessions
from afterwit.history.index import Damaged, Index
from afterwit.history.indexer import Indexer
from afterwit.history.past_sessions import PastSession
from afterwit.history.paths import IndexPaths, all_indexes, why_not
from afterwit.history.withheld import Withheld
from afterwit.hosts import sessions
from afterwit.search.vectors import Vectors
from afterwit.system import files
from afterwit.system.errors import AfterwitError, BadFile
from afterwit.system.locking import locked

_LOCK_TIMEOUT = 600.0  # A first build may hold it.
_AT_WORK_SECONDS = 120  # A session that was killed in mid-turn never says that the turn is over.
_SENTENCE_END = re.compile(r"(?<=[.!?。:])\s+|\n+")


def catch_up(settings: Settings, project: Workspace | None, *, everywhere: bool) -> list[str]:
    """Do all that the worker does for a project, or for all. Return what went wrong."""
    tidy(settings)
    indexes = update(settings, project, everywhere=everywhere)
    for each in indexes:  # Only now, so that keywords answer early everywhere.
        each.make_vectors()
    return [problem for each in indexes for problem in each.problems]


def update(settings: Settings, here: Workspace | None, *, everywhere: bool) -> list[Index]:
    """Read what has changed in one project, or in all. Return their indexes."""
    busy = _at_work(settings.home)
    indexes = []
    for project, found in by_project(settings, here) if everywhere else [(here, None)]:
        if not why_not(settings, project):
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


def tidy(settings: Settings) -> None:
    """Delete what the settings no longer allow, and what has lost its project or transcript."""
    if not settings.history.keeps:
        shutil.rmtree(kept.folder(settings.home), ignore_errors=True)
    for paths in _all_paths(settings.home):
        with suppress(Damaged):
            if not _is_wanted(settings, paths):
                _delete(paths)
            elif not settings.history.keeps and _lost_sessions(paths):
                with index.writing(paths, _LOCK_TIMEOUT) as opened:
                    Indexer(settings, opened, None).remove(_lost_sessions(paths))


def withhold(
    settings: Settings,
    *,
    sessions: Iterable[str] = (),
    rows: Iterable[str] = (),
    texts: Iterable[str] = (),
) -> None:
    """Take sessions, messages and texts out of every project's history, and keep them out."""
    home = settings.home
    with locked(files.private_folder(home, "history") / "lock"):
        withheld = Withheld.load(home).adding(sessions, rows, texts)
        withheld.save(home)
    for paths in _all_paths(home):
        with suppress(Damaged), index.writing(paths, _LOCK_TIMEOUT) as opened:
            Indexer(settings, opened, None).apply_withheld()
            Vectors(paths.vectors).keep_only(opened.vector_keys())
    for file in kept.folder(home).glob("*.jsonl"):
        with suppress(BadFile):
            record = kept.load(file)
            if withheld.without_purged(record) != record:
                kept.rewrite(file, withheld.without_purged(record))


def sentences_where(home: Path, is_wanted: Callable[[str], bool]) -> set[str]:
    """Return the sentences in any project's history that pass a test."""
    found: set[str] = set()
    for paths in _all_paths(home):
        with suppress(Damaged), index.reading(paths) as opened:
            for stored in opened.every_stored():
                for message in opened.record(stored.id).messages:
                    found.update(filter(is_wanted, _SENTENCE_END.split(message.text)))
    return found


def _at_work(home: Path) -> list[str]:
    """Return the sessions that are in the middle of a turn."""
    now = time.time()
    names = []
    for session in sessions.in_mid_turn(home):
        with suppress(OSError):
            if now - max(session.seen, Path(session.transcript).stat().st_mtime) < _AT_WORK_SECONDS:
                names.append(session.name)
    return names


def _all_paths(home: Path) -> Iterator[IndexPaths]:
    return map(IndexPaths, all_indexes(home).glob("*"))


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
    with suppress(FileNotFoundError), locked(paths.lock, _LOCK_TIMEOUT):
        shutil.rmtree(paths.folder, ignore_errors=True)
