"""Bringing the index up to date with a listing."""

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
from afterwit.code.listing import Listing
from afterwit.screen.masking import secret_kinds

_BATCH = 500  # Files in a transaction: a killed build goes on from the last one.
_CLOCK_TICK = 2.0  # Seconds, on the coarsest file system in use.


class _Row(NamedTuple):
    id: int
    signature: int
    is_settled: bool
    digest: bytes | None


class _File(NamedTuple):
    path: bytes
    name: bytes
    signature: int
    row: _Row | None


class Indexer:
    def __init__(self, database: sqlite3.Connection, root: Path) -> None:
        self._database, self._root = database, root
        self.read = self.removed = 0

    def update(self, listing: Listing, suspects: Collection[bytes]) -> None:
        """`suspects` are read whatever their signatures say."""
        query = "SELECT name, id, signature, is_settled, digest FROM afterwit_files"
        rows = {row[0]: row[1:] for row in self._database.execute(query)}
        due = []
        for path, signature in zip(*listing, strict=True):
            row = rows.pop(name := hashlib.sha256(path).digest()[:12], None)
            if not row or row[1:3] != (signature, True) or path in suspects:
                due.append(_File(path, name, signature, _Row(*row) if row else None))
        gone = [_Row(*row) for row in rows.values()]
        self.removed += sum(row.digest is not None for row in gone)
        is_any_hidden = any(self._is_still_there(row) for row in gone if row.digest)
        self._database.execute("PRAGMA synchronous = NORMAL")
        self._database.execute("PRAGMA secure_delete = ON")
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            self._database.execute("UPDATE afterwit_summary SET fingerprint = NULL")
            self._forget(gone)
            if is_any_hidden:  # FTS5 keeps a deleted row's words until its segments are merged.
                for field in FIELDS:
                    self._database.execute(
                        f"INSERT INTO afterwit_{field} (afterwit_{field}) VALUES ('optimize')"
                    )
            for start in range(0, len(due), _BATCH):
                if start:
                    self._database.commit()
                    self._database.execute("BEGIN IMMEDIATE")
                self._take_in(due[start : start + _BATCH])
            self._database.execute(
                """UPDATE afterwit_summary SET (fingerprint, files) =
                (SELECT CASE WHEN count(*) = total(is_settled) THEN ? END, count(digest) FROM afterwit_files)""",
                [listing.fingerprint()],
            )

    def _is_still_there(self, row: _Row) -> bool:
        """Then it has been ignored, perhaps for being private."""
        (path,) = self._database.execute(
            "SELECT path FROM afterwit_files WHERE id = ?", [row.id]
        ).fetchone()
        return os.path.lexists(self._root / os.fsdecode(path))

    def _take_in(self, batch: Sequence[_File]) -> None:
        """FTS5 writes a segment whenever ids step back, so all that is old goes before anything new comes."""
        outdated, fresh = [], []
        for file in batch:
            path, row = os.fsdecode(file.path), file.row
            is_settled = _is_settled(self._root / path)
            contents = reading.read(self._root, path)
            if row and row.digest == (contents.digest if contents else None):
                self.read += bool(contents) and row.signature != file.signature
                change = "UPDATE afterwit_files SET signature = ?, is_settled = ? WHERE id = ?"
                self._database.execute(change, (file.signature, is_settled, row.id))
                continue
            if row:
                outdated.append(row)
                self.removed += not contents
            terms = _terms_of(path, contents.text) if contents else None
            about: tuple[object, ...] = (None,) * 4
            if contents and terms:
                about = (contents.digest, file.path, kinds.kind_of(path).value, len(terms[-1]))
            fresh.append(((file.name, file.signature, is_settled, *about), terms))
        self._forget(outdated)
        for values, terms in fresh:
            self._add(values, terms)

    def _add(self, values: Sequence[object], terms: Sequence[str] | None) -> None:
        key = self._database.execute(
            "INSERT INTO afterwit_files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values
        ).lastrowid
        if terms:
            self.read += 1
            compressed = zlib.compress("\n".join(terms).encode(), 1)
            self._database.execute("INSERT INTO afterwit_terms VALUES (?, ?)", (key, compressed))
            for field, text in zip(FIELDS, terms, strict=True):
                self._database.execute(
                    f"INSERT INTO afterwit_{field} (rowid, terms) VALUES (?, ?)", (key, text)
                )

    def _forget(self, rows: Sequence[_Row]) -> None:
        for key in sorted(row.id for row in rows):
            stored = self._database.execute(
                "SELECT compressed FROM afterwit_terms WHERE id = ?", [key]
            ).fetchone()
            if stored:
                for field, text in zip(
                    FIELDS, zlib.decompress(stored[0]).decode().split("\n"), strict=True
                ):
                    deletion = f"INSERT INTO afterwit_{field} (afterwit_{field}, rowid, terms) VALUES ('delete', ?, ?)"
                    self._database.execute(deletion, (key, text))
            for table in ("afterwit_terms", "afterwit_files"):
                self._database.execute(f"DELETE FROM {table} WHERE id = ?", [key])


def _terms_of(path: str, text: str) -> tuple[str, ...] | None:
    """None if the path holds a secret: masked, it would lead nowhere."""
    return None if secret_kinds(path) else fields.of_file(path, redaction.masked(text))


def _is_settled(file: Path) -> bool:
    try:
        status = file.lstat()
    except OSError:
        return True  # If it comes back, it has another signature.
    return all(
        abs(time.time() - moment) > _CLOCK_TICK for moment in (status.st_mtime, status.st_ctime)
    )
