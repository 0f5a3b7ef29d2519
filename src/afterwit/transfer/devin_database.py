"""Reading devin-memory's SQLite store."""

from __future__ import annotations

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Status
from afterwit.memory.model.imports import Record
from afterwit.memory.model.scope import Scope
from afterwit.transfer import limits
from afterwit.transfer.fields import Fields, refusal
from afterwit.transfer.reading import Reading

MAGIC = b"SQLite format 3\0"


def read(path: Path) -> Reading:
    """Return the rows of a database as records, without changing it or its folder."""
    try:
        rows = _read_rows(path)
    except sqlite3.Error as error:
        problem = f"this cannot be read as devin-memory's database ({error})"
        raise refusal(str(path), problem) from None
    return Reading("devin-memory", [_record(row) for row in rows])


def is_one(path: Path) -> bool:
    """Return whether a file is such a database. Other programs have a `memory.db` too."""
    with suppress(sqlite3.Error):
        with closing(sqlite3.connect(_read_only_uri(path), uri=True)) as database:
            database.execute("SELECT content, status, source_session_id FROM entries LIMIT 0")
        return True
    return False


def _read_rows(path: Path) -> list[Fields]:
    with closing(sqlite3.connect(_read_only_uri(path), uri=True)) as database:
        # Bytes that are not UTF-8 are kept, so that the refusal can name their row.
        database.text_factory = lambda data: data.decode(errors="surrogateescape")
        (count,) = database.execute("SELECT count(*) FROM entries").fetchone()
        limits.check_count(path, count)
        cursor = database.execute("SELECT rowid, * FROM entries ORDER BY rowid")
        names = [name for name, *_ in cursor.description[1:]]
        return [
            Fields.of(f"{path}, row {number}", zip(names, values, strict=True))
            for number, *values in cursor
        ]


def _read_only_uri(path: Path) -> str:
    # Even a read-only connection makes files beside a WAL database. With no journal to replay it
    # needs none, and `immutable` stops it.
    file = path.resolve()
    has_journal = any(Path(f"{file}{suffix}").exists() for suffix in ("-wal", "-journal"))
    if has_journal:
        return f"{file.as_uri()}?mode=ro"
    return f"{file.as_uri()}?mode=ro&immutable=1"


def _record(row: Fields) -> Record:
    """Return a row as a record.

    An older store has no columns for profile, conflict and workspace, so those read as empty.
    """
    status_name = row.text("status", required=True).upper()
    if status_name not in Status.__members__:
        raise row.refusal(f"`status` is none of {', '.join(status.value for status in Status)}")
    session = row.text("source_session_id")
    draft = Draft(row.text("content", required=True), row.texts("tags"))
    if session:
        draft = draft._replace(source_session=session, source_rowid=row.text("source_rowid"))
    return Record(
        row.place,
        draft,
        metadata={"source": "devin-memory", "added": row.day("created_at")},
        scope=Scope.read({"workspace": row.text("workspace")}),
        status=Status[status_name],
        profile=row.text("profile"),
        key=row.text("id"),
        supersedes=row.text("supersedes_id"),
        conflicts=row.text("conflicts_with"),
    )
