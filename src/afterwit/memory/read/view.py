"""The notes as they stand in the files right now, seen from one project on one machine."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.state import State
from afterwit.config.workspace import Workspace
from afterwit.memory.index import background_indexing
from afterwit.memory.index.database import Index, lock_timeout
from afterwit.memory.model.entry import MAX_CHARACTERS, Entry, Location, Status
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.model.scope import in_reach
from afterwit.memory.storage import sources
from afterwit.memory.storage.holds import Holds
from afterwit.memory.storage.usage import Usage
from afterwit.notes.note import Note
from afterwit.system.errors import AfterwitError

if TYPE_CHECKING:
    from afterwit.memory.read.anchors import Anchors

_COLUMNS = "file, id, content, metadata, reasons, digest, context"
_PASSES = "(reasons = '' OR digest IN (SELECT value FROM json_each(:released)))"
_ACTIVE = f"{_PASSES} AND id NOT IN (SELECT value FROM json_each(:quarantined))"
_NAMED = "id IN (SELECT value FROM json_each(:ids))"
_TAGGED = "(:tags = '[]' OR EXISTS (SELECT 1 FROM json_each(:tags) WHERE instr(tags, ',' || value || ',')))"
_NEWEST_FIRST = "ORDER BY added DESC, file, position DESC"


class Placed(NamedTuple):
    """An entry, and where it stands in its file."""

    entry: Entry
    position: int


class View:
    """Call `refresh` to see later changes, and `close` when done."""

    def __init__(
        self, settings: Settings, project: Workspace | None, *, in_hook: bool = False
    ) -> None:
        self.settings, self.project = settings, project
        self.state = State(settings.home, lock_timeout(in_hook))
        self.project_notes = sources.project_notes(project)
        self.usage = Usage(self.state)
        sources.check_drive(settings.drive)
        if (settings.drive / sources.ARRIVAL).exists():
            _see_it_finished(settings.drive, in_hook)
        self.index = Index(settings.home, settings.drive, project, in_hook=in_hook)
        self.holds = Holds(
            self.state, self.index.drives, (place.store for place in self.project_notes)
        )
        self.refresh()
        if self.is_sample:
            background_indexing.start(settings, project)

    def refresh(self) -> None:
        self.files = self.index.refresh()
        self.scopes = in_reach(
            self.project, (f.location.scope for f in self.files if not f.location.in_project_notes)
        )
        self.reachable = [
            f for f in self.files if f.location.in_project_notes or f.location.scope in self.scopes
        ]
        self._locations = {file.key: file.location for file in self.files}
        self.problems: list[str] = []
        try:
            self.released, self.quarantined = (
                set(self.holds.releases()),
                self.holds.quarantined_ids(),
            )
        except AfterwitError as error:  # What is active does not depend on it, so reading goes on.
            self.released, self.quarantined = set(), {}
            self.problems.append(str(error))

    @property
    def workspaces(self) -> list[str]:
        """Those in reach; the global one is the empty name."""
        return sorted({scope.workspace for scope in self.scopes})

    @property
    def is_sample(self) -> bool:
        """Whether there are more notes than this view knows of, which are being indexed."""
        return self.index.is_sample

    def close(self) -> None:
        self.index.close()

    @property
    def notices(self) -> list[str]:
        """What went wrong without stopping the read."""
        skipped = [f"Skipped: {file.problem}" for file in self.files if file.problem]
        links = [
            f"Skipped: {p.store} is behind a link."
            for p in self.project_notes
            if sources.is_linked(p) and p.store.exists()
        ]
        return [*self.index.notices, *self.problems, *skipped, *links]

    def narrowed(self, is_wanted: Callable[[Location], bool]) -> View:
        """The same moment, with other files in reach. It needs no closing."""
        from copy import copy

        other = copy(self)
        other.reachable = [file for file in self.files if is_wanted(file.location)]
        return other

    def files_in(self, store: Path) -> list[IndexedFile]:
        return [file for file in self.files if file.location.store == store]

    def among(self, everywhere: bool) -> list[IndexedFile]:
        return self.files if everywhere else self.reachable

    def with_ids(
        self, ids: Sequence[str], tags: Sequence[str] = (), *, everywhere: bool = False
    ) -> list[Entry]:
        """Those that are active, newest first."""
        where = f"{_NAMED} AND +{self._among(everywhere)} AND {_ACTIVE} AND {_TAGGED}"
        select = f"SELECT {_COLUMNS} FROM notes WHERE {where} {_NEWEST_FIRST}"
        return self._distinct(select, None, ids=json.dumps(ids), tags=json.dumps(tags))

    def active(
        self, tags: Sequence[str] = (), limit: int | None = None, *, everywhere: bool = False
    ) -> list[Entry]:
        where = f"{self._among(everywhere)} AND {_ACTIVE} AND {_TAGGED}"
        return self._distinct(
            f"SELECT {_COLUMNS} FROM notes WHERE {where} {_NEWEST_FIRST}",
            limit,
            tags=json.dumps(tags),
        )

    def withheld(self, *, everywhere: bool = False) -> list[Entry]:
        """Text that is already in a file, and that the gate does not pass."""
        where = f"{self._among(everywhere)} AND NOT {_PASSES}"
        return self._distinct(f"SELECT {_COLUMNS} FROM notes WHERE {where} {_NEWEST_FIRST}", None)

    def seen_after(self, nanoseconds: int) -> list[Entry]:
        """The active entries in reach that have come since then, the latest first."""
        where = f"seen > 0 AND seen > {nanoseconds} AND +{self._among(False)} AND {_ACTIVE}"
        return self._distinct(
            f"SELECT {_COLUMNS} FROM notes WHERE {where} ORDER BY seen DESC, position DESC", 1000
        )

    def passing_ids(self, file: IndexedFile) -> set[str]:
        """Of the entries whose lines may be shown as they stand in the file."""
        is_fit = f"reasons = '' AND profile IN ('', :profile) AND {_ACTIVE}"
        query = f"SELECT id FROM notes WHERE file = {file.key} GROUP BY id HAVING min({is_fit})"
        return {entry_id for (entry_id,) in self._rows(query)}

    def copies(self, id_prefix: str, owner: str | None = "") -> list[Entry]:
        """Every line with such an id, whatever the gate says of it: in one's own files, one mounted drive, or all."""
        among = (file for file in self.files if owner in (None, file.location.owner))
        where = f"id >= :prefix AND id < :prefix || 'g' AND +file IN ({_keys(among)})"
        return [
            self._entry(row)
            for row in self._rows(f"SELECT {_COLUMNS} FROM notes WHERE {where}", prefix=id_prefix)
        ]

    def foremost(
        self, among: Sequence[IndexedFile], limit: int, also: Sequence[str]
    ) -> tuple[list[Placed], int]:
        """The user's own entries, then the newest, and those of `also`; and how many active ones these files have."""
        where = f"file IN ({_keys(among)}) AND profile IN ('', :profile) AND {_ACTIVE}"
        select, order = (
            f"SELECT {_COLUMNS}, position FROM notes",
            "ORDER BY by_user DESC, added DESC, position DESC",
        )
        rows = self._rows(f"{select} WHERE {where} {order} LIMIT {limit}")
        if (is_cut := len(rows) == limit) and also:
            rows += self._rows(f"{select} WHERE {_NAMED} AND +{where}", ids=json.dumps(also))
        distinct = {row[1]: row for row in rows}.values()
        found = map(
            Placed, self.marked([*map(self._entry, distinct)]), (row[-1] for row in distinct)
        )
        total = self.count_active(among) if is_cut else len(distinct)
        return [
            placed for placed in found if len(placed.entry.note.content) <= 2 * MAX_CHARACTERS
        ], total

    def conflicts(
        self, ids: Sequence[str] | None = None, *, everywhere: bool = False
    ) -> list[tuple[str, str]]:
        """The newer and the older id of each pair in which both are active. With `ids`, only the pairs of those."""
        named = "newer IN (SELECT value FROM json_each(:ids)) OR older IN (SELECT value FROM json_each(:ids))"
        stands = f"+{self._among(everywhere)} AND {_ACTIVE}"
        query = f"""SELECT DISTINCT newer, older FROM conflicts WHERE ({"1" if ids is None else named})
            AND EXISTS (SELECT 1 FROM notes WHERE rowid = note AND {stands})
            AND EXISTS (SELECT 1 FROM notes WHERE id = older AND {stands})
            ORDER BY (SELECT added FROM notes WHERE rowid = note) DESC, note DESC"""
        return self._rows(query, ids=json.dumps(ids))

    def marked(self, entries: Sequence[Entry], *, everywhere: bool = False) -> list[Entry]:
        """Each with the active entries that it conflicts with, and with its anchors that are gone."""
        rivals: dict[str, dict[str, None]] = {}
        for newer, older in self.conflicts([entry.id for entry in entries], everywhere=everywhere):
            rivals.setdefault(newer, {})[older] = rivals.setdefault(older, {})[newer] = None
        return [
            entry._replace(conflicts_with=tuple(rivals.get(entry.id, ())), stale=self._gone(entry))
            if entry.id in rivals or "anchor" in entry.note.metadata
            else entry
            for entry in entries
        ]

    def stale(self) -> list[Entry]:
        where = f"{self._among(False)} AND {_ACTIVE} AND instr(metadata, '\"anchor\"')"
        anchored = self._distinct(
            f"SELECT {_COLUMNS} FROM notes WHERE {where} {_NEWEST_FIRST}", None
        )
        return [entry for entry in self.marked(anchored) if entry.stale]

    def is_of_the_project(self, location: Location) -> bool:
        return bool(location.scope.workspace) and (
            location.in_project_notes or location.scope in self.scopes
        )

    @cached_property
    def anchors(self) -> Anchors | None:
        from afterwit.memory.read.anchors import Anchors

        return Anchors(self.project) if self.project else None

    def anchored(self, new: Entry) -> Entry:
        """The entry, tied to the files and symbols of this project that it names."""
        from afterwit.screen.gate import screen

        named = (
            self.anchors.named_in(new.note.content)
            if self.anchors and new.location.scope.workspace
            else ""
        )
        is_ours = self.is_of_the_project(new.location) or not new.location.path.is_file()
        return (
            new._replace(note=new.note.with_fields(anchor=named))
            if named and is_ours and screen(named).ok
            else new
        )

    def _gone(self, entry: Entry) -> tuple[str, ...]:
        named = entry.note.metadata.get("anchor", "")
        return (
            tuple(self.anchors.gone(named))
            if named and self.is_of_the_project(entry.location) and self.anchors
            else ()
        )

    def tag_lists(self) -> list[tuple[str, int]]:
        """Each way in which entries in reach are tagged, with how many are."""
        return self._rows(
            f"SELECT tags, count(*) FROM notes WHERE tags != ',,' AND {self._among(False)} AND {_ACTIVE} GROUP BY tags"
        )

    def text_keys(self, file: IndexedFile | None = None) -> dict[str, int]:
        """By id. Without a file, of every note that the index has, in any project or drive."""
        return dict(
            self._rows(
                "SELECT id, text_key FROM notes" + (f" WHERE file = {file.key}" if file else "")
            )
        )

    def texts(self, file: IndexedFile, keys: Collection[int]) -> dict[int, tuple[str, str]]:
        """The context and the content under each of these text keys."""
        query = f"SELECT text_key, context, content FROM notes WHERE file = {file.key}"
        return {
            key: (context, content)
            for key, context, content in (self._rows(query) if keys else ())
            if key in keys
        }

    def count_active(self, among: Sequence[IndexedFile]) -> int:
        """All, less the few that are not: that spares a look at the lists for each row."""
        if not among:
            return 0
        where = f"file IN ({_keys(among)})"
        odd = f"{where} AND (reasons != '' OR profile != '') AND NOT (profile IN ('', :profile) AND {_PASSES})"
        held = f"+{where} AND id IN (SELECT value FROM json_each(:quarantined))"
        others = f"SELECT rowid FROM notes INDEXED BY odd_notes WHERE {odd} UNION SELECT rowid FROM notes WHERE {held}"
        return int(
            self._rows(
                f"SELECT (SELECT count(*) FROM notes WHERE {where}) - count(*) FROM ({others})"
            )[0][0]
        )

    def _among(self, everywhere: bool) -> str:
        return f"file IN ({_keys(self.among(everywhere))}) AND profile IN ('', :profile)"

    def _distinct(self, select: str, limit: int | None, **parameters: object) -> list[Entry]:
        """One line may stand in several files. That is rare, so more rows are fetched only when it happens."""
        wanted = min(limit or 1 << 40, 1 << 40)
        fetch = wanted
        while True:
            rows = self._rows(f"{select} LIMIT {fetch}", **parameters)
            entries = list(
                {row[1]: self._entry(row) for row in (*rows, *self._our_own(rows))}.values()
            )
            if len(entries) >= wanted or len(rows) < fetch:
                return entries[:wanted]
            fetch *= 4

    def _our_own(self, rows: Sequence[Any]) -> Iterable[Any]:
        """An entry that a mounted drive has too is shown as one's own."""
        return (
            (row for row in rows if not self._locations[row[0]].owner)
            if len(self.index.drives) > 1
            else ()
        )

    def _rows(self, query: str, **parameters: object) -> list[Any]:
        waiting = [entry_id for entry_id, retracted in self.quarantined.items() if not retracted]
        lists = {"released": json.dumps([*self.released]), "quarantined": json.dumps(waiting)}
        return self.index.rows(query, {"profile": self.settings.profile, **lists, **parameters})

    def _entry(self, row: Sequence[Any]) -> Entry:
        file, entry_id, content, metadata, reasons, digest, context = row[:7]
        note = Note(content, json.loads(metadata))
        entry = Entry(entry_id, note, self._locations[file], context=tuple(context.splitlines()))
        if reasons and digest not in self.released:
            return entry._replace(status=Status.QUARANTINED, reasons=tuple(reasons.split()))
        return entry


def _see_it_finished(root: Path, in_hook: bool) -> None:
    """Half of a dream or a pull is no state to be read. Taking the drive's lock waits for it, or finishes it."""
    from afterwit.memory.storage import drive

    with suppress(AfterwitError, OSError), drive.change(root, lock_timeout(in_hook)):
        pass


def _keys(files: Iterable[IndexedFile]) -> str:
    return ", ".join(str(file.key) for file in files)
