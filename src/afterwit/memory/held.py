"""Entries that wait for a person, and the texts that a person has released. Both stay out of the drive."""

from __future__ import annotations

import json
from collections.abc import Iterable
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.entry import Entry, Location, Status
from afterwit.memory.scope import Scope
from afterwit.notes.note import Note
from afterwit.state import State


class Hold(NamedTuple):
    """A retracted hold is kept, so that it can be restored, and so that retracting is no way around it."""

    entry: Entry
    retracted: bool
    since: str
    by: str

    @property
    def current(self) -> Entry:
        return self.entry._replace(status=Status.RETRACTED) if self.retracted else self.entry


class Held:
    def __init__(self, state: State) -> None:
        self._state = state

    def holds(self, id_prefix: str) -> list[Hold]:
        """Newest first."""
        columns = "place, id, status, record, retracted, since, actor"
        query = f"SELECT {columns} FROM held WHERE id LIKE ? ORDER BY since DESC, rowid DESC"
        return [Hold(_entry(*row[:4]), bool(row[4]), *row[5:]) for row in self._state.rows(query, f"{id_prefix}%")]

    def quarantined_ids(self, stores: Iterable[Path]) -> list[str]:
        """Without the cost of reading their text."""
        places = set(map(str, stores))
        rows = self._state.rows("SELECT place, id FROM held WHERE status = 'quarantined' AND NOT retracted")
        return [entry_id for place, entry_id in rows if place in places]

    def releases(self) -> list[str]:
        return [digest for (digest,) in self._state.rows("SELECT digest FROM releases")]

    def put(self, entry: Entry, by: str, *, retracted: bool = False) -> None:
        location = entry.location
        record = {
            "content": entry.note.content,
            "metadata": entry.note.metadata,
            "reasons": entry.reasons,
            "file": location.file,
            "scope": location.scope._asdict(),
            "in_project_notes": location.in_project_notes,
        }
        row = (str(location.store), entry.id, entry.status.value, retracted, _now(), by, json.dumps(record))
        with self._state.change() as database:
            database.execute("REPLACE INTO held VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def drop(self, entry: Entry) -> None:
        with self._state.change() as database:
            database.execute("DELETE FROM held WHERE place = ? AND id = ?", (str(entry.location.store), entry.id))

    def release(self, notes: Iterable[Note]) -> None:
        with self._state.change() as database:
            database.executemany("REPLACE INTO releases VALUES (?, ?)", ((note.digest, _now()) for note in notes))


def _entry(place: str, entry_id: str, status: str, stored: str) -> Entry:
    record = json.loads(stored)
    location = Location(Path(place), record["file"], Scope(**record["scope"]), record["in_project_notes"])
    note = Note(record["content"], record["metadata"])
    return Entry(entry_id, note, location, Status(status), tuple(record["reasons"]))


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")
