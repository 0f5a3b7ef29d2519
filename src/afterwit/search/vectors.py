"""The cache of each text's vector.

It is a file of its own, so that it outlasts a rebuild of an index.
"""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from afterwit.config import state
from afterwit.system import sqlite_files

_LOCK_TIMEOUT = 2.0
_KEY_IN_LIST = "key IN (SELECT value FROM json_each(?))"


def key_of(text: str) -> int:
    """Return the key under which a text's vector is stored."""
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


class Vectors:
    """The stored vectors of one model. `model` is always that model's fingerprint.

    A vector that cannot be read counts as missing, and one that cannot be written is made again
    when it is wanted.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def keys(self, model: int) -> set[int]:
        """Return the keys of the texts that have a vector."""
        return {key for (key,) in self._rows(model, "SELECT key FROM vectors")}

    def get(self, model: int, keys: Collection[int]) -> dict[int, bytes]:
        """Return the vectors of those of these keys that have one."""
        query = f"SELECT key, vector FROM vectors WHERE {_KEY_IN_LIST}"
        return dict(self._rows(model, query, json.dumps(list(keys))))

    def put(self, model: int, vectors: Mapping[int, bytes]) -> None:
        """Store vectors. Any that another model has made are dropped."""
        with self._ignoring_errors(), closing(self._connect()) as database, database:
            database.execute("BEGIN IMMEDIATE")
            if not _is_made_by(database, model):
                database.execute("DROP TABLE IF EXISTS vectors")
                database.execute("CREATE TABLE vectors (key INTEGER PRIMARY KEY, vector BLOB)")
                database.execute(f"PRAGMA user_version = {model}")
            database.executemany("REPLACE INTO vectors VALUES (?, ?)", vectors.items())

    def forget(self, keys: Collection[int]) -> None:
        """Delete vectors. A vector gives much of its text away, so it must go with it."""
        if not keys or not self.path.exists():
            return
        with self._ignoring_errors(), closing(self._connect()) as database:
            database.execute(f"DELETE FROM vectors WHERE {_KEY_IN_LIST}", (json.dumps(list(keys)),))

    def keep_only(self, keys: Collection[int]) -> None:
        """Delete the vectors of all other keys."""
        if self.path.exists():
            with self._ignoring_errors(), closing(self._connect()) as database:
                query = f"DELETE FROM vectors WHERE NOT {_KEY_IN_LIST}"
                database.execute(query, (json.dumps(list(keys)),))

    def _rows(self, model: int, query: str, *parameters: str) -> list[Any]:
        rows: list[Any] = []
        with self._ignoring_errors(), closing(self._connect()) as database:
            if _is_made_by(database, model):
                rows += database.execute(query, parameters)
        return rows

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path, _LOCK_TIMEOUT, isolation_level=None)
        database.execute("PRAGMA secure_delete = ON")
        return database

    @contextmanager
    def _ignoring_errors(self) -> Iterator[None]:
        """Suppress errors of the database or the disk, and delete the file if it is damaged."""
        with suppress(OSError):
            try:
                yield
            except sqlite3.DatabaseError as error:
                if not (state.is_busy(error) or state.is_unwritable(error)):
                    sqlite_files.discard(self.path)


def _is_made_by(database: sqlite3.Connection, model: int) -> bool:
    (fingerprint,) = database.execute("PRAGMA user_version").fetchone()
    return bool(fingerprint == model)
