"""Filling the index. Only the notes of a file that are new are screened again."""

from __future__ import annotations

import hashlib
import itertools
import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.index import drive_history
from afterwit.memory.index.limits import ROW_BITS, TooSlowForHook
from afterwit.memory.index.parsing import IndexedText, ParsedFile, parse, read_scope
from afterwit.memory.index.vectors import text_key
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.location import Location
from afterwit.memory.model.note_context import NoteInContext
from afterwit.memory.model.scope import GLOBAL
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.policy import Reason
from afterwit.memory.storage import tombstones
from afterwit.memory.storage.membership import Membership
from afterwit.memory.storage.sources import Source
from afterwit.notes import procedure
from afterwit.notes.dates import iso_date, today
from afterwit.notes.folder import are_unchanged, is_entry_point
from afterwit.notes.note import Note
from afterwit.search import terms
from afterwit.search.file_names import names_in

_SCHEMA = (
    # `linked` has the signature of each file of several lines that its notes link to, as JSON.
    """CREATE TABLE files (
        key INTEGER PRIMARY KEY, store TEXT, file TEXT, signature TEXT, scope TEXT, size INTEGER,
        problem TEXT, linked TEXT, digest TEXT)""",
    # `_NoteRow` describes the columns. `seen` is when the id was first indexed, in nanoseconds.
    # After a rebuild it is a small number that only keeps the order of the latest writes.
    """CREATE TABLE notes (
        number INTEGER PRIMARY KEY, file INTEGER, position INTEGER, fingerprint BLOB, id TEXT,
        by_user INTEGER, added TEXT, profile TEXT, reasons TEXT, digest TEXT, text_key INTEGER,
        tags TEXT, context TEXT, content TEXT, metadata TEXT, text TEXT, names TEXT,
        seen INTEGER)""",
    "CREATE INDEX odd_notes ON notes (file) WHERE reasons != '' OR profile != ''",
    "CREATE INDEX notes_by_age ON notes (seen) WHERE seen > 0",
    """CREATE INDEX notes_naming_files
        ON notes (file, added, seen, position, profile, reasons, digest, id, names)
        WHERE names != ''""",
    "CREATE INDEX notes_by_id ON notes (id)",
    """CREATE INDEX notes_by_worth
        ON notes (file, by_user, added, position, profile, reasons, digest, id)""",
    """CREATE TABLE conflicts (
        note INTEGER, newer TEXT, older TEXT, PRIMARY KEY (note, older)) WITHOUT ROWID""",
    "CREATE INDEX conflicts_by_newer ON conflicts (newer)",
    "CREATE INDEX conflicts_by_older ON conflicts (older)",
    f"CREATE VIRTUAL TABLE words USING fts5 (text, content = '', tokenize = '{terms.TOKENIZER}')",
)
_NOTES_PER_BATCH = 250
_MAX_NOTES_IN_HOOK = 1500
_SAMPLED_NOTES_PER_FILE = 400  # This is more than a session can be told.
_SAMPLED_OPENING = 20  # The first notes of a file say what it is about.
_SAMPLED_BYTES = 3_000_000


class _NewNote(NamedTuple):
    """A note that the index lacks, and the row that it will get."""

    number: int
    position: int
    fingerprint: bytes
    in_context: NoteInContext


class _Batch(NamedTuple):
    """Some new notes of one file, to be screened together."""

    file_key: int
    location: Location
    notes: list[_NewNote]
    purged: Collection[str] = ()  # Tombstones.


class _NoteRow(NamedTuple):
    """A row of the `notes` table, without its last column."""

    number: int
    file: int
    position: int  # Among the notes of its file.
    fingerprint: bytes  # It changes whenever the note or its context does.
    id: str
    by_user: bool
    added: str
    profile: str
    reasons: str  # Separated by spaces.
    digest: str  # Only if there are reasons: it is what a release names.
    text_key: int  # The key of its vector.
    tags: str  # With a comma before and after each.
    context: str  # A line for each parent.
    content: str
    metadata: str  # As JSON.
    text: str  # All its lines, if it has several.
    names: str  # Of the files that it or its context names, separated by spaces.


class _ScreenedNote(NamedTuple):
    """All that the index stores for one note."""

    row: _NoteRow
    words: str
    conflicts_with: list[str]


def reset(database: sqlite3.Connection, version: int) -> None:
    """Drop every table, and create empty ones that are marked with this version."""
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
    seen_at: int,
    own_drive: Path,
    *,
    purged: Collection[str] = (),
    in_parallel: bool,
    in_hook: bool,
) -> set[int]:
    """Index the `changed` files, and remove those whose keys are in `gone`.

    Returns the keys of the texts that no note has any more.
    """
    outdated_rows: list[int] = []
    for key in gone:
        rows = database.execute("SELECT rowid FROM notes WHERE file = ?", (key,))
        outdated_rows += (number for (number,) in rows)
        database.execute("DELETE FROM files WHERE key = ?", (key,))

    def new_batches() -> Iterator[_Batch]:
        for key, source in sorted(changed.items()):  # FTS5 is quickest with rising row numbers.
            parsed = parse(source.location, own_drive, _indexed_text(database, key))
            batches = _record_file(database, key, source, parsed, outdated_rows)
            yield from (batch._replace(purged=purged) for batch in batches)

    batches: Iterable[_Batch] = new_batches()
    if in_hook:  # A file can be rewritten and keep its size, so only here is the work known.
        batches = list(batches)
        new_notes = sum(len(batch.notes) for batch in batches)
        new_notes += sum(new.in_context.text.count("\n") for each in batches for new in each.notes)
        if new_notes + len(outdated_rows) > _MAX_NOTES_IN_HOOK:
            raise TooSlowForHook
    if in_parallel:
        from afterwit.system.parallel import mapped

        _insert(database, mapped(_screen_batch, batches), seen_at)
    else:
        _insert(database, map(_screen_batch, batches), seen_at)
    return _remove(database, outdated_rows)


def restore_write_order(database: sqlite3.Connection, drive: Path) -> None:
    """Have a rebuilt index list the entries of one day in the order in which they were written."""
    order = drive_history.write_order(drive)
    rows = ((number, entry_id) for entry_id, number in order.items())
    database.executemany("UPDATE notes SET seen = ? WHERE id = ?", rows)


def sample(
    database: sqlite3.Connection,
    found: dict[int, Source],
    membership: Membership | None,
    purged: Collection[str],
    own_drive: Path,
) -> None:
    """Fill an empty index with as much as a hook has time for.

    That is the first and last notes of the files that a session in this project would see first.
    """
    scopes = {key: read_scope(source.location) for key, source in found.items()}
    reach = {GLOBAL} | (membership.in_reach(scopes.values()) if membership else set())

    def entry_point_then_project(key: int) -> tuple[bool, bool]:
        return not is_entry_point(found[key].location.file), not scopes[key].workspace

    keys = [key for key in found if scopes[key] in reach]
    notes_left = _MAX_NOTES_IN_HOOK
    bytes_left = _SAMPLED_BYTES
    for key in sorted(keys, key=entry_point_then_project):
        source = found[key]
        if notes_left <= 0 or source.size > bytes_left:
            continue
        parsed = parse(source.location, own_drive)
        opening = parsed.notes[:_SAMPLED_OPENING]
        latest = parsed.notes[_SAMPLED_OPENING:][-_SAMPLED_NOTES_PER_FILE:]
        # Their further lines are neither screened nor shown: there is no time for that.
        parsed = parsed._replace(notes=[note._replace(text="") for note in (*opening, *latest)])
        batches = _record_file(database, key, source, parsed, outdated_rows=[])
        batches = (batch._replace(purged=purged) for batch in batches)
        _insert(database, map(_screen_batch, batches), seen_at=0)
        notes_left -= len(parsed.notes)
        bytes_left -= source.size


def _record_file(
    database: sqlite3.Connection,
    key: int,
    source: Source,
    parsed: ParsedFile,
    outdated_rows: list[int],
) -> Iterator[_Batch]:
    """Store a file's own row, and return its new notes in batches.

    The rows of the notes that it no longer has are added to `outdated_rows`.
    """
    location = parsed.location
    if parsed.is_addition:
        new_notes = _after_the_last_row(database, key, parsed)
    else:
        new_notes, unmatched_rows = _match_rows(database, key, parsed)
        outdated_rows += unmatched_rows
    store = ascii(str(location.store))
    scope = json.dumps(location.scope)
    contents = (parsed.size, parsed.problem, json.dumps(parsed.linked), parsed.digest)
    database.execute(
        "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (key, store, location.file, source.signature, scope, *contents),
    )
    starts = range(0, len(new_notes), _NOTES_PER_BATCH)
    return (_Batch(key, location, new_notes[start : start + _NOTES_PER_BATCH]) for start in starts)


def _indexed_text(database: sqlite3.Connection, key: int) -> IndexedText | None:
    query = "SELECT size, digest, linked FROM files WHERE key = ?"
    for size, digest, linked in database.execute(query, (key,)).fetchall():
        signatures = json.loads(linked)
        if are_unchanged(signatures):
            return IndexedText(size, digest, signatures)
    return None


def _after_the_last_row(
    database: sqlite3.Connection, key: int, parsed: ParsedFile
) -> list[_NewNote]:
    """Give rows to the notes that were added at the end of a file."""
    query = "SELECT coalesce(max(rowid) + 1, ?), count(*) FROM notes WHERE file = ?"
    next_row, count = database.execute(query, (key << ROW_BITS, key)).fetchone()
    return [
        _NewNote(next_row + offset, count + offset, _fingerprint(parsed.location, note), note)
        for offset, note in enumerate(parsed.notes)
    ]


def _fingerprint(location: Location, note: NoteInContext) -> bytes:
    described = repr((location.scope.workspace, *note))
    return hashlib.blake2b(described.encode(), digest_size=8).digest()


def _match_rows(
    database: sqlite3.Connection, key: int, parsed: ParsedFile
) -> tuple[list[_NewNote], list[int]]:
    """Match a file's notes with its rows, and update the position of each that has moved.

    Returns the notes that have no row, and the rows that have no note.
    """
    unmatched: dict[bytes, list[int]] = defaultdict(list)  # Row numbers, by fingerprint.
    position_by_row: dict[int, int] = {}
    query = "SELECT fingerprint, rowid, position FROM notes WHERE file = ?"
    for fingerprint, number, position in database.execute(query, (key,)):
        unmatched[fingerprint].append(number)
        position_by_row[number] = position
    free_rows = (row for row in itertools.count(key << ROW_BITS) if row not in position_by_row)

    new_notes = []
    for position, note in enumerate(parsed.notes):
        fingerprint = _fingerprint(parsed.location, note)
        if not unmatched[fingerprint]:
            new_notes.append(_NewNote(next(free_rows), position, fingerprint, note))
            continue
        number = unmatched[fingerprint].pop()
        if position_by_row[number] != position:
            database.execute("UPDATE notes SET position = ? WHERE rowid = ?", (position, number))
    return new_notes, list(itertools.chain.from_iterable(unmatched.values()))


def _screen_batch(batch: _Batch) -> list[_ScreenedNote]:
    """Put each note through the gate, and work out its row. This may run in another process."""
    location = batch.location
    next_year = str(int(today()[:4]) + 1)
    file_reasons: tuple[str, ...] = ()
    if not location.in_project_notes:
        file_reasons = path_reasons(location.file, location.scope.workspace)
    screened = []
    for number, position, fingerprint, in_context in batch.notes:
        note, note_reasons = in_context.screened()
        text, text_reasons = in_context.screened_text()
        note_reasons += text_reasons
        if in_context.has_lost_a_parent:
            note_reasons += (Reason.PARENT_REMOVED.value,)
        entry_id = location.id_of(in_context.note)
        if batch.purged and tombstones.of(in_context.note) in batch.purged:
            note_reasons += (Reason.PURGED.value,)
        reasons = " ".join(dict.fromkeys(note_reasons + file_reasons))
        tags = f",{','.join(note.tags)},"
        context = "\n".join(in_context.context())
        added = iso_date(note.added)
        if added[:4] > next_year:  # A date far in the future would outrank every real one.
            added = ""
        row = _NoteRow(
            number=number,
            file=batch.file_key,
            position=position,
            fingerprint=fingerprint,
            id=entry_id,
            by_user=Entry(entry_id, note, location).is_the_users,
            added=added,
            profile=note.profile,
            reasons=reasons,
            digest=procedure.as_released(note, text).digest if reasons else "",
            text_key=text_key(context, text or note.content),
            tags=tags,
            context=context,
            content=note.content,
            metadata=json.dumps(note.metadata),
            text=text,
            names=" ".join(names_in(f"{context}\n{note.content}")),
        )
        words = _search_terms(tags, context, note.content, text)
        conflicts_with = [older for older in note.conflicts if older != entry_id]
        screened.append(_ScreenedNote(row, words, conflicts_with))
    return screened


def _insert(
    database: sqlite3.Connection, batches: Iterable[list[_ScreenedNote]], seen_at: int
) -> None:
    """Add the notes to every table."""
    parameters = {column: f"?{number}" for number, column in enumerate(_NoteRow._fields, 1)}
    seen = "0"
    if seen_at:
        # An entry that has only moved, or gained a tag, keeps the time at which it was first seen.
        seen = f"coalesce((SELECT min(seen) FROM notes WHERE id = {parameters['id']}), {seen_at})"
    insert_note = f"INSERT INTO notes VALUES ({', '.join(parameters.values())}, {seen})"
    for notes in batches:
        database.executemany(insert_note, (note.row for note in notes))
        words = ((note.row.number, note.words) for note in notes)
        database.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", words)
        conflicts = (
            (note.row.number, note.row.id, older) for note in notes for older in note.conflicts_with
        )
        database.executemany("INSERT INTO conflicts VALUES (?, ?, ?)", conflicts)


def _remove(database: sqlite3.Connection, row_numbers: list[int]) -> set[int]:
    """Delete notes from every table. Returns the keys of the texts that no other note has."""
    if not row_numbers:
        return set()
    text_keys = set()
    for number in row_numbers:
        query = "SELECT text_key, tags, context, content, text FROM notes WHERE rowid = ?"
        key, *searched = database.execute(query, (number,)).fetchone()
        database.execute(
            "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
            (number, _search_terms(*searched)),
        )
        database.execute("DELETE FROM notes WHERE rowid = ?", (number,))
        database.execute("DELETE FROM conflicts WHERE note = ?", (number,))
        text_keys.add(key)
    # FTS5 only marks a deletion. The words of a forgotten note stay in the file until its segments
    # are merged.
    database.execute("INSERT INTO words (words) VALUES ('optimize')")
    query = "SELECT text_key FROM notes WHERE text_key IN (SELECT value FROM json_each(?))"
    still_used = {key for (key,) in database.execute(query, (json.dumps(list(text_keys)),))}
    return text_keys - still_used


def _search_terms(tags: str, context: str, content: str, text: str) -> str:
    if text:  # Without the link, whose words every such note has.
        content = f"{procedure.headline(Note(content))} {text}"
    return terms.index_terms(f"{tags} {context} {content}")
