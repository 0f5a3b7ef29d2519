"""devin-memory's SQLite store."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Status
from afterwit.memory.model.imports import Record
from afterwit.memory.model.scope import Scope
from afterwit.transfer.fields import Fields, refusal
from afterwit.transfer.reading import Reading

MAGIC = b"SQLite format 3\0"


def read(path: Path) -> Reading:
    # Even a read-only connection makes files beside a WAL database. With no journal to replay, it needs none.
    file = path.resolve()
    has_journal = any(Path(f"{file}{suffix}").exists() for suffix in ("-wal", "-journal"))
    address = f"{file.as_uri()}?mode=ro{'' if has_journal else '&immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = lambda data: data.decode(
                errors="surrogateescape"
            )  # To be refused by its row.
            rows = database.execute("SELECT rowid, * FROM entries ORDER BY rowid")
            names = [column[0] for column in rows.description[1:]]
            found = [
                Fields.of(f"{path}, row {number}", zip(names, row, strict=True))
                for number, *row in rows
            ]
    except sqlite3.Error as error:
        raise refusal(
            str(path), f"this cannot be read as devin-memory's database ({error})"
        ) from None
    return Reading("devin-memory", [_record(row) for row in found])


def _record(row: Fields) -> Record:
    """An older store has no columns for profile, conflict and workspace, so those read as empty."""
    if (status := row.text("status", required=True).upper()) not in Status.__members__:
        raise row.refusal(f"`status` is none of {', '.join(each.value for each in Status)}")
    session = row.text("source_session_id")
    draft = Draft(row.text("content", required=True), row.texts("tags"))
    return Record(
        row.place,
        draft._replace(
            source_session=session, source_rowid=row.text("source_rowid") if session else ""
        ),
        {"source": "devin-memory", "added": row.day("created_at")},
        Scope.read({"workspace": row.text("workspace")}),
        Status[status],
        profile=row.text("profile"),
        key=row.text("id"),
        supersedes=row.text("supersedes_id"),
        conflicts=row.text("conflicts_with"),
    )
