"""Filling the index. Only the part of a file that changed is parsed and screened again."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afterwit.errors import AfterwitError, explained
from afterwit.memory.entry import Location
from afterwit.memory.scope import Scope
from afterwit.memory.screening import path_reasons, screened
from afterwit.memory.sources import Source
from afterwit.notes import logbook, markdown
from afterwit.notes.dates import iso_date
from afterwit.notes.document import Document
from afterwit.notes.note import Note
from afterwit.search import terms

_SCHEMA = (
    """CREATE TABLE files (
        key INTEGER PRIMARY KEY, store TEXT, file TEXT, signature TEXT, scope TEXT, size INTEGER, problem TEXT,
        fingerprints BLOB)""",
    """CREATE TABLE notes (
        file INTEGER, block INTEGER, depth INTEGER, id TEXT, by_user INTEGER, added TEXT, profile TEXT, reasons TEXT,
        digest TEXT, tags TEXT, content TEXT, metadata TEXT)""",
    "CREATE INDEX notes_by_place ON notes (file, block)",
    "CREATE INDEX notes_by_id ON notes (id)",
    "CREATE INDEX notes_by_worth ON notes (file, by_user, added, block, profile, reasons, digest, id)",
    f"CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = '{terms.TOKENIZER}')",
)
_FINGERPRINT_BYTES = 8


class _Parsed(NamedTuple):
    """A file as a row of blocks: Markdown still to be parsed, or the notes that stand in a logbook."""

    scope: Scope = Scope()
    blocks: Sequence[str | Note] = ()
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
    removed = 0
    for key in signatures.keys() - found.keys():
        removed += _remove(database, key, 0, 1 << 62)
        database.execute("DELETE FROM files WHERE key = ?", (key,))
    for key, source in found.items():
        if signatures.get(key) != source.signature:
            removed += _update_file(database, key, source)
    if removed:
        # FTS5 only marks a deletion. The words of a forgotten note stay in the file until its segments are merged.
        database.execute("INSERT INTO words (words) VALUES ('optimize')")


def _update_file(database: sqlite3.Connection, key: int, source: Source) -> int:
    parsed = _parse(source.location)
    location = source.location if source.location.in_project_notes else source.location._replace(scope=parsed.scope)
    new = [_fingerprint(block, parsed.scope) for block in parsed.blocks]
    (packed,) = database.execute("SELECT fingerprints FROM files WHERE key = ?", (key,)).fetchone() or (b"",)
    old = [packed[at : at + _FINGERPRINT_BYTES] for at in range(0, len(packed), _FINGERPRINT_BYTES)]

    start = _same_at_start(old, new)
    tail = _same_at_start(old[start:][::-1], new[start:][::-1])
    removed = _remove(database, key, start, len(old) - tail)
    if shift := len(new) - len(old):
        database.execute("UPDATE notes SET block = block + ? WHERE file = ? AND block >= ?", (shift, key, start))
    for at in range(start, len(new) - tail):
        for note, depth in _notes(parsed.blocks[at]):
            _insert(database, key, at, depth, note, location)
    database.execute(
        "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(key, ascii(str(location.store)), location.file, source.signature),
            *(json.dumps(parsed.scope), parsed.size, parsed.problem, b"".join(new)),
        ),
    )
    return removed


def _parse(location: Location) -> _Parsed:
    try:
        document = Document.load(location.path)
    except (AfterwitError, OSError) as error:
        return _Parsed(problem=str(explained(error)))
    if location.in_project_notes:
        return _Parsed(blocks=list(logbook.replay(document)[1].values()), size=len(document.text))
    return _Parsed(Scope.read(document.fields), document.blocks, len(document.text))


def _notes(block: str | Note) -> Iterator[tuple[Note, int]]:
    if isinstance(block, Note):
        yield block, 0
    else:
        yield from ((passage.note, passage.depth) for passage in markdown.passages(block))


def _fingerprint(block: str | Note, scope: Scope) -> bytes:
    text = block.render() if isinstance(block, Note) else block
    return hashlib.blake2b(f"{scope.workspace}\0{text}".encode(), digest_size=_FINGERPRINT_BYTES).digest()


def _same_at_start(old: list[bytes], new: list[bytes]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _insert(database: sqlite3.Connection, key: int, block: int, depth: int, raw: Note, location: Location) -> None:
    note, reasons = screened(raw)
    if not location.in_project_notes:
        reasons += path_reasons(location.file, location.scope.workspace)
    tags = ",".join(note.tags)
    row = database.execute(
        "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(key, block, depth, location.id_of(raw), note.by == "user", iso_date(note.added), note.profile),
            *(" ".join(dict.fromkeys(reasons)), note.digest if reasons else "", f",{tags},"),
            *(note.content, json.dumps(note.metadata)),
        ),
    ).lastrowid
    database.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row, _words(note.content, tags)))


def _remove(database: sqlite3.Connection, key: int, start: int, end: int) -> int:
    where, bounds = "WHERE file = ? AND block >= ? AND block < ?", (key, start, end)
    rows = database.execute(f"SELECT rowid, content, tags FROM notes {where}", bounds).fetchall()
    deletions = ((row, _words(content, tags)) for row, content, tags in rows)
    database.executemany("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", deletions)
    database.execute(f"DELETE FROM notes {where}", bounds)
    return len(rows)


def _words(content: str, tags: str) -> str:
    return terms.index_terms(f"{content} {tags}")
