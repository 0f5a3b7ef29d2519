"""The cache that answers every read. It holds nothing that the files do not, so it is thrown away when in doubt."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from afterwit import files, state
from afterwit.memory import sources
from afterwit.memory.entry import Location
from afterwit.memory.scope import Scope
from afterwit.memory.sources import Source

T = TypeVar("T")


class IndexedFile(NamedTuple):
    key: int
    location: Location
    size: int
    problem: str  # Why it could not be read, if it could not.


class Index:
    def __init__(self, home: Path, drive: Path, notes: list[Location], patience: float) -> None:
        self.path = home / "cache" / "memory.db"
        self.notices: list[str] = []
        self._drive, self._notes, self._patience = drive, notes, patience
        self._database: sqlite3.Connection | None = None
        self._on_disk = True

    def refresh(self) -> list[IndexedFile]:
        """Bring the index up to date with the files, and list them."""
        return self._recovering(self._refresh)

    def rows(self, query: str, parameters: dict[str, object]) -> list[Any]:
        return self._recovering(lambda database: database.execute(query, parameters).fetchall())

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _recovering(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return work(self._connected())
        except (sqlite3.DatabaseError, OSError, ValueError, TypeError) as error:
            self.close()
            if self._is_out_of_reach(error):
                self._give_up_on_disk(error)
            else:
                self.notices.append(f"The cache {self.path} was damaged ({error}) and has been rebuilt.")
                self._discard()
        database = self._connected()
        self._refresh(database)
        return work(database)

    @staticmethod
    def _is_out_of_reach(error: Exception) -> bool:
        if isinstance(error, sqlite3.DatabaseError):
            return state.is_busy(error) or state.is_unwritable(error)
        return isinstance(error, OSError)

    def _give_up_on_disk(self, error: Exception) -> None:
        self.notices.append(f"The cache {self.path} cannot be used ({error}), so every file was read afresh.")
        self._on_disk = False

    def _discard(self) -> None:
        for suffix in ("", "-journal"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _connected(self) -> sqlite3.Connection:
        if not self._database:
            if self._on_disk:
                files.private_folder(files.private_folder(self.path.parent.parent) / self.path.parent.name)
            target = self.path if self._on_disk else ":memory:"
            self._database = sqlite3.connect(target, timeout=self._patience, isolation_level=None)
        return self._database

    def _refresh(self, database: sqlite3.Connection) -> list[IndexedFile]:
        found = self._scan()
        if not _is_current(database) or self._signatures(database) != {key: s.signature for key, s in found.items()}:
            from afterwit.memory import indexer  # Slow to load, and most reads find nothing changed.

            database.execute("PRAGMA secure_delete = ON")
            database.execute("PRAGMA synchronous = NORMAL")
            with database:
                database.execute("BEGIN IMMEDIATE")
                if not _is_current(database):
                    indexer.start_afresh(database, _rules_version())
                found = self._scan()  # Again: another process may have indexed a newer state while we waited.
                indexer.update(database, found, self._signatures(database))
        return [
            IndexedFile(key, _scoped(found[key].location, scope), size, problem)
            for key, scope, size, problem in self._of_our_files(database, "key, scope, size, problem")
            if key in found
        ]

    def _scan(self) -> dict[int, Source]:
        return {_key(source.location): source for source in sources.scan(self._drive, self._notes)}

    def _signatures(self, database: sqlite3.Connection) -> dict[int, str]:
        return dict(self._of_our_files(database, "key, signature"))

    def _of_our_files(self, database: sqlite3.Connection, columns: str) -> list[Any]:
        stores = [str(self._drive), *(str(place.store) for place in self._notes)]
        query = f"SELECT {columns} FROM files WHERE store IN ({', '.join('?' * len(stores))}) ORDER BY file"
        return database.execute(query, [ascii(store) for store in stores]).fetchall()


def _key(location: Location) -> int:
    """Made from the path, so that it is the same after a rebuild in the middle of a read."""
    return int.from_bytes(hashlib.sha256(ascii((str(location.store), location.file)).encode()).digest()[:6], "big")


def _scoped(location: Location, scope: str) -> Location:
    return location if location.in_project_notes else location._replace(scope=Scope(*json.loads(scope)))


def _is_current(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] == _rules_version())


@cache
def _rules_version() -> int:
    """A checksum of the code that fills the index, so that a new gate rule re-screens old notes without being told."""
    package = Path(__file__).parent.parent
    folders = [package / folder for folder in ("memory", "notes", "screen", "screen/rules", "search")]
    checksum = 0
    for name in sorted(file.path for folder in folders for file in os.scandir(folder) if file.is_file()):
        with open(name, "rb") as source:  # noqa: PTH123 - pathlib would cost the hook a millisecond.
            checksum = zlib.crc32(source.read(), checksum)
    return checksum >> 1 or 1
