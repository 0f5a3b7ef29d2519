"""The cache that answers every read. It holds nothing that the files do not, so it is thrown away when in doubt."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from afterwit.config import state
from afterwit.config.workspace import Workspace
from afterwit.memory.index import background_indexing
from afterwit.memory.index.limits import TooSlowForHook
from afterwit.memory.model.entry import Location
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.model.scope import Scope
from afterwit.memory.storage import sources
from afterwit.memory.storage.sources import Source
from afterwit.system import files
from afterwit.system.source_checksum import source_checksum

T = TypeVar("T")
_FILLED_BY = ("config", "memory.index", "memory.model", "notes", "screen", "screen.rules", "search")
# In bytes of new notes. A hook takes on the first, in about a third of a second. The second is worth more processes.
_LITTLE, _MUCH = 100_000, 400_000
_REREAD_COST = 0.1  # Of finding a note unchanged, against screening it.


class Index:
    """In a hurry it builds nothing large, and waits for no one who does: a sample of the notes stands in."""

    def __init__(
        self, home: Path, drive: Path, project: Workspace | None, *, in_hook: bool
    ) -> None:
        self.path = home / "cache" / "memory.db"
        self.notices: list[str] = []
        self.is_sample = False
        self._home, self._project, self._in_hook = home, project, in_hook
        self.drives = sources.drives(home, drive)
        self._notes = sources.project_notes(project)
        self._database: sqlite3.Connection | None = None
        self._on_disk = True

    def refresh(self) -> list[IndexedFile]:
        """Bring the index up to date with the files, and list them."""
        return self._recovering(self._refresh)

    def rows(self, query: str, parameters: dict[str, object]) -> list[Any]:
        return self._recovering(lambda database: database.execute(query, parameters).fetchall())

    def forget(self, store: Path) -> None:
        """A drive that is gone for good."""
        from afterwit.memory.index import indexer
        from afterwit.memory.index.vectors import Vectors

        keys = [
            key
            for (key,) in self.rows(
                "SELECT key FROM files WHERE store = :store", {"store": ascii(str(store))}
            )
        ]
        with (database := self._connected()):
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            forgotten = indexer.update(database, {}, keys, 0, is_much=False, in_hook=False)
        Vectors(self._home).forget(forgotten)

    def erase(self) -> None:
        """Delete the index, once it has had the vectors of vanished notes forgotten."""
        self.refresh()
        self.close()
        self._discard()

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _recovering(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return work(self._connected())
        except TooSlowForHook:
            self.close()
            self._on_disk = False
        except (sqlite3.DatabaseError, OSError, ValueError, TypeError) as error:
            self.close()
            if self._is_out_of_reach(error):
                self._give_up_on_disk(error)
            else:
                self.notices.append(
                    f"The cache {self.path} was damaged ({error}) and has been rebuilt."
                )
                self._discard()
                self._on_disk = not self._in_hook
        database = self._connected()
        self._refresh(database)
        return work(database)

    @staticmethod
    def _is_out_of_reach(error: Exception) -> bool:
        if isinstance(error, sqlite3.DatabaseError):
            return state.is_busy(error) or state.is_unwritable(error)
        return isinstance(error, OSError)

    def _give_up_on_disk(self, error: Exception) -> None:
        if not (self._in_hook and background_indexing.is_under_way(self._home)):
            self.notices.append(
                f"The cache {self.path} cannot be used ({error}), so the files were read afresh."
            )
        self._on_disk = False

    def _discard(self) -> None:
        for suffix in ("", "-journal"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _connected(self) -> sqlite3.Connection:
        if not self._database:
            if self._on_disk:
                files.private_folder(self.path.parent.parent, self.path.parent.name)
            target = self.path if self._on_disk else ":memory:"
            self._database = sqlite3.connect(
                target, timeout=lock_timeout(self._in_hook), isolation_level=None
            )
        return self._database

    def _refresh(self, database: sqlite3.Connection) -> list[IndexedFile]:
        found, known = self._scan(), self._signatures(database)
        if known != {key: source.signature for key, source in found.items()} or not _is_current(
            database
        ):
            found = self._update(database, found, known)
        return [
            IndexedFile(key, _scoped(found[key].location, scope), *about)
            for key, scope, *about in self._of_our_files(
                database, "key, scope, size, signature, problem"
            )
            if key in found
        ]

    def _update(
        self, database: sqlite3.Connection, found: dict[int, Source], known: dict[int, str]
    ) -> dict[int, Source]:
        """Returns the files as they were found in the end."""
        from afterwit.memory.index import (
            indexer,  # Slow to load, and most reads find nothing changed.
        )
        from afterwit.memory.index.vectors import Vectors

        if self.is_sample:
            return found
        if self._in_hook and _work(found, known) > _LITTLE:
            if self._on_disk:
                raise TooSlowForHook
            self.is_sample = True
            indexer.start_afresh(database, _rules_version())
            indexer.sample(database, found, self._project)
            return found
        database.execute("PRAGMA secure_delete = ON")
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("PRAGMA cache_size = -32000")
        with database:
            database.execute("BEGIN IMMEDIATE")
            now = time.time_ns() if _is_current(database) else 0  # What a rebuild finds is no news.
            if not now:
                indexer.start_afresh(database, _rules_version())
            # Again: another process may have indexed a newer state while we waited.
            found, known = self._scan(), self._signatures(database)
            changed = {
                key: source for key, source in found.items() if known.get(key) != source.signature
            }
            forgotten = indexer.update(
                database,
                changed,
                known.keys() - found.keys(),
                now,
                is_much=_work(found, known) > _MUCH,
                in_hook=self._in_hook and self._on_disk,
            )
        if forgotten:
            Vectors(self._home).forget(forgotten)
        return found

    def _scan(self) -> dict[int, Source]:
        return {_key(source.location): source for source in sources.scan(self.drives, self._notes)}

    def _signatures(self, database: sqlite3.Connection) -> dict[int, str]:
        return dict(self._of_our_files(database, "key, signature")) if _is_current(database) else {}

    def _of_our_files(self, database: sqlite3.Connection, columns: str) -> list[Any]:
        stores = [str(place.store) for place in (*self.drives, *self._notes)]
        query = f"SELECT {columns} FROM files WHERE store IN ({', '.join('?' * len(stores))}) ORDER BY file"
        return database.execute(query, [ascii(store) for store in stores]).fetchall()


def lock_timeout(in_hook: bool) -> float:
    """For a database that another process has locked."""
    return 0.5 if in_hook else 30.0


def _work(found: dict[int, Source], known: dict[int, str]) -> float:
    """About as much as screening this many bytes."""
    sizes = (
        (new.size, sources.size_in(known.get(key, "")))
        for key, new in found.items()
        if known.get(key) != new.signature
    )
    return sum(abs(new - old) + _REREAD_COST * old for new, old in sizes)


def _key(location: Location) -> int:
    """Made from the path, so that it is the same after a rebuild in the middle of a read."""
    return (
        int.from_bytes(
            hashlib.sha256(ascii((str(location.store), location.file)).encode()).digest()[:5], "big"
        )
        >> 1
    )


def _scoped(location: Location, scope: str) -> Location:
    return (
        location
        if location.in_project_notes
        else location._replace(scope=Scope(*json.loads(scope)))
    )


def _is_current(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] == _rules_version())


def _rules_version() -> int:
    """Return the version of the code that fills the index: a new gate rule re-screens old notes."""
    return source_checksum(*_FILLED_BY) >> 1 or 1
