"""Entries that wait for a person, and the texts that a person has released. Both stay out of the drive."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from afterwit.config.state import State
from afterwit.config.workspace import NOTES_NAME
from afterwit.memory import policy
from afterwit.memory.model.entry import Entry, Location, Status
from afterwit.memory.model.scope import Scope
from afterwit.memory.storage import mounts
from afterwit.notes.note import Note


class Hold(NamedTuple):
    """A retracted hold is kept, so that it can be restored, and so that retracting is no way around it."""

    entry: Entry
    retracted: bool
    since: str
    by: str
    replacing: (
        str  # The id that goes when this is let in. The note's `supersedes` may be only history.
    )

    @property
    def current(self) -> Entry:
        return self.entry._replace(status=Status.RETRACTED) if self.retracted else self.entry


class Holds:
    """The holds of one drive and those mounted beside it, and of one project's notes files."""

    def __init__(self, state: State, drives: Sequence[Location], notes: Iterable[Path]) -> None:
        self._state, self._drive, self._notes = state, drives[0].store, set(notes)
        self._owners = {drive.store: drive.owner for drive in drives}

    def all(self, id_prefix: str = "") -> list[Hold]:
        """Newest first."""
        columns = "place, id, status, record, retracted, since, actor"
        query = f"SELECT {columns} FROM held WHERE id LIKE ? ORDER BY since DESC, rowid DESC"
        rows = self._state.rows(query, f"{id_prefix}%")
        return [
            _hold(Location(store, owner=self._owners.get(store, "")), *row)
            for place, *row in rows
            if (store := self._store_of(place))
        ]

    def quarantined_ids(self) -> dict[str, bool]:
        """Return the ids whose lines must be hidden, each with whether it was retracted since.

        Text from outside counts too: it may have reached a file before its origin was known.
        """
        reasons = [f'"{reason.value}"' for reason in policy.OUTSIDE_REASONS.values()]
        is_hidden = "status = 'quarantined'" + " OR instr(record, ?)" * len(reasons)
        query = f"SELECT place, id, retracted FROM held WHERE {is_hidden}"
        return {
            entry_id: bool(retracted)
            for place, entry_id, retracted in self._state.rows(query, *reasons)
            if self._store_of(place)
        }

    def releases(self) -> list[str]:
        return [digest for (digest,) in self._state.rows("SELECT digest FROM releases")]

    def put(self, entry: Entry, by: str, *, replacing: str = "", retracted: bool = False) -> None:
        self._replace(entry, [_row(Hold(entry, retracted, "", by, replacing))])

    @contextmanager
    def adding(self, new: Iterable[Hold]) -> Iterator[None]:
        """Many that are not there yet, in one transaction that lasts as long as the block."""
        with self._state.change() as database:
            database.executemany("INSERT INTO held VALUES (?, ?, ?, ?, ?, ?, ?)", map(_row, new))
            yield

    def drop(self, entry: Entry) -> None:
        self._replace(entry, [])

    def erase(self, is_purged: Callable[[str, Note], bool]) -> None:
        """Delete the holds with such an id and note, whichever drive or project they are of."""
        if not self._state.path.exists():
            return
        with self._state.change() as database:
            for row, entry_id, stored in database.execute(
                "SELECT rowid, id, record FROM held"
            ).fetchall():
                if is_purged(entry_id, Note(json.loads(stored)["content"])):
                    database.execute("DELETE FROM held WHERE rowid = ?", (row,))

    def release(self, notes: Iterable[Note]) -> None:
        with self._state.change() as database:
            database.executemany(
                "REPLACE INTO releases VALUES (?, ?)", ((note.digest, _now()) for note in notes)
            )

    def _replace(self, entry: Entry, rows: list[tuple[object, ...]]) -> None:
        with self._state.change() as database:
            for (place,) in database.execute(
                "SELECT place FROM held WHERE id = ?", (entry.id,)
            ).fetchall():
                if self._store_of(place) == entry.location.store:
                    database.execute(
                        "DELETE FROM held WHERE place = ? AND id = ?", (place, entry.id)
                    )
            database.executemany("INSERT INTO held VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def _store_of(self, place: str) -> Path | None:
        """A drive that is no longer where it was has been moved, and its holds follow it."""
        path = Path(place)
        if path.name == NOTES_NAME:
            return path if path in self._notes else None
        if path in self._owners or path.parent == mounts.folder(self._state.path.parent):
            return path if path in self._owners else None
        return None if path.exists() else self._drive


def _row(hold: Hold) -> tuple[object, ...]:
    entry, location = hold.entry, hold.entry.location
    record = {
        "content": entry.note.content,
        "metadata": entry.note.metadata,
        "reasons": entry.reasons,
        "replacing": hold.replacing,
        "file": location.file,
        "scope": location.scope._asdict(),
        "in_project_notes": location.in_project_notes,
    }
    return (
        str(location.store),
        entry.id,
        entry.status.value,
        hold.retracted,
        _now(),
        hold.by,
        json.dumps(record),
    )


def _hold(
    root: Location, entry_id: str, status: str, stored: str, retracted: int, since: str, by: str
) -> Hold:
    record = json.loads(stored)
    location = Location(
        root.store, record["file"], Scope(**record["scope"]), record["in_project_notes"], root.owner
    )
    note = Note(record["content"], record["metadata"])
    entry = Entry(entry_id, note, location, Status(status), tuple(record["reasons"]))
    return Hold(entry, bool(retracted), since, by, record["replacing"])


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")
