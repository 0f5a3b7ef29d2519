"""Choosing and opening the index's file.

Whatever is at `.agent/memory.db` is taken for another tool's until it is shown to be ours.
"""

from __future__ import annotations

import os
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from afterwit.code.listing import Lister
from afterwit.code.paths import IndexPaths
from afterwit.system import agent_folder, files, sqlite_files
from afterwit.system.source_checksum import source_checksum

FORMAT = 2
FIELDS = ("path", "definitions", "names", "body")  # Each has a full-text table of its own.
_TABLE_PREFIX = "afterwit_"  # In every format, so that an old index is known for ours.
_APPLICATION_ID = b"awit"
_APPLICATION_ID_OFFSET = 68  # In the header of an SQLite file.
_SCHEMA = f"""
PRAGMA application_id = {int.from_bytes(_APPLICATION_ID, "big")};
CREATE TABLE afterwit_files (
    id INTEGER PRIMARY KEY,
    name BLOB NOT NULL,  -- A hash of the path, which for a skipped file may itself be a secret.
    signature INTEGER NOT NULL,
    -- False if the file was so new that a second edit could have kept its signature.
    is_settled INTEGER NOT NULL,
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
# The code that decides what gets into the index. A change to it rebuilds the index, so that with a
# better gate old files are masked again.
_INDEXING_PACKAGES = ("code", "screen", "search", "syntax")


class Database:
    """The index's file: in the project if that is safe, and else in afterwit's cache.

    Use it only while holding the project's lock.
    """

    def __init__(self, paths: IndexPaths, lister: Lister, *, in_project: bool) -> None:
        self._paths = paths
        self._lister = lister
        self._stamp = _expected_stamp(paths)
        project_file = lister.root / agent_folder.NAME / agent_folder.CODE_INDEX
        if in_project and self._claim(project_file):
            self.path = project_file
        else:
            self.path = paths.spare_database

    def open(self, *, rebuild: bool) -> sqlite3.Connection:
        """Connect to the index, first emptying it if it is outdated or `rebuild` is set."""
        if rebuild or _inspect(self.path).stamp != self._stamp:
            self._create()
        return sqlite3.connect(self.path, isolation_level=None)

    def _claim(self, file: Path) -> bool:
        """Return whether the index may be at this file in the project, making its folder if so."""
        journal = Path(f"{file}-journal")
        if file.resolve() != file or journal.resolve() != journal:  # It is behind a link.
            return False
        if os.path.lexists(f"{file}-wal"):  # Another tool's: afterwit keeps no write-ahead log.
            return False
        found = _inspect(file)
        if not all(table.startswith(_TABLE_PREFIX) for table in found.tables):
            return False
        if file.exists() and not found.tables and not _is_empty_or_has_our_header(file):
            return False
        agent_folder.make(file.parent, f"{file.name}*")
        if found.stamp == self._stamp:
            return True
        # One of ours that came with a clone is tracked, and replacing it would show as a change.
        return self._lister.ignores(f"{file.parent.name}/{file.name}")

    def _create(self) -> None:
        """Replace the file with an empty index."""
        from afterwit.search.terms import TOKENIZER

        self._paths.built.unlink(missing_ok=True)
        sqlite_files.discard(self.path)
        if not self.path.exists():
            self.path.touch(mode=0o600, exist_ok=False)
        if self.path != self._paths.spare_database:
            sqlite_files.discard(self._paths.spare_database)
        search_tables = "".join(
            f"CREATE VIRTUAL TABLE {_TABLE_PREFIX}{field} "
            f"USING fts5(terms, content='', tokenize='{TOKENIZER}');"
            for field in FIELDS
        )
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(
                f"BEGIN; {_SCHEMA} {search_tables} PRAGMA user_version = {self._stamp}; COMMIT;"
            )


class _Inspection(NamedTuple):
    tables: list[str]
    stamp: int


def _inspect(file: Path) -> _Inspection:
    """Return a database's tables and stamp: none and 0 if it cannot be read."""
    if not file.is_file():
        return _Inspection([], 0)
    # Opened as immutable, SQLite writes nothing in or beside it.
    uri = f"{file.as_uri()}?mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            tables = [str(name) for (name,) in connection.execute("SELECT name FROM sqlite_master")]
            (stamp,) = connection.execute("PRAGMA user_version").fetchone()
    except (sqlite3.DatabaseError, ValueError):
        return _Inspection([], 0)
    return _Inspection(tables, stamp)


def _is_empty_or_has_our_header(file: Path) -> bool:
    """Return whether a file that is too damaged to open can be taken for ours."""
    with file.open("rb") as stream:
        header = stream.read(_APPLICATION_ID_OFFSET + len(_APPLICATION_ID))
    return not header or header[_APPLICATION_ID_OFFSET:] == _APPLICATION_ID


def _expected_stamp(paths: IndexPaths) -> int:
    """Return the `user_version` of an index that this code built on this machine.

    The format and the code's checksum are mixed with a random value that stays on this machine, so
    that no one else can write the stamp.
    """
    salt = paths.folder / "salt"
    if not salt.exists():
        files.replace(salt, os.urandom(16), durable=False)
    version = source_checksum(*_INDEXING_PACKAGES) ^ FORMAT
    stamp = zlib.crc32(salt.read_bytes(), version) >> 1  # `user_version` is signed.
    return stamp or 1  # 0 is that of a database with no stamp.
