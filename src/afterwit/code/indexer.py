"""Bringing the index up to date with a listing of the project's files."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.code.database import FIELDS
from afterwit.code.fields import FileTerms
from afterwit.code.listing import Listing
from afterwit.code.preparing import Batch, Prepared, prepare
from afterwit.system import parallel

_BATCH_SIZE = 500  # Files in a transaction: a killed build goes on from the last one.
_MAX_BATCHES_ON_ONE_CORE = 2  # For so few, starting workers would take longer than it saves.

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
            self._index(to_read)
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

    def _index(self, files: Sequence[_FileToRead]) -> None:
        """Read these files, and commit after each batch but the last."""
        starts = range(0, len(files), _BATCH_SIZE)
        groups = [files[start : start + _BATCH_SIZE] for start in starts]
        batches = (Batch(self._root, _old_digests(group)) for group in groups)
        if len(groups) > _MAX_BATCHES_ON_ONE_CORE and parallel.CORES > 1:
            results = parallel.mapped(prepare, batches)
        else:
            results = map(prepare, batches)
        for group, prepared in zip(groups, results, strict=True):
            self._store(group, prepared)
            if group is not groups[-1]:
                self._database.commit()
                self._database.execute("BEGIN IMMEDIATE")

    def _store(self, files: Sequence[_FileToRead], results: Sequence[Prepared]) -> None:
        """Replace the rows of the files whose contents have changed."""
        to_delete = []
        to_insert = []
        for file, prepared in zip(files, results, strict=True):
            if file.old_row and file.old_row.digest == prepared.digest:
                self._keep(file.old_row, file.signature, is_settled=prepared.is_settled)
                continue
            if file.old_row:
                to_delete.append(file.old_row)
                if not prepared.digest:
                    self.removed += 1
            to_insert.append((file, prepared))

        # FTS5 writes a segment whenever ids step back, so all deletions come before any insertion.
        self._delete(to_delete)
        for file, prepared in to_insert:
            self._insert(file, prepared)

    def _keep(self, row: _OldRow, signature: int, *, is_settled: bool) -> None:
        """Note the new signature of a file whose contents are the same."""
        if row.digest is not None and row.signature != signature:
            self.read += 1
        update = "UPDATE afterwit_files SET signature = ?, is_settled = ? WHERE id = ?"
        self._database.execute(update, (signature, is_settled, row.id))

    def _insert(self, file: _FileToRead, prepared: Prepared) -> None:
        terms = prepared.terms
        row = _NewRow(file.name, file.signature, prepared.is_settled)
        if terms:
            row = row._replace(
                digest=prepared.digest, path=file.path, kind=prepared.kind, length=len(terms.body)
            )
        insert_file = "INSERT INTO afterwit_files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
        file_id = self._database.execute(insert_file, row).lastrowid
        if not terms:
            return
        self.read += 1
        compressed = prepared.compressed_terms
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
        terms = FileTerms.decompressed(compressed)
        for field, text in zip(FIELDS, terms, strict=True):
            table = f"afterwit_{field}"
            deletion = f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)"
            self._database.execute(deletion, (file_id, text))


def _old_digests(files: Sequence[_FileToRead]) -> dict[bytes, bytes | None]:
    return {file.path: file.old_row.digest if file.old_row else None for file in files}
