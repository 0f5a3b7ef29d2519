"""The SQLite index that answers every read.

It holds nothing that the files do not, so it is thrown away when in doubt.
"""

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
from afterwit.memory.index.limits import TooSlowForHook, lock_timeout
from afterwit.memory.model.location import Location
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.model.scope import Scope
from afterwit.memory.storage import sources
from afterwit.memory.storage.membership import Membership
from afterwit.memory.storage.sources import Source
from afterwit.notes.folder import are_unchanged
from afterwit.system import files, sqlite_files
from afterwit.system.source_checksum import source_checksum

T = TypeVar("T")
# The packages whose code decides what the index holds.
_FILLED_BY = ("config", "memory.index", "memory.model", "notes", "screen", "screen.rules", "search")
# In bytes of new notes: what a hook indexes itself, in about a third of a second, and what is
# worth more than one process.
_MAX_BYTES_IN_HOOK = 100_000
_MAX_BYTES_IN_ONE_PROCESS = 400_000
_REREAD_COST = 0.1  # The cost of finding a note unchanged, relative to screening it.


class Index:
    """The index of one drive, those mounted beside it, and one project's notes files.

    In a hook it builds nothing large, and waits for no process that does. A sample of the notes,
    indexed in memory, stands in.
    """

    def __init__(
        self, home: Path, drive: Path, project: Workspace | None, *, in_hook: bool
    ) -> None:
        self.path = home / "cache" / "memory.db"
        self.notices: list[str] = []
        self.is_sample = False
        self.drives = sources.drives(home, drive)
        self._own_drive = drive
        self._home = home
        self._project = project
        self._in_hook = in_hook
        self._project_notes = sources.project_notes(project)
        self._database: sqlite3.Connection | None = None
        self._on_disk = True  # If not, the index is built in memory.

    def refresh(self) -> list[IndexedFile]:
        """Bring the index up to date with the files, and list them."""
        return self._with_recovery(self._refresh)

    def rows(self, query: str, parameters: dict[str, object]) -> list[Any]:
        """Run a query, and return all of its rows."""
        return self._with_recovery(lambda database: database.execute(query, parameters).fetchall())

    def forget(self, store: Path) -> None:
        """Delete the notes and vectors of a drive that is gone for good."""
        from afterwit.memory.index import indexer
        from afterwit.memory.index.vectors import note_vectors

        rows = self.rows("SELECT key FROM files WHERE store = :store", {"store": ascii(str(store))})
        file_keys = [key for (key,) in rows]
        database = self._connection()
        with database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            unused_text_keys = indexer.update(
                database, {}, file_keys, 0, self._own_drive, in_parallel=False, in_hook=False
            )
        note_vectors(self._home).forget(unused_text_keys)

    def erase(self) -> None:
        """Delete the index, and the vectors of the notes that are no longer in the files."""
        self.refresh()  # This is what deletes those vectors.
        self.close()
        self._delete_files()

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _with_recovery(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Return the result of `work`. If it fails, rebuild the index and try once more."""
        try:
            return work(self._connection())
        except TooSlowForHook:
            self.close()
            self._on_disk = False
        except (sqlite3.DatabaseError, OSError, ValueError, TypeError) as error:
            self.close()
            if _is_unavailable(error):
                self._fall_back_to_memory(error)
            else:
                self._discard_damaged(error)
        database = self._connection()
        self._refresh(database)
        return work(database)

    def _fall_back_to_memory(self, error: Exception) -> None:
        is_expected = self._in_hook and background_indexing.is_under_way(self._home)
        if not is_expected:
            self.notices.append(
                f"The cache {self.path} cannot be used ({error}), so the files were read afresh."
            )
        self._on_disk = False

    def _discard_damaged(self, error: Exception) -> None:
        self.notices.append(f"The cache {self.path} was damaged ({error}) and has been rebuilt.")
        self._delete_files()
        self._on_disk = not self._in_hook

    def _delete_files(self) -> None:
        sqlite_files.discard(self.path)

    def _connection(self) -> sqlite3.Connection:
        if not self._database:
            target: Path | str = ":memory:"
            if self._on_disk:
                files.private_folder(self._home, self.path.parent.name)
                target = self.path
            timeout = lock_timeout(self._in_hook)
            self._database = sqlite3.connect(target, timeout=timeout, isolation_level=None)
        return self._database

    def _refresh(self, database: sqlite3.Connection) -> list[IndexedFile]:
        found = self._scan()
        indexed = self._indexed_signatures(database)
        signatures = {key: source.signature for key, source in found.items()}
        if indexed != signatures or not _is_current(database):
            found = self._update(database, found, indexed)
        rows = self._file_rows(database, "key, scope, size, signature || linked, problem")
        return [
            IndexedFile(key, _with_scope(found[key].location, scope), size, stamp, problem)
            for key, scope, size, stamp, problem in rows
            if key in found
        ]

    def _update(
        self, database: sqlite3.Connection, found: dict[int, Source], indexed: dict[int, str]
    ) -> dict[int, Source]:
        """Index what has changed, or a sample if a hook has no time for that.

        Returns the files as they were last scanned.
        """
        # The indexer is slow to load, and most reads find nothing changed.
        from afterwit.memory.index import indexer

        if self.is_sample:
            return found
        if not self._in_hook or _bytes_to_screen(found, indexed) <= _MAX_BYTES_IN_HOOK:
            return self._index_changes(database)
        if self._on_disk:
            raise TooSlowForHook
        self.is_sample = True
        indexer.reset(database, _code_version())
        membership = Membership(self._home, self._project) if self._project else None
        indexer.sample(database, found, membership, self._tombstones(), self._own_drive)
        return found

    def _tombstones(self) -> set[str]:
        from afterwit.memory.storage import tombstones

        return tombstones.on_disk(self.drives[0].store)

    def _index_changes(self, database: sqlite3.Connection) -> dict[int, Source]:
        """Index every file that has changed, in one transaction. Returns the files."""
        from afterwit.memory.index import indexer
        from afterwit.memory.index.vectors import note_vectors

        database.execute("PRAGMA secure_delete = ON")
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("PRAGMA cache_size = -32000")
        with database:
            database.execute("BEGIN IMMEDIATE")
            if _is_current(database):
                # Later than all before it, even if the clock has been set back.
                query = "SELECT coalesce(max(seen), 0) FROM notes WHERE seen > 0"
                (latest,) = database.execute(query).fetchone()
                seen_at = max(time.time_ns(), latest + 1)
            else:
                seen_at = 0  # The notes that a rebuild finds must not be announced as new.
                indexer.reset(database, _code_version())
            # Scan again: another process may have indexed a newer state while we waited.
            found = self._scan()
            indexed = self._indexed_signatures(database)
            unused_text_keys = indexer.update(
                database,
                changed=_changed(found, indexed),
                gone=indexed.keys() - found.keys(),
                seen_at=seen_at,
                own_drive=self._own_drive,
                purged=self._tombstones(),
                in_parallel=_bytes_to_screen(found, indexed) > _MAX_BYTES_IN_ONE_PROCESS,
                in_hook=self._in_hook and self._on_disk,
            )
            if not seen_at:
                indexer.restore_write_order(database, self._own_drive)
        if unused_text_keys:
            note_vectors(self._home).forget(unused_text_keys)
        return found

    def _scan(self) -> dict[int, Source]:
        """Return the notes files that are on disk, by key."""
        found = sources.scan(self.drives, self._project_notes)
        return {_file_key(source.location): source for source in found}

    def _indexed_signatures(self, database: sqlite3.Connection) -> dict[int, str]:
        """Return, by key, the signature that each file had when it was indexed.

        It matches no file's if a text that one of its notes stands for has changed since.
        """
        if not _is_current(database):
            return {}
        rows = self._file_rows(database, "key, signature, linked")
        return {
            key: own if are_unchanged(json.loads(linked)) else f"{own} stale"
            for key, own, linked in rows
        }

    def _file_rows(self, database: sqlite3.Connection, columns: str) -> list[Any]:
        """Return these columns for our files. The database also has those of other projects."""
        stores = [ascii(str(place.store)) for place in self.drives + self._project_notes]
        placeholders = ", ".join("?" for _ in stores)
        query = f"SELECT {columns} FROM files WHERE store IN ({placeholders}) ORDER BY file"
        return database.execute(query, stores).fetchall()


def _is_unavailable(error: Exception) -> bool:
    """Return whether an error means that the database is locked or unwritable, but not damaged."""
    if isinstance(error, sqlite3.DatabaseError):
        return state.is_busy(error) or state.is_unwritable(error)
    return isinstance(error, OSError)


def _changed(found: dict[int, Source], indexed: dict[int, str]) -> dict[int, Source]:
    return {key: source for key, source in found.items() if indexed.get(key) != source.signature}


def _bytes_to_screen(found: dict[int, Source], indexed: dict[int, str]) -> float:
    """Estimate the work of an update, as the bytes that could be screened in the same time."""
    total = 0.0
    for key, source in _changed(found, indexed).items():
        old_size = sources.size_in(indexed.get(key, ""))
        total += abs(source.size - old_size) + _REREAD_COST * old_size
    return total


def _file_key(location: Location) -> int:
    """Return a file's key: 39 bits, which leaves `ROW_BITS` of a row number for its notes.

    It is made from the path, so that it is the same after a rebuild in the middle of a read.
    """
    path = ascii((str(location.store), location.file))
    digest = hashlib.sha256(path.encode()).digest()
    return int.from_bytes(digest[:5], "big") >> 1


def _with_scope(location: Location, stored_scope: str) -> Location:
    if location.in_project_notes:
        return location
    return location._replace(scope=Scope(*json.loads(stored_scope)))


def _is_current(database: sqlite3.Connection) -> bool:
    """Return whether this version of the code has filled the index."""
    (version,) = database.execute("PRAGMA user_version").fetchone()
    return bool(version == _code_version())


def _code_version() -> int:
    """Return the version of the code that fills the index: a new gate rule re-screens old notes."""
    # SQLite's `user_version` is a signed 32-bit number, and 0 in a new database.
    return (source_checksum(*_FILLED_BY) >> 1) or 1
