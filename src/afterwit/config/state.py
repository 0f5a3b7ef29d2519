"""Opening and migrating `state.db`. It is not a cache, so it is never rebuilt or repaired."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from afterwit.config.home import STATE_FILE
from afterwit.system import files
from afterwit.system.errors import AfterwitError, BadState, Busy, StorageFailed

# One step for each format version. A step that has been released is never edited.
MIGRATIONS = (
    (
        """CREATE TABLE held (
            place TEXT NOT NULL,
            id TEXT NOT NULL,
            status TEXT NOT NULL,
            retracted INTEGER NOT NULL,
            since TEXT NOT NULL,
            actor TEXT NOT NULL,
            record TEXT NOT NULL,
            PRIMARY KEY (place, id))""",
        "CREATE TABLE releases (digest TEXT PRIMARY KEY, since TEXT NOT NULL)",
        "CREATE TABLE was_there (file TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (file, path))",
    ),
    (
        """CREATE TABLE uses (
            id TEXT PRIMARY KEY,
            shown INTEGER NOT NULL,
            recalled INTEGER NOT NULL,
            last_shown TEXT NOT NULL,
            last_recalled TEXT NOT NULL) WITHOUT ROWID""",
        "CREATE INDEX uses_by_recall ON uses (last_recalled) WHERE last_recalled != ''",
        """CREATE TABLE session_counts (
            workspace TEXT NOT NULL,
            day TEXT NOT NULL,
            count INTEGER NOT NULL,
            PRIMARY KEY (workspace, day))""",
        "CREATE TABLE trusted (digest TEXT PRIMARY KEY, origin TEXT NOT NULL, name TEXT NOT NULL)",
    ),
)


class State:
    """The file `state.db`. Each call opens it anew, and waits `timeout` seconds for a lock."""

    def __init__(self, home: Path, timeout: float = 30.0) -> None:
        self.path = home / STATE_FILE
        self._timeout = timeout

    def rows(self, query: str, *parameters: object) -> list[Any]:
        """Return the rows of a query. Reading does not create the file."""
        if not self.path.exists():
            return []
        with self._open() as database:
            return database.execute(query, parameters).fetchall()

    def check(self) -> None:
        """Raise unless the file is whole. A plain read notices only the pages that it touches."""
        if self.rows("PRAGMA quick_check(1)") not in ([], [("ok",)]):
            raise self._damaged("it fails SQLite's integrity check")

    @contextmanager
    def change(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a write transaction, which is committed unless the block raises."""
        self.check()
        files.private_folder(self.path.parent)
        if not self.path.exists():
            self.path.touch(mode=0o600)
        with self._open() as database, database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            database = sqlite3.connect(self.path, timeout=self._timeout, isolation_level=None)
            with closing(database):
                if self._version(database) < len(MIGRATIONS):
                    self._migrate(database)
                yield database
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from None

    def _version(self, database: sqlite3.Connection) -> int:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise BadState(
                f"{self.path} was written by a newer afterwit (format {version}; "
                f"this one reads up to {len(MIGRATIONS)}). It has been left alone. "
                "Upgrade afterwit."
            )
        return version

    def _migrate(self, database: sqlite3.Connection) -> None:
        with database:
            database.execute("BEGIN IMMEDIATE")
            version = self._version(database)  # Another process may have been first.
            if version == 0 and database.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise self._damaged("it is another program's database")
            for step in MIGRATIONS[version:]:
                for statement in step:
                    database.execute(statement)
            database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _explain(self, error: sqlite3.DatabaseError) -> AfterwitError:
        if is_busy(error):
            return Busy(f"Another process keeps {self.path} locked. Try again when it is done.")
        if is_unwritable(error):
            return StorageFailed(
                f"{self.path} cannot be used: {error}. Check its permissions and the free space."
            )
        return self._damaged(str(error))

    def _damaged(self, cause: str) -> BadState:
        return BadState(
            f"{self.path} is damaged: {cause}. It has been left alone. "
            "Put back a copy, or move it aside to start afresh; it has no active memory in it."
        )


# Python 3.10 gives no SQLite error codes, so these two go by the message.


def is_busy(error: sqlite3.DatabaseError) -> bool:
    """Return whether the error is that another connection holds a lock."""
    return "is locked" in str(error)


def is_unwritable(error: sqlite3.DatabaseError) -> bool:
    """Return whether the disk or the file's permissions are at fault, and not its contents."""
    signs = ("disk is full", "I/O error", "readonly", "unable to open")
    return any(sign in str(error) for sign in signs)
