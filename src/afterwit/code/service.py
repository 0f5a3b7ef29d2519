"""What the doors ask of the code index: bring it up to date, and search it."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Callable, Collection
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar

from afterwit.code.database import Database
from afterwit.code.listing import Lister, Listing
from afterwit.code.paths import IndexPaths
from afterwit.config import state
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace, inside
from afterwit.system.errors import BadInput, Busy, NoProject, StorageFailed, TooLarge
from afterwit.system.locking import locked

DEFAULT_SEARCH_LIMIT = 10
_LOCK_TIMEOUT = 300.0  # Long enough to wait for a large project's first build.

T = TypeVar("T")


class Tally(NamedTuple):
    files: int
    read: int
    removed: int

    def as_json(self) -> dict[str, object]:
        return self._asdict()


class Hit(NamedTuple):
    path: str  # From the project's root.
    line: int  # Of the snippet's first line.
    snippet: str

    def as_json(self) -> dict[str, object]:
        return self._asdict()


class Code:
    """It keeps nothing open between calls. `notices` gathers what a person should hear beside the result."""

    def __init__(
        self, settings: Settings, project: Workspace | None, timeout: float = _LOCK_TIMEOUT
    ) -> None:
        if not project:
            raise NoProject(
                "The home folder and / are no project. Go to a project's folder, or name it as workspace."
            )
        if any(
            project.root.is_relative_to(place.resolve())
            for place in (settings.home, settings.drive)
        ):
            raise NoProject(
                f"{project.root} holds afterwit's memory, not code. Search it with `afterwit recall`."
            )
        self.notices: list[str] = []
        self._settings, self._root, self._patience = settings, project.root, timeout

    def index(self) -> Tally:
        return self._with_index(self._refresh)

    def search(self, query: str, limit: int = DEFAULT_SEARCH_LIMIT) -> list[Hit]:
        """The best passage of each of the best files, as they are now."""
        from afterwit.code import (  # Slow to load, and an idle `index` needs none.
            ranking,
            reading,
            snippets,
        )
        from afterwit.search.terms import MAX_QUERY

        if not query.strip():
            raise BadInput("The query is empty. Give some words to look for.")
        parsed = ranking.Query.parse(query[:MAX_QUERY])

        def find(database: sqlite3.Connection, listing: Listing) -> dict[str, str]:
            listed, suspects = set(listing.paths), set[bytes]()
            while True:
                self._refresh(database, listing, suspects)
                texts, differing = {}, set()
                for path, digest in ranking.best_files(database, parsed, limit):
                    contents = (
                        reading.read(self._root, os.fsdecode(path)) if path in listed else None
                    )
                    if contents and contents.digest == digest:
                        texts[path.decode(errors="replace")] = contents.text
                    else:
                        differing.add(path)
                if (
                    differing <= suspects
                ):  # A file that changes faster than it can be read is left out.
                    return texts
                suspects |= differing

        return [
            Hit(path, *snippets.best_passage(path, text, parsed))
            for path, text in self._with_index(find).items()
        ]

    def _refresh(
        self, database: sqlite3.Connection, listing: Listing, suspects: Collection[bytes] = ()
    ) -> Tally:
        fingerprint, files = database.execute(
            "SELECT fingerprint, files FROM afterwit_summary"
        ).fetchone()
        if fingerprint == listing.fingerprint() and not suspects:
            return Tally(files, 0, 0)
        from afterwit.code.indexer import (
            Indexer,  # Slow to load, and most calls find nothing changed.
        )

        indexer = Indexer(database, self._root)
        indexer.update(listing, suspects)
        (files,) = database.execute("SELECT files FROM afterwit_summary").fetchone()
        return Tally(files, indexer.read, indexer.removed)

    def _with_index(self, work: Callable[[sqlite3.Connection, Listing], T]) -> T:
        places = IndexPaths.of(self._settings.home, self._root)
        try:
            places.make()
            places.lock.touch(mode=0o600)
        except OSError as error:  # An agent's sandbox may forbid writing there.
            import tempfile

            self.notices.append(
                f"{places.folder} cannot be written ({error.strerror}), so every file was read afresh."
            )
            with tempfile.TemporaryDirectory() as folder:
                return self._in(IndexPaths(Path(folder).resolve()), work, in_project=False)
        with locked(places.lock, self._patience):
            try:
                return self._in(places, work, in_project=True)
            except (OSError, StorageFailed):  # The project is read-only, or its disk is full.
                return self._in(places, work, in_project=False)

    def _in(
        self,
        places: IndexPaths,
        work: Callable[[sqlite3.Connection, Listing], T],
        *,
        in_project: bool,
    ) -> T:
        private = inside(self._root, self._settings.home, self._settings.drive, Path.home())
        lister = Lister(self._root, places.folder, private)
        listing = lister.listing()
        database = Database(places, lister, in_project=in_project)

        def attempt(*, afresh: bool) -> T:
            try:
                with closing(database.open(afresh=afresh)) as connection:
                    result = work(connection, listing)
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
            places.built.touch()
            return result

        try:
            return attempt(afresh=False)
        except (sqlite3.DatabaseError, zlib.error, ValueError, TypeError) as error:
            self.notices.append(
                f"The code index {database.path} was damaged ({error}) and has been rebuilt."
            )
            return attempt(afresh=True)


def build_in_background(settings: Settings, root: Path) -> None:
    """Build a project's first index. A failure is marked, so that hooks do not keep retrying."""
    try:
        Code(settings, Workspace(root), timeout=2).index()
    except Busy:
        pass  # Another process is doing the same work.
    except Exception as error:
        IndexPaths.of(settings.home, root).failed.touch()
        if not isinstance(error, NoProject | TooLarge):  # Whoever searches hears of those.
            raise
