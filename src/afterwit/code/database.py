"""Choosing and opening the index's file. Whatever is at `.agent/memory.db` is a stranger's until shown to be ours."""

from __future__ import annotations

import os
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path

from afterwit.code.listing import Lister
from afterwit.code.paths import IndexPaths
from afterwit.system import agent_folder, files
from afterwit.system.source_checksum import source_checksum

FORMAT = 1
FIELDS = ("path", "definitions", "body")
_PREFIX = "afterwit_"  # Of every table in every format, so that an old index is known for ours.
_MARK, _MARK_AT = b"awit", 68  # SQLite's application id.
_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(_MARK, "big")};
CREATE TABLE afterwit_files (
    id INTEGER PRIMARY KEY,
    name BLOB NOT NULL,  -- A hash of the path, which for a skipped file may itself be a secret.
    signature INTEGER NOT NULL,
    is_settled INTEGER NOT NULL,  -- If not, the file was so new that a second edit could have kept its signature.
    digest BLOB,  -- This and what follows are NULL for a skipped file.
    path BLOB,
    kind TEXT,
    length INTEGER
);
-- The search tables keep no text, and so have to be told a row's terms to forget it.
CREATE TABLE afterwit_terms (id INTEGER PRIMARY KEY, compressed BLOB NOT NULL);
CREATE TABLE afterwit_summary (fingerprint BLOB, files INTEGER NOT NULL);
INSERT INTO afterwit_summary VALUES (NULL, 0);
"""
# The code that decides what gets into the index. With a better gate, old files are masked again.
_FILLED_BY = ("code", "screen", "search")


class Database:
    """Use it only while holding the project's lock."""

    def __init__(self, places: IndexPaths, lister: Lister, *, in_project: bool) -> None:
        self._places, self._lister = places, lister
        self._stamp = _stamp(places)
        self.path = lister.root / agent_folder.NAME / agent_folder.CODE_INDEX
        if not (in_project and self._may_use_the_projects()):
            self.path = places.spare_database

    def open(self, *, afresh: bool) -> sqlite3.Connection:
        if afresh or _inspect(self.path)[1] != self._stamp:
            self._create()
        return sqlite3.connect(self.path, isolation_level=None)

    def _may_use_the_projects(self) -> bool:
        folder, journal = self.path.parent, Path(f"{self.path}-journal")
        if any(path.resolve() != path for path in (self.path, journal)) or os.path.lexists(
            f"{self.path}-wal"
        ):
            return False  # Behind a link, or in use by a tool that keeps a write-ahead log, as afterwit never does.
        tables, stamp = _inspect(self.path)
        if not all(table.startswith(_PREFIX) for table in tables):
            return False
        if self.path.exists() and not tables and not self._bears_our_mark():
            return False
        agent_folder.make(folder, f"{self.path.name}*")
        # One of ours that came with a clone is tracked, and replacing it would show as a change.
        return stamp == self._stamp or self._lister.ignores(f"{folder.name}/{self.path.name}")

    def _bears_our_mark(self) -> bool:
        """One that is too damaged to open may still have its header."""
        with self.path.open("rb") as file:
            header = file.read(_MARK_AT + len(_MARK))
        return not header or header[_MARK_AT:] == _MARK

    def _create(self) -> None:
        from afterwit.search.terms import TOKENIZER

        self._places.built.unlink(missing_ok=True)
        for path in (Path(f"{self.path}-journal"), self.path):
            path.unlink(missing_ok=True)
        self.path.touch(mode=0o600, exist_ok=False)
        if self.path != self._places.spare_database:
            self._places.spare_database.unlink(missing_ok=True)
        searchable = "".join(
            f"CREATE VIRTUAL TABLE {_PREFIX}{field} USING fts5(terms, content='', tokenize='{TOKENIZER}');"
            for field in FIELDS
        )
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(
                f"BEGIN; {_SCHEMA} {searchable} PRAGMA user_version = {self._stamp}; COMMIT;"
            )


def _inspect(path: Path) -> tuple[list[str], int]:
    """A database's tables and stamp, if it can be read. As immutable, SQLite writes nothing in or beside it."""
    if path.is_file():
        address = f"{path.as_uri()}?mode=ro&immutable=1"
        with (
            suppress(sqlite3.DatabaseError, ValueError),
            closing(sqlite3.connect(address, uri=True)) as connection,
        ):
            tables = [str(name) for (name,) in connection.execute("SELECT name FROM sqlite_master")]
            return tables, connection.execute("PRAGMA user_version").fetchone()[0]
    return [], 0


def _stamp(places: IndexPaths) -> int:
    """The format version, mixed with a random value that stays on this machine so that no one else can write it."""
    salt = places.folder / "salt"
    if not salt.exists():
        files.replace(salt, os.urandom(16), durable=False)
    return zlib.crc32(salt.read_bytes(), source_checksum(*_FILLED_BY) ^ FORMAT) >> 1 or 1
