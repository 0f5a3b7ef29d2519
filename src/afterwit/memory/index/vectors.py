"""The cache of what each text means to the model. It is a file of its own, to outlast a rebuild of the index."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from afterwit.config import state

_LOCK_TIMEOUT = 2.0
_AMONG = "key IN (SELECT value FROM json_each(?))"


def text_of(context: str, content: str) -> str:
    return f"{context}\n{content}".strip()


def text_key(context: str, content: str) -> int:
    digest = hashlib.blake2b(text_of(context, content).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


class Vectors:
    """Whatever cannot be read counts as missing, and whatever cannot be written is made again when it is wanted.

    `model` is the fingerprint of the one that makes them.
    """

    def __init__(self, home: Path) -> None:
        self.path = home / "cache" / "vectors.db"

    def keys(self, model: int) -> set[int]:
        return {key for (key,) in self._rows(model, "SELECT key FROM vectors")}

    def get(self, model: int, keys: Collection[int]) -> dict[int, bytes]:
        return dict(
            self._rows(
                model, f"SELECT key, vector FROM vectors WHERE {_AMONG}", json.dumps([*keys])
            )
        )

    def put(self, model: int, vectors: Mapping[int, bytes]) -> None:
        with self._forgiving(), closing(self._connect()) as database, database:
            database.execute("BEGIN IMMEDIATE")
            if not _is_by(database, model):
                database.execute("DROP TABLE IF EXISTS vectors")
                database.execute("CREATE TABLE vectors (key INTEGER PRIMARY KEY, vector BLOB)")
                database.execute(f"PRAGMA user_version = {model}")
            database.executemany("REPLACE INTO vectors VALUES (?, ?)", vectors.items())

    def forget(self, keys: Collection[int]) -> None:
        """A vector gives much of its text away, so it goes with the note."""
        if keys and self.path.exists():
            with self._forgiving(), closing(self._connect()) as database:
                database.execute(f"DELETE FROM vectors WHERE {_AMONG}", (json.dumps([*keys]),))

    def _rows(self, model: int, query: str, *parameters: str) -> list[Any]:
        rows: list[Any] = []
        with self._forgiving(), closing(self._connect()) as database:
            rows += database.execute(query, parameters) if _is_by(database, model) else ()
        return rows

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path, _LOCK_TIMEOUT, isolation_level=None)
        database.execute("PRAGMA secure_delete = ON")
        return database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        with suppress(OSError):
            try:
                yield
            except sqlite3.DatabaseError as error:
                if not (state.is_busy(error) or state.is_unwritable(error)):
                    self.path.unlink(missing_ok=True)


def _is_by(database: sqlite3.Connection, model: int) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] == model)
