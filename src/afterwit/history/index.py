"""One project's index on disk: opening it, keeping it up to date, and mending it."""

from __future__ import annotations

import hashlib
import json
import math
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from afterwit.config import state
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import commits, database, kept, past_sessions, removals, transcript_files
from afterwit.history.database import Database
from afterwit.history.indexer import Indexer
from afterwit.history.past_sessions import PastSession
from afterwit.history.paths import IndexPaths, repository_of, why_not
from afterwit.hosts import sessions
from afterwit.search.model import Model
from afterwit.search.vectors import Vectors
from afterwit.system import files, sqlite_files
from afterwit.system.errors import AfterwitError, Busy, GitFailed, StorageFailed
from afterwit.system.locking import locked

_DATABASE_TIMEOUT = 20.0
_WAIT_FOR_AN_UPDATE = 2.0
_WAIT_FOR_A_FIRST_BUILD = 10.0
LONGEST_BUILD = 3600.0
_DAY = 86_400


class Index:
    def __init__(self, settings: Settings, project: Workspace | None) -> None:
        self.paths = IndexPaths.of(settings.home, project)
        self.problems: list[str] = []
        self._settings = settings
        self._project = project

    def update(
        self,
        busy: Collection[str] = (),
        seconds: float = math.inf,
        found: Sequence[PastSession] | None = None,
    ) -> bool:
        """Read what has changed, and return whether that was done in time.

        The sessions in `busy` are left for later. `found` spares looking for the project's.
        """
        deadline = time.monotonic() + seconds
        self.paths.make()
        with reading(self.paths) as index:
            # Another process is at it. If there is an index to read meanwhile, that will do.
            wait = _WAIT_FOR_AN_UPDATE if index.fact("stamp") else _WAIT_FOR_A_FIRST_BUILD
        with writing(self.paths, wait if seconds < math.inf else LONGEST_BUILD) as index:
            stamp = self._stamp(index, busy)
            if stamp == index.fact("stamp"):
                return True
            indexer = Indexer(self._settings, index, self._project)
            root = self._project.main_folder if self._project else ""
            files.replace(self.paths.root, os.fsencode(root), durable=False)
            indexer.apply_removals()
            indexer.update_sessions(self._sessions() if found is None else found, busy, deadline)
            indexer.update_commits(deadline)
            self.problems += indexer.problems
            if not (indexer.is_out_of_time or indexer.has_put_off):
                with index.change():
                    index.set_fact("stamp", stamp)
            return not indexer.is_out_of_time

    def make_vectors(
        self, progress: Callable[[int, int], None] | None = None, wait: float = 0
    ) -> int:
        """Make the missing vectors, unless another process is at it. Return how many."""
        model = Model.installed(self._settings)
        made = 0
        with suppress(Busy), locked(self.paths.vectors_lock, wait), reading(self.paths) as index:
            if model and index.passages_without(
                Vectors(self.paths.vectors).keys(model.fingerprint)
            ):
                from afterwit.history import semantic
                from afterwit.search import embedder

                made = semantic.make_vectors(self.paths, index, embedder.load(model), progress)
        return made

    def _sessions(self) -> list[PastSession]:
        return [
            session
            for session in all_sessions(self._settings, self._project)
            if past_sessions.identity(session.project) == past_sessions.identity(self._project)
        ]

    def _stamp(self, index: Database, busy: Collection[str]) -> str:
        """Return a text that changes whenever an update may have something to do."""
        home = self._settings.home
        seen = {each.transcript: each.name for each in sessions.known(home, within=_DAY)}
        paths = {str(path) for path in transcript_files.every_file()}
        paths.update(seen, map(str, (removals.file_in(home), kept.folder(home))))
        paths.update(stored.path for stored in index.stored().values())
        signatures = [
            (path, _signature(path)) for path in sorted(paths) if seen.get(path) not in busy
        ]
        tips = ""
        if self._project and self._project.git:
            with suppress(GitFailed):  # The update says what is wrong.
                tips = commits.tips(self._project.git)
        facts = (
            signatures,
            sorted(busy),
            tips,
            self._settings.history,
            repository_of(self._project),
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()


def all_sessions(settings: Settings, here: Workspace | None) -> list[PastSession]:
    """Return the sessions of all projects, with the kept ones if the user wants those."""
    copies = kept.sessions(settings.home) if settings.history.keeps else ()
    found = past_sessions.find_all(settings.home, here, copies)
    if not settings.history.excluded:
        return found
    is_excluded = cache(lambda root: bool(why_not(settings, Workspace(Path(root)))))
    return [session for session in found if not any(map(is_excluded, session.roots))]


@contextmanager
def reading(paths: IndexPaths) -> Iterator[Database]:
    """Open an index as it is. If there is none, it reads as empty."""
    with _explaining(paths), database.opened(paths.database, _DATABASE_TIMEOUT) as index:
        yield index or database.empty()


@contextmanager
def writing(paths: IndexPaths, timeout: float) -> Iterator[Database]:
    """Lock an index and open it. One that is missing, or that other code built, is begun anew."""
    with locked(paths.lock, timeout), _explaining(paths):
        with database.opened(paths.database, _DATABASE_TIMEOUT) as index:
            is_usable = index is not None
        if not is_usable:
            database.create(paths.database)
        with database.opened(paths.database, _DATABASE_TIMEOUT) as index:
            assert index
            generation = index.fact("generation")
            yield index
            if index.fact("generation") != generation:
                Vectors(paths.vectors).keep_only(index.vector_keys())


class Damaged(AfterwitError):
    """Raised once a damaged index has been deleted, so that the caller can try again."""


@contextmanager
def _explaining(paths: IndexPaths) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        if isinstance(error, sqlite3.DatabaseError):
            if state.is_busy(error):
                raise Busy(f"{paths.database} is in use. Try again in a moment.") from None
            if state.is_unwritable(error):
                raise StorageFailed(f"{paths.database}: {error}. Make room there.") from None
        sqlite_files.discard(paths.database)
        raise Damaged(f"The history index was damaged ({error}), and is built again.") from None


def _signature(path: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116 - There may be thousands.
        return status.st_size, status.st_mtime_ns
    return None
