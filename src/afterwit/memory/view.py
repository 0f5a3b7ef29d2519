"""The notes as they stand in the files right now, seen from one project on one machine."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from afterwit.errors import AfterwitError
from afterwit.memory import sources
from afterwit.memory.entry import MAX_CHARACTERS, Entry, Status
from afterwit.memory.held import Held
from afterwit.memory.index import Index, IndexedFile
from afterwit.memory.scope import in_reach
from afterwit.notes.note import Note
from afterwit.settings import Settings
from afterwit.state import State
from afterwit.workspace import Workspace

_COLUMNS = "file, id, content, metadata, reasons, digest, context"
_PASSES = "(reasons = '' OR digest IN (SELECT value FROM json_each(:released)))"
_ACTIVE = f"{_PASSES} AND id NOT IN (SELECT value FROM json_each(:quarantined))"
_TAGGED = "(:tags = '[]' OR EXISTS (SELECT 1 FROM json_each(:tags) WHERE instr(tags, ',' || value || ',')))"
_NEWEST_FIRST = "ORDER BY added DESC, file, position DESC"


class Placed(NamedTuple):
    """An entry, and where it stands in its file."""

    entry: Entry
    position: int


class View:
    """Call `refresh` to see later changes, and `close` when done."""

    def __init__(self, settings: Settings, project: Workspace | None, patience: float = 30.0) -> None:
        self.settings, self.project = settings, project
        self.state = State(settings.home, patience)
        self.project_notes = sources.project_notes(project)
        self.held = Held(self.state, settings.drive, (place.store for place in self.project_notes))
        sources.check_drive(settings.drive)
        self._index = Index(settings.home, settings.drive, self.project_notes, patience)
        self.refresh()

    def refresh(self) -> None:
        self.files = self._index.refresh()
        self.scopes = in_reach(self.project, (f.location.scope for f in self.files if not f.location.in_project_notes))
        self.reachable = [f for f in self.files if f.location.in_project_notes or f.location.scope in self.scopes]
        self._locations = {file.key: file.location for file in self.files}
        self._state_problems: list[str] = []
        try:
            self.released, self.quarantined = set(self.held.releases()), self.held.quarantined_ids()
        except AfterwitError as error:  # What is active does not depend on it, so reading goes on.
            self.released, self.quarantined = set(), {}
            self._state_problems.append(str(error))

    def close(self) -> None:
        self._index.close()

    @property
    def notices(self) -> list[str]:
        """What went wrong without stopping the read."""
        skipped = [f"Skipped: {file.problem}" for file in self.files if file.problem]
        links = [
            f"Skipped: {p.store} is behind a link."
            for p in self.project_notes
            if sources.is_linked(p) and p.store.exists()
        ]
        return [*self._index.notices, *self._state_problems, *skipped, *links]

    def search(self, query: str, tags: Sequence[str], limit: int, *, everywhere: bool) -> list[Entry]:
        from afterwit.search.terms import match_expression

        if not (expression := match_expression(query)):
            return []
        select = (
            f"SELECT {_COLUMNS} FROM words CROSS JOIN notes ON notes.rowid = words.rowid WHERE words MATCH :expression "
            f"AND {self._among(everywhere)} AND {_ACTIVE} AND {_TAGGED} ORDER BY rank, added DESC, position DESC"
        )
        return self._distinct(select, limit, expression=expression, tags=json.dumps(tags))

    def active(self, tags: Sequence[str] = (), limit: int | None = None, *, everywhere: bool = False) -> list[Entry]:
        where = f"{self._among(everywhere)} AND {_ACTIVE} AND {_TAGGED}"
        return self._distinct(
            f"SELECT {_COLUMNS} FROM notes WHERE {where} {_NEWEST_FIRST}", limit, tags=json.dumps(tags)
        )

    def withheld(self, *, everywhere: bool = False) -> list[Entry]:
        """Text that is already in a file, and that the gate does not pass."""
        where = f"{self._among(everywhere)} AND NOT {_PASSES}"
        return self._distinct(f"SELECT {_COLUMNS} FROM notes WHERE {where} {_NEWEST_FIRST}", None)

    def copies(self, id_prefix: str) -> list[Entry]:
        """Every line with such an id, in any workspace and whatever the gate says of it."""
        where = f"id >= :prefix AND id < :prefix || 'g' AND +file IN ({_keys(self.files)})"
        return [self._entry(row) for row in self._rows(f"SELECT {_COLUMNS} FROM notes WHERE {where}", prefix=id_prefix)]

    def worthiest(self, among: Sequence[IndexedFile], limit: int) -> tuple[list[Placed], int]:
        """The user's own entries, then the newest; and how many active entries these files have in all."""
        where = f"file IN ({_keys(among)}) AND profile IN ('', :profile) AND {_ACTIVE}"
        order = "ORDER BY by_user DESC, added DESC, position DESC"
        rows = self._rows(f"SELECT {_COLUMNS}, position FROM notes WHERE {where} {order} LIMIT {limit}")
        found = {row[1]: Placed(self._entry(row), row[-1]) for row in rows}
        total = len(found) if len(rows) < limit else self._count_active(among)
        return [placed for placed in found.values() if len(placed.entry.note.content) <= 2 * MAX_CHARACTERS], total

    def _count_active(self, among: Sequence[IndexedFile]) -> int:
        """All, less the few that are not: that spares a look at the lists for each row."""
        where = f"file IN ({_keys(among)})"
        odd = f"{where} AND (reasons != '' OR profile != '') AND NOT (profile IN ('', :profile) AND {_PASSES})"
        held = f"+{where} AND id IN (SELECT value FROM json_each(:quarantined))"
        others = f"SELECT rowid FROM notes INDEXED BY odd_notes WHERE {odd} UNION SELECT rowid FROM notes WHERE {held}"
        return int(self._rows(f"SELECT (SELECT count(*) FROM notes WHERE {where}) - count(*) FROM ({others})")[0][0])

    def _among(self, everywhere: bool) -> str:
        return f"file IN ({_keys(self.files if everywhere else self.reachable)}) AND profile IN ('', :profile)"

    def _distinct(self, select: str, limit: int | None, **parameters: object) -> list[Entry]:
        """One line may stand in several files. That is rare, so more rows are fetched only when it happens."""
        wanted = min(limit or 1 << 40, 1 << 40)
        fetch = wanted
        while True:
            rows = self._rows(f"{select} LIMIT {fetch}", **parameters)
            entries = list({row[1]: self._entry(row) for row in rows}.values())
            if len(entries) >= wanted or len(rows) < fetch:
                return entries[:wanted]
            fetch *= 4

    def _rows(self, query: str, **parameters: object) -> list[Any]:
        waiting = [entry_id for entry_id, retracted in self.quarantined.items() if not retracted]
        lists = {"released": json.dumps([*self.released]), "quarantined": json.dumps(waiting)}
        return self._index.rows(query, {"profile": self.settings.profile, **lists, **parameters})

    def _entry(self, row: Sequence[Any]) -> Entry:
        file, entry_id, content, metadata, reasons, digest, context = row[:7]
        note = Note(content, json.loads(metadata))
        entry = Entry(entry_id, note, self._locations[file], context=tuple(context.splitlines()))
        if reasons and digest not in self.released:
            return entry._replace(status=Status.QUARANTINED, reasons=tuple(reasons.split()))
        return entry


def _keys(files: Iterable[IndexedFile]) -> str:
    return ", ".join(str(file.key) for file in files)
