"""Filling the index. Only the notes of a file that are new are screened again."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from afterwit.errors import AfterwitError, explained
from afterwit.memory.entry import Location
from afterwit.memory.scope import Scope
from afterwit.memory.screening import path_reasons
from afterwit.memory.sources import Source
from afterwit.memory.surroundings import Surrounded, surrounded
from afterwit.notes.dates import iso_date
from afterwit.notes.document import Document
from afterwit.search import terms

_SCHEMA = (
    """CREATE TABLE files (
        key INTEGER PRIMARY KEY, store TEXT, file TEXT, signature TEXT, scope TEXT, size INTEGER, problem TEXT)""",
    """CREATE TABLE notes (
        file INTEGER, position INTEGER, fingerprint BLOB, id TEXT, by_user INTEGER, added TEXT, profile TEXT,
        reasons TEXT, digest TEXT, tags TEXT, context TEXT, content TEXT, metadata TEXT)""",
    "CREATE INDEX odd_notes ON notes (file) WHERE reasons != '' OR profile != ''",
    "CREATE INDEX notes_by_id ON notes (id)",
    "CREATE INDEX notes_by_worth ON notes (file, by_user, added, position, profile, reasons, digest, id)",
    f"CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = '{terms.TOKENIZER}')",
)


class _Parsed(NamedTuple):
    scope: Scope = Scope()
    notes: Sequence[Surrounded] = ()
    size: int = 0
    problem: str = ""


def start_afresh(database: sqlite3.Connection, version: int) -> None:
    # Virtual tables first: each takes its shadow tables with it.
    query = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage"
    for (name,) in database.execute(query).fetchall():
        database.execute(f'DROP TABLE IF EXISTS "{name}"')
    for statement in _SCHEMA:
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {version}")


def update(database: sqlite3.Connection, found: dict[int, Source], signatures: dict[int, str]) -> None:
    outdated: list[int] = []
    for key in signatures.keys() - found.keys():
        outdated += (row for (row,) in database.execute("SELECT rowid FROM notes WHERE file = ?", (key,)))
        database.execute("DELETE FROM files WHERE key = ?", (key,))
    for key, source in found.items():
        if signatures.get(key) != source.signature:
            outdated += _update_file(database, key, source)
    for row in outdated:
        _remove(database, row)
    if outdated:
        # FTS5 only marks a deletion. The words of a forgotten note stay in the file until its segments are merged.
        database.execute("INSERT INTO words (words) VALUES ('optimize')")


def _update_file(database: sqlite3.Connection, key: int, source: Source) -> list[int]:
    """Returns the rows whose notes are gone."""
    parsed = _parse(source.location)
    location = source.location if source.location.in_project_notes else source.location._replace(scope=parsed.scope)
    known = defaultdict(list)
    for fingerprint, *place in database.execute("SELECT fingerprint, rowid, position FROM notes WHERE file = ?", [key]):
        known[fingerprint].append(place)
    for position, found in enumerate(parsed.notes):
        fingerprint = hashlib.blake2b(repr((parsed.scope.workspace, *found)).encode(), digest_size=8).digest()
        if not known[fingerprint]:
            _insert(database, (key, position, fingerprint), found, location)
        elif (place := known[fingerprint].pop())[1] != position:
            database.execute("UPDATE notes SET position = ? WHERE rowid = ?", (position, place[0]))
    about = (source.signature, json.dumps(parsed.scope), parsed.size, parsed.problem)
    database.execute(
        "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", (key, ascii(str(location.store)), location.file, *about)
    )
    return [row for places in known.values() for row, _ in places]


def _parse(location: Location) -> _Parsed:
    try:
        document = Document.load(location.path)
    except (AfterwitError, OSError) as error:
        is_nameable = not path_reasons(location.file)  # An agent reads the notice.
        return _Parsed(problem=str(explained(error)) if is_nameable else "a file whose name does not pass the gate.")
    scope = Scope() if location.in_project_notes else Scope.read(document.fields)
    return _Parsed(scope, surrounded(document, is_logbook=location.in_project_notes), len(document.text))


def _insert(database: sqlite3.Connection, place: tuple[object, ...], found: Surrounded, location: Location) -> None:
    note, reasons = found.screened()
    if not location.in_project_notes:
        reasons += path_reasons(location.file, location.scope.workspace)
    tags, context = f",{','.join(note.tags)},", "\n".join(found.context())
    row = database.execute(
        "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(*place, location.id_of(found.note), note.by == "user", iso_date(note.added), note.profile),
            *(" ".join(dict.fromkeys(reasons)), note.digest if reasons else ""),
            *(tags, context, note.content, json.dumps(note.metadata)),
        ),
    ).lastrowid
    database.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row, _words(tags, context, note.content)))


def _remove(database: sqlite3.Connection, row: int) -> None:
    texts = database.execute("SELECT tags, context, content FROM notes WHERE rowid = ?", (row,)).fetchone()
    database.execute("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", (row, _words(*texts)))
    database.execute("DELETE FROM notes WHERE rowid = ?", (row,))


def _words(*texts: str) -> str:
    return terms.index_terms(" ".join(texts))
