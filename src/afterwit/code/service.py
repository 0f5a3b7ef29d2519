"""What the commands and tools ask of the code index: bring it up to date, and search it."""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Callable, Collection
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from afterwit.code.database import Database
from afterwit.code.hits import Hit
from afterwit.code.listing import Lister, Listing
from afterwit.code.paths import IndexPaths
from afterwit.config import state
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace, inside
from afterwit.system.errors import Busy, NoProject, StorageFailed, TooLarge
from afterwit.system.locking import locked

if TYPE_CHECKING:
    from afterwit.code.query import Query

_LOCK_TIMEOUT = 300.0  # Long enough to wait for a large project's first build.

T = TypeVar("T")
_Work = Callable[[sqlite3.Connection, Listing], T]  # Something to do with an open index.


class IndexCounts(NamedTuple):
    """How many files the index holds, and how many an update read and removed."""

    files: int
    read: int
    removed: int

    def as_json(self) -> dict[str, object]:
        return self._asdict()


class CodeIndex:
    """A project's code index. Nothing is kept open between calls."""

    def __init__(
        self, settings: Settings, project: Workspace | None, timeout: float = _LOCK_TIMEOUT
    ) -> None:
        if not project:
            raise NoProject(
                "The home folder and / are no project. "
                "Go to a project's folder, or name it as workspace."
            )
        for folder in (settings.home, settings.drive):
            if project.root.is_relative_to(folder.resolve()):
                raise NoProject(
                    f"{project.root} holds afterwit's memory, not code. "
                    "Search it with `afterwit recall`."
                )
        self.notices: list[str] = []  # What a person should hear beside the results.
        self._settings = settings
        self._root = project.root
        self._timeout = timeout

    def index(self) -> IndexCounts:
        """Bring the index up to date."""
        return self._with_index(self._refresh)

    def search(self, query: str, limit: int | None = None) -> list[Hit]:
        """Return the results for some words, a symbol or a report, from the files as they are now.

        Without a limit there are about ten, besides a symbol's definitions.
        """
        from afterwit.code.query import Query  # Slow to load, and `index` does not need it.

        return self._with_index(partial(self._search, query=Query.parse(query), limit=limit))

    def _search(
        self, database: sqlite3.Connection, listing: Listing, query: Query, limit: int | None
    ) -> list[Hit]:
        """Search, and again if a file turns out to differ from what was indexed.

        One that changes faster than it can be read is left out.
        """
        from afterwit.code.searching import Search

        listed = set(listing.paths)
        reread: set[bytes] = set()
        while True:
            self._refresh(database, listing, must_read=reread)
            search = Search(database, self._root, listed)
            hits = search.run(query, limit)
            if search.stale <= reread:
                self.notices.extend(search.notices)
                return hits
            reread |= search.stale

    def _refresh(
        self, database: sqlite3.Connection, listing: Listing, must_read: Collection[bytes] = ()
    ) -> IndexCounts:
        summary = database.execute("SELECT fingerprint, files FROM afterwit_summary")
        fingerprint, file_count = summary.fetchone()
        if fingerprint == listing.fingerprint() and not must_read:
            return IndexCounts(file_count, read=0, removed=0)

        # Slow to load, and most calls find nothing changed.
        from afterwit.code.indexer import Indexer

        indexer = Indexer(database, self._root)
        indexer.update(listing, must_read)
        (file_count,) = database.execute("SELECT files FROM afterwit_summary").fetchone()
        return IndexCounts(file_count, indexer.read, indexer.removed)

    def _with_index(self, work: _Work[T]) -> T:
        """Do `work` on the index in the project, or else in the cache, or else a temporary one."""
        paths = IndexPaths.of(self._settings.home, self._root)
        try:
            paths.make()
            paths.lock.touch(mode=0o600)
        except OSError as error:  # An agent's sandbox may forbid writing there.
            self.notices.append(
                f"{paths.folder} cannot be written ({error.strerror}), "
                "so every file was read afresh."
            )
            return self._with_temporary_index(work)
        with locked(paths.lock, self._timeout):
            try:
                return self._with_index_at(paths, work, in_project=True)
            except (OSError, StorageFailed):  # The project is read-only, or its disk is full.
                return self._with_index_at(paths, work, in_project=False)

    def _with_temporary_index(self, work: _Work[T]) -> T:
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            return self._with_index_at(IndexPaths(Path(folder).resolve()), work, in_project=False)

    def _with_index_at(self, paths: IndexPaths, work: _Work[T], *, in_project: bool) -> T:
        """List the files and do `work`, a second time on a new index if this one is damaged."""
        private = inside(self._root, self._settings.home, self._settings.drive, Path.home())
        lister = Lister(self._root, paths.folder, private)
        listing = lister.listing()
        database = Database(paths, lister, in_project=in_project)
        try:
            result = _attempt(work, database, listing, rebuild=False)
        except (sqlite3.DatabaseError, zlib.error, ValueError, TypeError) as error:
            self.notices.append(
                f"The code index {database.path} was damaged ({error}) and has been rebuilt."
            )
            result = _attempt(work, database, listing, rebuild=True)
        paths.built.touch()
        return result


def _attempt(work: _Work[T], database: Database, listing: Listing, *, rebuild: bool) -> T:
    """Open the index and do `work`. SQLite's errors that are no sign of damage become ours."""
    try:
        with closing(database.open(rebuild=rebuild)) as connection:
            return work(connection, listing)
    except sqlite3.DatabaseError as error:
        if state.is_busy(error):
            raise Busy(
                f"Another program is using {database.path}. Try again when it is done."
            ) from None
        if state.is_unwritable(error):
            raise StorageFailed(
                f"{database.path}: {error}. Make room there, or allow writing."
            ) from None
        raise


def build_in_background(settings: Settings, root: Path) -> None:
    """Build a project's first index. A failure is marked, so that hooks do not keep retrying."""
    try:
        CodeIndex(settings, Workspace(root), timeout=2).index()
    except Busy:
        pass  # Another process is doing the same work.
    except Exception as error:
        IndexPaths.of(settings.home, root).failed.touch()
        if not isinstance(error, NoProject | TooLarge):  # Whoever searches hears of those.
            raise
