"""The questions that a search asks of the index. Files are known by their ids."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from afterwit.code import fields
from afterwit.code.fields import FileTerms
from afterwit.code.kinds import Kind

Scores = dict[int, float]  # By a file's id. Higher is better.


class IndexedFile(NamedTuple):
    path: bytes
    kind: str  # A value of `Kind`.
    length: int

    @property
    def is_source(self) -> bool:
        return self.kind == Kind.SOURCE.value


class Lookup:
    """Reads an index, which must not change meanwhile. An empty expression matches nothing."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @cached_property
    def file_count(self) -> int:
        return int(self._database.execute("SELECT files FROM afterwit_summary").fetchone()[0])

    def files(self, ids: Iterable[int]) -> dict[int, IndexedFile]:
        numbers = ",".join(map(str, ids))  # There may be more than SQLite takes as parameters.
        select = f"SELECT id, path, kind, length FROM afterwit_files WHERE id IN ({numbers})"
        return {row[0]: IndexedFile._make(row[1:]) for row in self._database.execute(select)}

    def digest(self, file_id: int) -> bytes:
        """Return the digest of a file's contents when it was indexed."""
        select = "SELECT digest FROM afterwit_files WHERE id = ?"
        return bytes(self._database.execute(select, [file_id]).fetchone()[0])

    def terms(self, file_id: int) -> FileTerms:
        select = "SELECT compressed FROM afterwit_terms WHERE id = ?"
        return FileTerms.decompressed(self._database.execute(select, [file_id]).fetchone()[0])

    def scores(self, field: str, expression: str) -> Scores:
        """Return the BM25 score of each file that matches in this field."""
        return dict(self._select(f"rowid, -bm25(afterwit_{field})", field, expression))

    def matching(self, field: str, expression: str) -> set[int]:
        return {file_id for (file_id,) in self._select("rowid", field, expression)}

    def count(self, field: str, expression: str) -> int:
        return sum(count for (count,) in self._select("count(*)", field, expression))

    def defining(self, name: str) -> set[int]:
        """Return the files with a function, a type or a top-level value of exactly this name."""
        return self.matching("names", fields.name_term(name))

    def _select(self, columns: str, field: str, expression: str) -> Iterable[Any]:
        if not expression:
            return []
        table = f"afterwit_{field}"
        select = f"SELECT {columns} FROM {table} WHERE {table} MATCH ?"
        return self._database.execute(select, [expression])
