"""Entries that wait for a person, and the texts that a person has released.

Both are kept in `state.db`, and stay out of the drive.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from afterwit.config.state import State
from afterwit.config.workspace import NOTES_NAME
from afterwit.memory import policy
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.scope import Scope
from afterwit.memory.storage import mounts
from afterwit.notes.note import Note

_INSERT = "INSERT INTO held VALUES (?, ?, ?, ?, ?, ?, ?)"


class Hold(NamedTuple):
    """A proposed or quarantined entry.

    A retracted hold is kept, so that it can be restored, and so that retracting is no way around
    it.
    """

    entry: Entry
    retracted: bool
    since: str
    by: str
    # The id that goes when this one is let in. The note's `supersedes` may be only history.
    replacing: str

    @property
    def current(self) -> Entry:
        """The entry, with the status `RETRACTED` if the hold is retracted."""
        if self.retracted:
            return self.entry._replace(status=Status.RETRACTED)
        return self.entry


class _Row(NamedTuple):
    """A row of the `held` table."""

    place: str  # The path of the entry's store.
    id: str
    status: str
    retracted: int
    since: str
    actor: str
    record: str  # The rest of the hold, as JSON.


class Holds:
    """The holds of one drive and those mounted beside it, and of one project's notes files."""

    def __init__(self, state: State, drives: Sequence[Location], notes: Iterable[Path]) -> None:
        self._state = state
        self._own_drive = drives[0].store
        self._notes_files = set(notes)
        self._owner_by_drive = {drive.store: drive.owner for drive in drives}

    def all(self, id_prefix: str = "") -> list[Hold]:
        """Return the holds whose ids start like this, newest first."""
        columns = ", ".join(_Row._fields)
        query = f"SELECT {columns} FROM held WHERE id LIKE ? ORDER BY since DESC, rowid DESC"
        holds = []
        for row in map(_Row._make, self._state.rows(query, f"{id_prefix}%")):
            store = self._store_of(row.place)
            if store:
                holds.append(_from_row(row, store, self._owner_by_drive.get(store, "")))
        return holds

    def quarantined_ids(self) -> dict[str, bool]:
        """Return the ids whose lines must be hidden, each with whether it was retracted since.

        Text from outside counts too: it may have reached a file before its origin was known.
        """
        reasons = [f'"{reason.value}"' for reason in policy.OUTSIDE_REASONS.values()]
        has_such_a_reason = " OR ".join("instr(record, ?)" for _ in reasons)
        is_hidden = f"status = 'quarantined' OR {has_such_a_reason}"
        query = f"SELECT place, id, retracted FROM held WHERE {is_hidden}"
        return {
            entry_id: bool(retracted)
            for place, entry_id, retracted in self._state.rows(query, *reasons)
            if self._store_of(place)
        }

    def releases(self) -> list[str]:
        """Return the digests of the notes that a person has released."""
        return [digest for (digest,) in self._state.rows("SELECT digest FROM releases")]

    def put(self, entry: Entry, by: str, *, replacing: str = "", retracted: bool = False) -> None:
        """Hold an entry, in the place of any hold that it has."""
        hold = Hold(entry, retracted, since="", by=by, replacing=replacing)
        self._replace_rows(entry, [_to_row(hold)])

    @contextmanager
    def adding(self, new: Iterable[Hold]) -> Iterator[None]:
        """Add holds that do not exist yet, in one transaction that lasts as long as the block."""
        with self._state.change() as database:
            database.executemany(_INSERT, map(_to_row, new))
            yield

    def drop(self, entry: Entry) -> None:
        """Delete an entry's hold."""
        self._replace_rows(entry, [])

    def erase(self, is_purged: Callable[[str, Note], bool]) -> None:
        """Delete the holds with such an id and note, whichever drive or project they are of."""
        if not self._state.path.exists():
            return
        with self._state.change() as database:
            rows = database.execute("SELECT rowid, id, record FROM held").fetchall()
            for rowid, entry_id, record in rows:
                if is_purged(entry_id, Note(json.loads(record)["content"])):
                    database.execute("DELETE FROM held WHERE rowid = ?", (rowid,))

    def release(self, notes: Iterable[Note]) -> None:
        """Record that a person has let exactly these notes past the gate."""
        with self._state.change() as database:
            rows = ((note.digest, _now()) for note in notes)
            database.executemany("REPLACE INTO releases VALUES (?, ?)", rows)

    def _replace_rows(self, entry: Entry, rows: list[_Row]) -> None:
        with self._state.change() as database:
            places = database.execute("SELECT place FROM held WHERE id = ?", (entry.id,)).fetchall()
            for (place,) in places:
                if self._store_of(place) == entry.location.store:
                    database.execute(
                        "DELETE FROM held WHERE place = ? AND id = ?", (place, entry.id)
                    )
            database.executemany(_INSERT, rows)

    def _store_of(self, place: str) -> Path | None:
        """Return the store that a row's `place` stands for, or None if it is not one of ours."""
        path = Path(place)
        if path.name == NOTES_NAME:
            return path if path in self._notes_files else None
        if path in self._owner_by_drive:
            return path
        was_mounted = path.parent == mounts.folder(self._state.path.parent)
        if was_mounted or path.exists():
            return None
        # A drive that is no longer where it was has been moved, and its holds follow it.
        return self._own_drive


def _to_row(hold: Hold) -> _Row:
    entry = hold.entry
    location = entry.location
    record = {
        "content": entry.note.content,
        "metadata": entry.note.metadata,
        "reasons": entry.reasons,
        "replacing": hold.replacing,
        "file": location.file,
        "scope": location.scope._asdict(),
        "in_project_notes": location.in_project_notes,
        "context": entry.context,
        "text": entry.text,
    }
    return _Row(
        place=str(location.store),
        id=entry.id,
        status=entry.status.value,
        retracted=hold.retracted,
        since=_now(),
        actor=hold.by,
        record=json.dumps(record),
    )


def _from_row(row: _Row, store: Path, owner: str) -> Hold:
    record = json.loads(row.record)
    scope = Scope(**record["scope"])
    location = Location(store, record["file"], scope, record["in_project_notes"], owner)
    note = Note(record["content"], record["metadata"])
    entry = Entry(row.id, note, location, Status(row.status), tuple(record["reasons"]))
    entry = entry._replace(context=tuple(record.get("context", ())), text=record.get("text", ""))
    return Hold(entry, bool(row.retracted), row.since, row.actor, record["replacing"])


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")
