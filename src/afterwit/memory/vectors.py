"""The cache of what each text means to the model. It is a file of its own, to outlast a rebuild of the index."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from afterwit import files, state

_PATIENCE = 2.0


def text_of(context: str, content: str) -> str:
    return f"{context}\n{content}".strip()


def text_key(context: str, content: str) -> int:
    digest = hashlib.blake2b(text_of(context, content).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


class Vectors:
    """Whatever cannot be read counts as missing, and whatever cannot be written is made again when it is wanted."""

    def __init__(self, home: Path) -> None:
        self.path = home / "cache" / "vectors.db"

    def get(self, model: int, keys: Collection[int]) -> dict[int, bytes]:
        """`model` is the fingerprint of the one that made them."""
        found: dict[int, bytes] = {}
        with self._open() as database:
            if database and database.execute("PRAGMA user_version").fetchone()[0] == model:
                query = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))"
                found.update(database.execute(query, (json.dumps([*keys]),)))
        return found

    def put(self, model: int, vectors: Mapping[int, bytes]) -> None:
        with suppress(OSError):
            files.private_folder(self.path.parent)
            self.path.touch()
        with self._open() as database:
            if database:
                database.execute("BEGIN IMMEDIATE")
                if database.execute("PRAGMA user_version").fetchone()[0] != model:
                    database.execute("DROP TABLE IF EXISTS vectors")
                    database.execute("CREATE TABLE vectors (key INTEGER PRIMARY KEY, vector BLOB)")
                    database.execute(f"PRAGMA user_version = {model}")
                database.executemany("REPLACE INTO vectors VALUES (?, ?)", vectors.items())

    def forget(self, keys: Collection[int], *, all_but: bool = False) -> None:
        """A vector gives much of its text away, so it goes with the note."""
        with self._open() as database:
            if database:
                among = "NOT IN" if all_but else "IN"
                query = f"DELETE FROM vectors WHERE key {among} (SELECT value FROM json_each(?))"
                database.execute(query, (json.dumps([*keys]),))

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection | None]:
        database = sqlite3.connect(self.path, _PATIENCE, isolation_level=None) if self.path.is_file() else None
        if not database:
            yield None
            return
        try:
            with closing(database), database:
                database.execute("PRAGMA secure_delete = ON")
                yield database
        except sqlite3.DatabaseError as error:
            if not (state.is_busy(error) or state.is_unwritable(error)):
                self.path.unlink(missing_ok=True)
