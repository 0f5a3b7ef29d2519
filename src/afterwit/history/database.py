"""One project's index: SQLite, with full-text tables. It is a cache of the records."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.history import passages
from afterwit.history.passages import Passage
from afterwit.history.record import Message, Record, Source
from afterwit.search.terms import TOKENIZER, index_terms
from afterwit.system import sqlite_files
from afterwit.system.source_checksum import source_checksum

FORMAT = 1
_BUILT_BY = ("history", "transcripts", "screen", "search")
_SCHEMA = f"""
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    repository TEXT NOT NULL,  -- The clone that has the commit. Empty for a session.
    path TEXT NOT NULL,        -- The session's transcript.
    size INTEGER NOT NULL,
    modified REAL NOT NULL,
    ended REAL NOT NULL,
    source TEXT NOT NULL,
    UNIQUE (repository, name));
CREATE TABLE records (id INTEGER PRIMARY KEY, card TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    vector INTEGER NOT NULL);  -- The key of its vector, or 0 if it has no prose.
CREATE INDEX passages_by_source ON passages (source, turn);
CREATE TABLE pieces (id INTEGER PRIMARY KEY, position INTEGER NOT NULL, pieces TEXT NOT NULL);
CREATE TABLE changes (
    path TEXT NOT NULL,
    source INTEGER NOT NULL,
    is_explained INTEGER NOT NULL,  -- The commit changes little else, and says why.
    PRIMARY KEY (path, source)) WITHOUT ROWID;
CREATE INDEX explained_changes ON changes (path) WHERE is_explained;
CREATE VIRTUAL TABLE passage_words USING fts5(terms, content='', tokenize='{TOKENIZER}');
CREATE VIRTUAL TABLE source_words USING fts5(terms, content='', tokenize='{TOKENIZER}');
"""
_STORED = "id, repository, path, size, modified"
_PASSAGES_OF_A_LONG_REPLY = 5
_GIVEN = "(SELECT value FROM json_each(?))"
_MAX_FILES_OF_AN_EXPLAINED_COMMIT = 3
_MIN_EXPLANATION = 80  # Characters below the subject, without trailers.


class Stored(NamedTuple):
    """Where a record was read, and in what state that was."""

    id: int = 0
    repository: str = ""
    path: str = ""
    size: int = 0
    modified: float = 0.0

    @property
    def is_there(self) -> bool:
        """Whether its transcript still exists. One that is deleted counts as gone at once."""
        return not self.path or Path(self.path).exists()


@contextmanager
def opened(file: Path, timeout: float) -> "Iterator[Database | None]":
    """Open an index. Yield None if there is none, or if other code has built it."""
    if not file.is_file():
        yield None
        return
    with closing(sqlite3.connect(file, timeout, isolation_level=None)) as connection:
        (stamp,) = connection.execute("PRAGMA user_version").fetchone()
        yield Database(connection) if stamp == _stamp() else None


def empty() -> "Database":
    connection = sqlite3.connect(":memory:", isolation_level=None)
    connection.executescript(_SCHEMA)
    return Database(connection)


def create(file: Path) -> None:
    """Replace a file with an empty index."""
    sqlite_files.discard(file)
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {_stamp()}; COMMIT;")


def tips_fact(repository: str) -> str:
    """Return the name of the fact that says up to where a clone's commits are indexed."""
    return f"tips of {repository}"


def _stamp() -> int:
    return (source_checksum(*_BUILT_BY) ^ FORMAT) >> 1 or 1


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self._connection.execute(query, parameters).fetchall()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Have several reads see one state."""
        with self._connection:
            self.rows("BEGIN")
            yield

    def fact(self, name: str) -> str:
        rows = self.rows("SELECT value FROM facts WHERE name = ?", name)
        return str(rows[0][0]) if rows else ""

    def stored(self, repository: str = "") -> dict[str, Stored]:
        """Return by name the commits of one clone, or else the sessions."""
        rows = self.rows(f"SELECT name, {_STORED} FROM sources WHERE repository = ?", repository)
        return {name: Stored(*rest) for name, *rest in rows}

    def every_stored(self) -> list[Stored]:
        return [Stored(*row) for row in self.rows(f"SELECT {_STORED} FROM sources")]

    def find(self, name: str, repository: str = "") -> Stored | None:
        """Return the session, or the commit of this clone, that has exactly this name."""
        query = f"SELECT {_STORED} FROM sources WHERE repository IN ('', ?) AND name = ?"
        return next((Stored(*row) for row in self.rows(query, repository, name)), None)

    def next_commit(self, commit: Source, repository: str) -> Source | None:
        """Return the first later commit that changed one of a commit's files."""
        rows = self.rows(
            f"""SELECT id FROM changes CROSS JOIN sources ON sources.id = changes.source
            WHERE changes.path IN {_GIVEN} AND repository = ? AND ended > ?
            ORDER BY ended LIMIT 1""",
            json.dumps(commit.files),
            repository,
            commit.ended,
        )
        return self.source(rows[0][0]) if rows else None

    def latest_sessions(self, limit: int = -1) -> list[Source]:
        query = "SELECT source FROM sources WHERE repository = '' ORDER BY ended DESC, name LIMIT ?"
        return [Source(*json.loads(stored)) for (stored,) in self.rows(query, limit)]

    def source(self, source_id: int) -> Source:
        [(stored,)] = self.rows("SELECT source FROM sources WHERE id = ?", source_id)
        return Source(*json.loads(stored))

    def card(self, source_id: int) -> str:
        [(card,)] = self.rows("SELECT card FROM records WHERE id = ?", source_id)
        return str(card)

    def record(self, source_id: int) -> Record:
        [(stored,)] = self.rows("SELECT record FROM records WHERE id = ?", source_id)
        return Record.from_json(json.loads(stored))

    def passages(self, ids: Collection[int]) -> dict[int, Passage]:
        query = f"SELECT id, position, pieces FROM pieces WHERE id IN {_GIVEN}"
        return {
            passage_id: Passage([Message.from_json(each) for each in json.loads(pieces)], position)
            for passage_id, position, pieces in self.rows(query, json.dumps(list(ids)))
        }

    def closing_words(self, passage_id: int, after: int) -> Message | None:
        """Return how the last message of a passage's turn begins, if that is past `after`."""
        rows = self.rows(
            """SELECT other.id FROM passages AS own JOIN passages AS other USING (source, turn)
            WHERE own.id = ?1 AND other.id > ?1 ORDER BY other.id DESC LIMIT ?2""",
            passage_id,
            _PASSAGES_OF_A_LONG_REPLY,
        )
        first_pieces: dict[int, Message] = {}
        for _, passage in sorted(self.passages([each for (each,) in rows]).items()):
            for position, piece in enumerate(passage.pieces, passage.position):
                first_pieces.setdefault(position, piece)
        last = max(first_pieces, default=after)
        return first_pieces[last] if last > after else None

    def vector_keys(self) -> set[int]:
        return {key for (key,) in self.rows("SELECT vector FROM passages")}

    def passages_without(self, vector_keys: Collection[int]) -> list[int]:
        """Return a passage for each vector that is not among these, the latest first."""
        rows = self.rows(
            "SELECT vector, passages.id FROM passages JOIN sources ON sources.id = passages.source "
            "WHERE vector ORDER BY ended DESC"
        )
        return list({key: passage for key, passage in rows if key not in vector_keys}.values())

    # Writing. The caller holds the index's lock.

    @contextmanager
    def change(self) -> Iterator[None]:
        self.rows("PRAGMA synchronous = OFF")  # A damaged index is built again.
        self.rows("PRAGMA secure_delete = ON")
        with self._connection:
            self.rows("BEGIN IMMEDIATE")
            changes_before = self._connection.total_changes
            yield
            if self._connection.total_changes > changes_before:
                self.set_fact("generation", os.urandom(8).hex())

    def set_fact(self, name: str, value: str) -> None:
        self.rows("REPLACE INTO facts VALUES (?, ?)", name, value)

    def add(self, record: Record, place: Stored, card: str) -> None:
        from afterwit.search.vectors import key_of

        source = record.source
        source_id = self._insert(
            "sources", None, source.name, *place[1:], source.ended, json.dumps(source)
        )
        self._insert("records", source_id, card, json.dumps(record.as_json()))
        all_terms = []
        for passage in passages.of(record):
            key = key_of(passage.prose) if passage.prose else 0
            passage_id = self._insert("passages", None, source_id, passage.pieces[0].turn, key)
            self._insert("pieces", passage_id, passage.position, json.dumps(passage.pieces))
            all_terms.append(index_terms(passage.text))
            self._insert("passage_words (rowid, terms)", passage_id, all_terms[-1])
        self._insert("source_words (rowid, terms)", source_id, _all_terms(record, all_terms))
        if place.repository:
            is_explained = _is_explained(record)
            for path in set(source.files):
                self._insert("changes", path, source_id, is_explained)

    def remove(self, source_id: int) -> None:
        record = self.record(source_id)
        own = self.rows("SELECT id FROM passages WHERE source = ? ORDER BY id", source_id)
        all_terms = []
        # A full-text table that stores no text must be told which words to take out.
        for passage_id, passage in sorted(self.passages([each for (each,) in own]).items()):
            all_terms.append(index_terms(passage.text))
            self._forget_words("passage_words", passage_id, all_terms[-1])
            self.rows("DELETE FROM pieces WHERE id = ?", passage_id)
        self._forget_words("source_words", source_id, _all_terms(record, all_terms))
        for path in record.source.files:
            self.rows("DELETE FROM changes WHERE path = ? AND source = ?", path, source_id)
        self.rows("DELETE FROM passages WHERE source = ?", source_id)
        self.rows("DELETE FROM records WHERE id = ?", source_id)
        self.rows("DELETE FROM sources WHERE id = ?", source_id)

    def scrub(self) -> None:
        """Take the words of removed records off the disk. Until then they are only marked."""
        for table in ("passage_words", "source_words"):
            self._insert(f"{table} ({table})", "optimize")

    def _forget_words(self, table: str, row: int, terms: str) -> None:
        self._insert(f"{table} ({table}, rowid, terms)", "delete", row, terms)

    def _insert(self, table: str, *values: object) -> int:
        places = ", ".join("?" * len(values))
        cursor = self._connection.execute(f"INSERT INTO {table} VALUES ({places})", values)
        return cursor.lastrowid or 0


def _all_terms(record: Record, terms_of_passages: list[str]) -> str:
    """Return the terms of a whole record."""
    done = "\n".join([*record.commands, *record.source.files, record.source.branch])
    return " ".join([*terms_of_passages, index_terms(done)])


def _is_explained(commit: Record) -> bool:
    body = commit.messages[0].text.splitlines()[1:]
    prose = "".join(line for line in body if not line.partition(" ")[0].endswith("-by:"))
    is_narrow = len(commit.source.files) <= _MAX_FILES_OF_AN_EXPLAINED_COMMIT
    return is_narrow and len(prose) >= _MIN_EXPLANATION
