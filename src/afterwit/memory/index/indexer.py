"""Filling the index. Only the notes of a file that are new are screened again."""

from __future__ import annotations

import hashlib
import itertools
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.memory.index.limits import ROW_BITS, TooSlowForHook
from afterwit.memory.index.vectors import text_key
from afterwit.memory.model.entry import Entry, Location
from afterwit.memory.model.note_context import NoteInContext, surrounded
from afterwit.memory.model.scope import Scope, in_reach
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.storage.sources import Source
from afterwit.notes.dates import iso_date, today
from afterwit.notes.document import Document
from afterwit.notes.folder import is_entry_point
from afterwit.search import terms
from afterwit.system.errors import AfterwitError, as_afterwit_error

_SCHEMA = (
    """CREATE TABLE files (
        key INTEGER PRIMARY KEY, store TEXT, file TEXT, signature TEXT, scope TEXT, size INTEGER, problem TEXT)""",
    """CREATE TABLE notes (
        number INTEGER PRIMARY KEY,
        file INTEGER, position INTEGER, fingerprint BLOB, id TEXT, by_user INTEGER, added TEXT, profile TEXT,
        reasons TEXT, digest TEXT, text_key INTEGER, tags TEXT, context TEXT, content TEXT, metadata TEXT,
        seen INTEGER)""",
    "CREATE INDEX odd_notes ON notes (file) WHERE reasons != '' OR profile != ''",
    "CREATE INDEX notes_by_age ON notes (seen) WHERE seen > 0",
    "CREATE INDEX notes_by_id ON notes (id)",
    "CREATE INDEX notes_by_worth ON notes (file, by_user, added, position, profile, reasons, digest, id)",
    "CREATE TABLE conflicts (note INTEGER, newer TEXT, older TEXT, PRIMARY KEY (note, older)) WITHOUT ROWID",
    "CREATE INDEX conflicts_by_newer ON conflicts (newer)",
    "CREATE INDEX conflicts_by_older ON conflicts (older)",
    f"CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = '{terms.TOKENIZER}')",
)
_BATCH = 250
_SAMPLED_NOTES = 400  # Of one file: more than a session can be told.
_SAMPLED_IN_ALL = 1500
_SAMPLED_BYTES = 3_000_000


class _Parsed(NamedTuple):
    location: Location
    notes: Sequence[NoteInContext] = ()
    size: int = 0
    problem: str = ""


class _Batch(NamedTuple):
    """Notes of one file that the index lacks, each with its row, position and fingerprint."""

    file: int
    location: Location
    notes: list[tuple[int, int, bytes, NoteInContext]]


class _Row(NamedTuple):
    number: int
    columns: tuple[object, ...]
    words: str
    conflicts: list[tuple[str, str]]


def start_afresh(database: sqlite3.Connection, version: int) -> None:
    # Virtual tables first: each takes its shadow tables with it.
    query = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage"
    for (name,) in database.execute(query).fetchall():
        database.execute(f'DROP TABLE IF EXISTS "{name}"')
    for statement in _SCHEMA:
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {version}")


def update(
    database: sqlite3.Connection,
    changed: dict[int, Source],
    gone: Iterable[int],
    now: int,
    *,
    is_much: bool,
    in_hook: bool,
) -> set[int]:
    """Returns the keys of the texts that no note has any more."""
    outdated: list[int] = []
    for key in gone:
        outdated += (
            row for (row,) in database.execute("SELECT rowid FROM notes WHERE file = ?", (key,))
        )
        database.execute("DELETE FROM files WHERE key = ?", (key,))
    batches: Iterable[_Batch] = (
        batch
        for key, source in sorted(changed.items())  # FTS5 is quickest with rising row numbers.
        for batch in _compared(database, key, source, _parse(source.location), outdated)
    )
    if in_hook:  # A rewrite keeps a file's size, so only now is the work known.
        batches = list(batches)
        if sum(len(batch.notes) for batch in batches) + len(outdated) > _SAMPLED_IN_ALL:
            raise TooSlowForHook
    if is_much:
        from afterwit.system.parallel import mapped

        _insert(database, mapped(_screened, batches), now)
    else:
        _insert(database, map(_screened, batches), now)
    return _remove(database, outdated) if outdated else set()


def sample(
    database: sqlite3.Connection, found: dict[int, Source], project: Workspace | None
) -> None:
    """Fill an empty index with a little: the last notes of the files that a session in this project would see first."""
    scopes = {key: _scope(source.location) for key, source in found.items()}
    reach = in_reach(project, scopes.values())
    wanted = [(key, source) for key, source in found.items() if scopes[key] in reach]
    wanted.sort(
        key=lambda file: (not is_entry_point(file[1].location.file), not scopes[file[0]].workspace)
    )
    notes_left, bytes_left = _SAMPLED_IN_ALL, _SAMPLED_BYTES
    for key, source in wanted:
        if notes_left > 0 and source.size <= bytes_left:
            parsed = _parse(source.location)
            parsed = parsed._replace(notes=parsed.notes[-_SAMPLED_NOTES:])
            _insert(database, map(_screened, _compared(database, key, source, parsed, [])), 0)
            notes_left, bytes_left = notes_left - len(parsed.notes), bytes_left - source.size


def _scope(location: Location) -> Scope:
    try:
        return (
            Scope()
            if location.in_project_notes
            else Scope.read(Document.load(location.path).fields)
        )
    except (AfterwitError, OSError):
        return Scope()


def _parse(location: Location) -> _Parsed:
    try:
        document = Document.load(location.path)
    except (AfterwitError, OSError) as error:
        is_nameable = not path_reasons(location.file)  # An agent reads the notice.
        problem = (
            str(as_afterwit_error(error))
            if is_nameable
            else "a file whose name does not pass the gate."
        )
        return _Parsed(location, problem=problem)
    if not location.in_project_notes:
        location = location._replace(scope=Scope.read(document.fields))
    return _Parsed(
        location, surrounded(document, is_logbook=location.in_project_notes), len(document.text)
    )


def _compared(
    database: sqlite3.Connection, key: int, source: Source, parsed: _Parsed, outdated: list[int]
) -> Iterator[_Batch]:
    """Record the file, add the rows whose notes are gone to `outdated`, and give the notes that are new."""
    location, known, new = parsed.location, defaultdict(list), []
    for fingerprint, *place in database.execute(
        "SELECT fingerprint, rowid, position FROM notes WHERE file = ?", [key]
    ):
        known[fingerprint].append(place)
    taken = {row for places in known.values() for row, _ in places}
    free = (row for row in itertools.count(key << ROW_BITS) if row not in taken)
    for position, found in enumerate(parsed.notes):
        fingerprint = hashlib.blake2b(
            repr((location.scope.workspace, *found)).encode(), digest_size=8
        ).digest()
        if not known[fingerprint]:
            new.append((next(free), position, fingerprint, found))
        elif (place := known[fingerprint].pop())[1] != position:
            database.execute("UPDATE notes SET position = ? WHERE rowid = ?", (position, place[0]))
    about = (source.signature, json.dumps(location.scope), parsed.size, parsed.problem)
    database.execute(
        "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)",
        (key, ascii(str(location.store)), location.file, *about),
    )
    outdated += (row for places in known.values() for row, _ in places)
    return (
        _Batch(key, location, new[start : start + _BATCH]) for start in range(0, len(new), _BATCH)
    )


def _screened(batch: _Batch) -> list[_Row]:
    location, rows, next_year = batch.location, [], str(int(today()[:4]) + 1)
    of_the_file = (
        () if location.in_project_notes else path_reasons(location.file, location.scope.workspace)
    )
    for number, position, fingerprint, found in batch.notes:
        note, reasons = found.screened()
        entry_id, held = location.id_of(found.note), " ".join(dict.fromkeys(reasons + of_the_file))
        tags, context = f",{','.join(note.tags)},", "\n".join(found.context())
        by_user, added = Entry(entry_id, note, location).is_the_users, iso_date(note.added)
        columns = (
            *(
                batch.file,
                position,
                fingerprint,
                entry_id,
                by_user,
                added if added[:4] <= next_year else "",
                note.profile,
            ),
            *(held, note.digest if held else "", text_key(context, note.content)),
            *(tags, context, note.content, json.dumps(note.metadata)),
        )
        conflicts = [(entry_id, older) for older in note.conflicts if older != entry_id]
        rows.append(_Row(number, columns, _words(tags, context, note.content), conflicts))
    return rows


def _insert(database: sqlite3.Connection, batches: Iterable[list[_Row]], now: int) -> None:
    """An entry that has only moved, or gained a tag, keeps the time at which it was first seen."""
    seen = f"coalesce((SELECT min(seen) FROM notes WHERE id = ?5), {now})" if now else "0"
    values = ", ".join(f"?{number}" for number in range(1, 16))
    for rows in batches:
        database.executemany(
            f"INSERT INTO notes VALUES ({values}, {seen})",
            ((row.number, *row.columns) for row in rows),
        )
        database.executemany(
            "INSERT INTO words (rowid, text) VALUES (?, ?)",
            ((row.number, row.words) for row in rows),
        )
        pairs = ((row.number, *pair) for row in rows for pair in row.conflicts)
        database.executemany("INSERT INTO conflicts VALUES (?, ?, ?)", pairs)


def _remove(database: sqlite3.Connection, rows: list[int]) -> set[int]:
    keys = set()
    for row in rows:
        query = "SELECT text_key, tags, context, content FROM notes WHERE rowid = ?"
        key, *texts = database.execute(query, (row,)).fetchone()
        database.execute(
            "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", (row, _words(*texts))
        )
        database.execute("DELETE FROM notes WHERE rowid = ?", (row,))
        database.execute("DELETE FROM conflicts WHERE note = ?", (row,))
        keys.add(key)
    # FTS5 only marks a deletion. The words of a forgotten note stay in the file until its segments are merged.
    database.execute("INSERT INTO words (words) VALUES ('optimize')")
    query = "SELECT text_key FROM notes WHERE text_key IN (SELECT value FROM json_each(?))"
    return keys - {key for (key,) in database.execute(query, (json.dumps([*keys]),))}


def _words(*texts: str) -> str:
    return terms.index_terms(" ".join(texts))
