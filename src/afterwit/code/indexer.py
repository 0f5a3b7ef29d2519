"""Bringing the index up to date with a listing of the project's files."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.code import fields, kinds, reading, redaction
from afterwit.code.database import FIELDS
from afterwit.code.fields import FileTerms
from afterwit.code.listing import Listing
from afterwit.screen.masking import secret_kinds

_BATCH_SIZE = 500  # Files in a transaction: a killed build goes on from the last one.
_CLOCK_TICK = 2.0  # Seconds, on the coarsest file system in use.

# While any file is unsettled there is no fingerprint, so the next call looks again.
_UPDATE_SUMMARY = """
UPDATE afterwit_summary SET (fingerprint, files) = (
    SELECT CASE WHEN count(*) = total(is_settled) THEN ? END, count(digest) FROM afterwit_files
)
"""


class _OldRow(NamedTuple):
    """What the index holds about a file."""

    id: int
    signature: int
    is_settled: bool
    digest: bytes | None  # None for a skipped file.


class _NewRow(NamedTuple):
    """The columns of `afterwit_files` after `id`. Those with a default keep it if it is skipped."""

    name: bytes
    signature: int
    is_settled: bool
    digest: bytes | None = None
    path: bytes | None = None
    kind: str | None = None
    length: int | None = None


class _FileToRead(NamedTuple):
    path: bytes
    name: bytes  # A hash of the path.
    signature: int
    old_row: _OldRow | None


class Indexer:
    """Updates an index, and counts the files that it has `read` and `removed`."""

    def __init__(self, database: sqlite3.Connection, root: Path) -> None:
        self._database = database
        self._root = root
        self.read = 0
        self.removed = 0

    def update(self, listing: Listing, must_read: Collection[bytes]) -> None:
        """Make the index match the listing. `must_read` are read whatever their signatures say."""
        to_read, unlisted = self._compare(listing, must_read)
        unlisted_and_indexed = [row for row in unlisted if row.digest is not None]
        self.removed += len(unlisted_and_indexed)
        # One that is still there has been ignored, perhaps for being private.
        is_any_ignored = any(self._still_exists(row) for row in unlisted_and_indexed)

        self._database.execute("PRAGMA synchronous = NORMAL")
        self._database.execute("PRAGMA secure_delete = ON")
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            self._database.execute("UPDATE afterwit_summary SET fingerprint = NULL")
            self._delete(unlisted)
            if is_any_ignored:
                self._purge_deleted_terms()
            for start in range(0, len(to_read), _BATCH_SIZE):
                if start > 0:
                    self._database.commit()
                    self._database.execute("BEGIN IMMEDIATE")
                self._index_batch(to_read[start : start + _BATCH_SIZE])
            self._database.execute(_UPDATE_SUMMARY, [listing.fingerprint()])

    def _compare(
        self, listing: Listing, must_read: Collection[bytes]
    ) -> tuple[list[_FileToRead], list[_OldRow]]:
        """Return the files that may have changed, and the rows of those that are not listed."""
        query = "SELECT name, id, signature, is_settled, digest FROM afterwit_files"
        # Plain tuples, since there is one for every file and most are not needed again.
        rows_by_name = {row[0]: row[1:] for row in self._database.execute(query)}
        to_read = []
        for path, signature in zip(listing.paths, listing.signatures, strict=True):
            name = hashlib.sha256(path).digest()[:12]
            row = rows_by_name.pop(name, None)
            if row is None:
                to_read.append(_FileToRead(path, name, signature, None))
                continue
            _, old_signature, is_settled, _ = row
            if old_signature != signature or not is_settled or path in must_read:
                to_read.append(_FileToRead(path, name, signature, _OldRow(*row)))
        return to_read, [_OldRow(*row) for row in rows_by_name.values()]

    def _still_exists(self, row: _OldRow) -> bool:
        query = "SELECT path FROM afterwit_files WHERE id = ?"
        (path,) = self._database.execute(query, [row.id]).fetchone()
        return os.path.lexists(self._root / os.fsdecode(path))

    def _purge_deleted_terms(self) -> None:
        """Merge the search tables' segments. Until then FTS5 keeps the words of a deleted row."""
        for field in FIELDS:
            table = f"afterwit_{field}"
            self._database.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")

    def _index_batch(self, batch: Sequence[_FileToRead]) -> None:
        """Read these files, and replace the rows of those whose contents have changed."""
        to_delete = []
        to_insert = []
        for file in batch:
            path = os.fsdecode(file.path)
            is_settled = _is_settled(self._root / path)
            contents = reading.read(self._root, path)
            digest = contents.digest if contents else None
            if file.old_row and file.old_row.digest == digest:
                self._keep(file.old_row, file.signature, is_settled=is_settled)
                continue
            if file.old_row:
                to_delete.append(file.old_row)
                if not contents:
                    self.removed += 1
            row = _NewRow(file.name, file.signature, is_settled)
            terms = _terms_of(path, contents)
            if terms:
                kind = kinds.kind_of(path).value
                row = row._replace(digest=digest, path=file.path, kind=kind, length=len(terms.body))
            to_insert.append((row, terms))

        # FTS5 writes a segment whenever ids step back, so all deletions come before any insertion.
        self._delete(to_delete)
        for row, terms in to_insert:
            self._insert(row, terms)

    def _keep(self, row: _OldRow, signature: int, *, is_settled: bool) -> None:
        """Note the new signature of a file whose contents are the same."""
        if row.digest is not None and row.signature != signature:
            self.read += 1
        update = "UPDATE afterwit_files SET signature = ?, is_settled = ? WHERE id = ?"
        self._database.execute(update, (signature, is_settled, row.id))

    def _insert(self, row: _NewRow, terms: FileTerms | None) -> None:
        insert_file = "INSERT INTO afterwit_files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
        file_id = self._database.execute(insert_file, row).lastrowid
        if not terms:
            return
        self.read += 1
        compressed = zlib.compress("\n".join(terms).encode(), 1)
        self._database.execute("INSERT INTO afterwit_terms VALUES (?, ?)", (file_id, compressed))
        for field, text in zip(FIELDS, terms, strict=True):
            insert_terms = f"INSERT INTO afterwit_{field} (rowid, terms) VALUES (?, ?)"
            self._database.execute(insert_terms, (file_id, text))

    def _delete(self, rows: Sequence[_OldRow]) -> None:
        for file_id in sorted(row.id for row in rows):
            self._delete_from_search_tables(file_id)
            self._database.execute("DELETE FROM afterwit_terms WHERE id = ?", [file_id])
            self._database.execute("DELETE FROM afterwit_files WHERE id = ?", [file_id])

    def _delete_from_search_tables(self, file_id: int) -> None:
        query = "SELECT compressed FROM afterwit_terms WHERE id = ?"
        stored = self._database.execute(query, [file_id]).fetchone()
        if not stored:  # A skipped file has no terms.
            return
        (compressed,) = stored
        terms = zlib.decompress(compressed).decode().split("\n")
        for field, text in zip(FIELDS, terms, strict=True):
            table = f"afterwit_{field}"
            deletion = f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)"
            self._database.execute(deletion, (file_id, text))


def _terms_of(path: str, contents: reading.Contents | None) -> FileTerms | None:
    """Return a file's terms, or None if it is skipped.

    A file with a secret in its path is skipped too: once masked, the path would lead nowhere.
    """
    if not contents or secret_kinds(path):
        return None
    return fields.of_file(path, redaction.masked(contents.text))


def _is_settled(file: Path) -> bool:
    """Return whether a file is old enough that another edit would change its signature."""
    try:
        status = file.lstat()
    except OSError:
        return True  # If it comes back, it has another signature.
    now = time.time()
    return abs(now - status.st_mtime) > _CLOCK_TICK and abs(now - status.st_ctime) > _CLOCK_TICK
