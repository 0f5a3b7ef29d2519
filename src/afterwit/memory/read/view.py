"""The notes as they stand in the files right now, seen from one project on one machine.

A file is "in reach" if it is global or this project's. With `everywhere`, a method looks at the
files of every project. In the queries, a `+` before a column keeps SQLite from using that
column's index, where another one is quicker.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.state import State
from afterwit.config.workspace import Workspace
from afterwit.memory.index import background_indexing
from afterwit.memory.index.database import Index
from afterwit.memory.index.limits import lock_timeout
from afterwit.memory.model.entry import MAX_CHARACTERS, Entry, StaleAnchor, Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.storage import sources
from afterwit.memory.storage.holds import Holds
from afterwit.memory.storage.membership import Membership
from afterwit.memory.storage.usage import Usage
from afterwit.notes import procedure
from afterwit.notes.note import Note
from afterwit.system.errors import AfterwitError

if TYPE_CHECKING:
    from afterwit.memory.read.anchors import Anchors

_PASSES_GATE = "(reasons = '' OR digest IN (SELECT value FROM json_each(:released)))"
_QUARANTINED_IDS = "(SELECT value FROM json_each(:quarantined))"
_IS_ACTIVE = f"{_PASSES_GATE} AND id NOT IN {_QUARANTINED_IDS}"
_FITS_PROFILE = "profile IN ('', :profile)"
_GIVEN_IDS = "(SELECT value FROM json_each(:ids))"
_HAS_A_GIVEN_TAG = """(:tags = '[]'
    OR EXISTS (SELECT 1 FROM json_each(:tags) WHERE instr(tags, ',' || value || ',')))"""
# Within a day, by when each was first indexed. A note with no date has no such order.
_NEWEST_FIRST = "ORDER BY added DESC, (added != '') * seen DESC, file, position DESC"

_NO_LIMIT = 1 << 40  # More rows than there can be, and still an integer to SQLite.
_MAX_RECENTLY_SEEN = 1000
_LONGEST_PRIMED = 2 * MAX_CHARACTERS  # An entry that was written by hand can be of any length.


class _Row(NamedTuple):
    """The columns of the `notes` table from which an entry is made."""

    file: int
    id: str
    content: str
    metadata: str
    reasons: str
    digest: str
    context: str
    position: int
    text: str


class Placed(NamedTuple):
    """An entry, and where it stands in its file."""

    entry: Entry
    position: int


class View:
    """Queries the index. Call `refresh` to see later changes, and `close` when done."""

    def __init__(
        self, settings: Settings, project: Workspace | None, *, in_hook: bool = False
    ) -> None:
        self.settings = settings
        self.project = project
        self.state = State(settings.home, lock_timeout(in_hook))
        self.project_notes = sources.project_notes(project)
        self.usage = Usage(settings.home, lock_timeout(in_hook))
        sources.check_drive(settings.drive)
        if (settings.drive / sources.FAST_FORWARD_PLAN).exists():
            _finish_fast_forward(settings.drive, in_hook)
        self.membership = Membership(settings.home, project) if project else None
        self.index = Index(settings.home, settings.drive, project, in_hook=in_hook)
        notes_files = [place.store for place in self.project_notes]
        self.holds = Holds(self.state, self.index.drives, notes_files)
        self.refresh()
        if self.is_sample:
            with suppress(OSError):  # In a home that cannot be written, the sample has to do.
                background_indexing.start(settings, project)

    def refresh(self) -> None:
        """Catch up with the files, the holds and the releases."""
        self.files = self.index.refresh()
        self._location_by_key = {file.key: file.location for file in self.files}
        self.scopes = {GLOBAL}
        if self.membership:
            self.scopes |= self.membership.tell(self.scopes_of_files())
        self.reachable = [file for file in self.files if self.is_in_reach(file.location)]
        self.problems: list[str] = []
        try:
            self.released = set(self.holds.releases())
            self.quarantined = self.holds.quarantined_ids()
        except AfterwitError as error:
            # Active entries are in the files, so reading can go on without `state.db`.
            self.released = set()
            self.quarantined = {}
            self.problems.append(str(error))

    def close(self) -> None:
        self.index.close()

    @property
    def workspaces(self) -> list[str]:
        """The workspaces in reach. The global one is the empty name."""
        return sorted({scope.workspace for scope in self.scopes})

    @property
    def is_sample(self) -> bool:
        """Whether there are more notes than this view knows of, which are being indexed."""
        return self.index.is_sample

    @property
    def notices(self) -> list[str]:
        """What went wrong without stopping the read."""
        unreadable = [f"Skipped: {file.problem}" for file in self.files if file.problem]
        linked = [
            f"Skipped: {place.store} is behind a link."
            for place in self.project_notes
            if sources.is_behind_symlink(place) and place.store.exists()
        ]
        return self.index.notices + self.problems + unreadable + linked

    # Files

    def narrowed(self, is_wanted: Callable[[Location], bool]) -> "View":
        """Return a copy of this view in which other files are in reach. It needs no closing."""
        from copy import copy

        other = copy(self)
        other.reachable = [file for file in self.files if is_wanted(file.location)]
        return other

    def files_in(self, store: Path) -> list[IndexedFile]:
        """Return the files of one drive, of every project."""
        return [file for file in self.files if file.location.store == store]

    def drive_of(self, location: Location) -> Path:
        """Return the drive that holds the texts of several lines for a location's notes."""
        return self.settings.drive if location.in_project_notes else location.store

    def searched_files(self, everywhere: bool) -> list[IndexedFile]:
        """Return the files in reach, or with `everywhere` all of them."""
        return self.files if everywhere else self.reachable

    def is_in_reach(self, location: Location) -> bool:
        """Return whether a location is global or this project's."""
        return location.in_project_notes or location.scope in self.scopes

    def would_reach(self, scope: Scope) -> bool:
        """Return whether a scope is global or this project's, even if no file has it."""
        return scope == GLOBAL or bool(self.membership and self.membership.in_reach([scope]))

    def scopes_of_files(self) -> set[Scope]:
        """Return the scopes of the files of every drive."""
        return {file.location.scope for file in self.files if not file.location.in_project_notes}

    def doubtful_scopes(self) -> list[Scope]:
        """Return the scopes that may be this project's, and are not shown until the user says."""
        return sorted(self.membership.doubtful(self.scopes_of_files())) if self.membership else []

    def is_of_the_project(self, location: Location) -> bool:
        """Return whether a location is this project's, and not global."""
        return bool(location.scope.workspace) and self.is_in_reach(location)

    # Entries

    def with_ids(
        self, ids: Sequence[str], tags: Sequence[str] = (), *, everywhere: bool = False
    ) -> list[Entry]:
        """Return the active entries that have these ids and any of the tags, newest first."""
        is_active = f"+{self._is_searched(everywhere)} AND {_IS_ACTIVE}"
        where = f"id IN {_GIVEN_IDS} AND {is_active} AND {_HAS_A_GIVEN_TAG}"
        return self._distinct_entries(where, ids=json.dumps(ids), tags=json.dumps(tags))

    def active(
        self, tags: Sequence[str] = (), limit: int | None = None, *, everywhere: bool = False
    ) -> list[Entry]:
        """Return the active entries, newest first. With tags, only those that have any of them."""
        where = f"{self._is_searched(everywhere)} AND {_IS_ACTIVE} AND {_HAS_A_GIVEN_TAG}"
        return self._distinct_entries(where, limit=limit, tags=json.dumps(tags))

    def withheld(self, *, everywhere: bool = False) -> list[Entry]:
        """Return the entries that are in a file already, and that the gate does not pass."""
        return self._distinct_entries(f"{self._is_searched(everywhere)} AND NOT {_PASSES_GATE}")

    def linking_to(self, text_file: str) -> list[Entry]:
        """Return every line that stands for the text in this file, whatever the gate says of it."""
        where = f"{_is_in(self.files)} AND instr(content, :link)"
        return [self._entry(row) for row in self._note_rows(where, link=f"[[{text_file}]]")]

    def text_files_in_reach(self) -> set[str]:
        """Return the files of several lines that the active entries in reach stand for."""
        where = f"text != '' AND {self._is_searched(everywhere=False)} AND {_IS_ACTIVE}"
        rows = self._query(f"SELECT content FROM notes WHERE {where}")
        return {procedure.file_of(Note(content)) for (content,) in rows}

    def seen_after(self, nanoseconds: int) -> list[Entry]:
        """Return the active entries in reach that were first indexed since then, latest first."""
        is_recent = f"seen > 0 AND seen > {nanoseconds}"  # The first half selects a partial index.
        where = f"{is_recent} AND +{self._is_searched(everywhere=False)} AND {_IS_ACTIVE}"
        order = "ORDER BY seen DESC, position DESC"
        return self._distinct_entries(where, order, _MAX_RECENTLY_SEEN)

    def with_a_source_like(self, part: str) -> list[Entry]:
        """Return the active entries in reach whose metadata has this text, newest first."""
        is_in_reach = f"{self._is_searched(everywhere=False)} AND {_IS_ACTIVE}"
        return self._distinct_entries(f"instr(metadata, :part) AND {is_in_reach}", part=part)

    def naming(self, file_name: str, limit: int) -> list[Entry]:
        """Return the newest active entries in reach that may name this file."""
        where = f"{self._names_a_file} AND instr(names, :name)"
        return self._distinct_entries(where, limit=limit, name=file_name)

    def named_files(self, limit: int, but: Collection[str]) -> set[str]:
        """Return the files that the newest active entries in reach name, but for those ids."""
        where = f"{self._names_a_file} {_NEWEST_FIRST} LIMIT {limit}"
        rows = self._query(f"SELECT id, names FROM notes WHERE {where}")
        return {name for entry_id, names in rows if entry_id not in but for name in names.split()}

    def passing_ids(self, file: IndexedFile) -> set[str]:
        """Return the ids of the entries whose lines may be shown as they stand in the file."""
        may_be_shown = f"reasons = '' AND {_FITS_PROFILE} AND {_IS_ACTIVE}"
        query = f"""SELECT id FROM notes WHERE file = {file.key}
            GROUP BY id HAVING min({may_be_shown})"""
        return {entry_id for (entry_id,) in self._query(query)}

    def lines_with_id(self, id_prefix: str, owner: str | None = "") -> list[Entry]:
        """Return every line whose id starts like this, whatever the gate says of it.

        `owner` is "" for one's own files, the name of one mounted drive, or None for all files.
        """
        files = (file for file in self.files if owner in (None, file.location.owner))
        has_prefix = "id >= :prefix AND id < :prefix || 'g'"  # Ids are hex digits.
        rows = self._note_rows(f"{has_prefix} AND +{_is_in(files)}", prefix=id_prefix)
        return [self._entry(row) for row in rows]

    def prime_candidates(
        self, files: Sequence[IndexedFile], limit: int, extra_ids: Sequence[str]
    ) -> tuple[list[Placed], int]:
        """Return the entries of these files that may be primed, and how many are active in all.

        The user's own come first and then the newest, up to `limit`. Those with `extra_ids` are
        added even if they are beyond it, and so are the first of those that have no date.
        """
        where = f"{_is_in(files)} AND {_FITS_PROFILE} AND {_IS_ACTIVE}"
        order = "ORDER BY by_user DESC, added DESC, position DESC"
        rows = self._note_rows(f"{where} {order} LIMIT {limit}")
        is_cut = len(rows) == limit
        if is_cut and extra_ids:
            rows += self._note_rows(f"id IN {_GIVEN_IDS} AND +{where}", ids=json.dumps(extra_ids))
        if is_cut:
            is_undated = "by_user = 0 AND added = ''"
            rows += self._note_rows(f"{where} AND {is_undated} ORDER BY position LIMIT {limit}")
        distinct = {row.id: row for row in rows}.values()
        entries = self.marked([self._entry(row) for row in distinct])
        candidates = [
            Placed(entry, row.position)
            for entry, row in zip(entries, distinct, strict=True)
            if len(entry.note.content) <= _LONGEST_PRIMED
        ]
        total = self.count_active(files) if is_cut else len(distinct)
        return candidates, total

    def count_active(self, files: Sequence[IndexedFile]) -> int:
        """Return how many active notes these files have.

        It counts all of them and subtracts the few that are not active, which spares a look at
        the released and quarantined lists for each row.
        """
        if not files:
            return 0
        in_files = _is_in(files)
        inactive = f"""
            SELECT rowid FROM notes INDEXED BY odd_notes
            WHERE {in_files} AND (reasons != '' OR profile != '')
                AND NOT ({_FITS_PROFILE} AND {_PASSES_GATE})
            UNION SELECT rowid FROM notes WHERE +{in_files} AND id IN {_QUARANTINED_IDS}"""
        total = f"SELECT count(*) FROM notes WHERE {in_files}"
        [(count,)] = self._query(f"SELECT ({total}) - count(*) FROM ({inactive})")
        return int(count)

    def tag_lists(self) -> list[tuple[str, int]]:
        """Return each comma-separated list of tags in reach, with how many entries have it."""
        where = f"tags != ',,' AND {self._is_searched(everywhere=False)} AND {_IS_ACTIVE}"
        return self._query(f"SELECT tags, count(DISTINCT id) FROM notes WHERE {where} GROUP BY 1")

    # Conflicts and anchors

    def conflicts(
        self, ids: Sequence[str] | None = None, *, everywhere: bool = False
    ) -> list[tuple[str, str]]:
        """Return the newer and the older id of each conflict between two active entries.

        With `ids`, return only the conflicts that involve one of them.
        """
        is_wanted = "1" if ids is None else f"newer IN {_GIVEN_IDS} OR older IN {_GIVEN_IDS}"
        is_active = f"+{self._is_searched(everywhere)} AND {_IS_ACTIVE}"
        query = f"""SELECT DISTINCT newer, older FROM conflicts WHERE ({is_wanted})
            AND EXISTS (SELECT 1 FROM notes WHERE rowid = note AND {is_active})
            AND EXISTS (SELECT 1 FROM notes WHERE id = older AND {is_active})
            ORDER BY (SELECT added FROM notes WHERE rowid = note) DESC, note DESC"""
        return self._query(query, ids=json.dumps(ids))

    def marked(self, entries: Sequence[Entry], *, everywhere: bool = False) -> list[Entry]:
        """Return the entries with their `conflicts_with` and `stale` filled in."""
        conflicting: dict[str, list[str]] = defaultdict(list)
        for newer, older in self.conflicts([entry.id for entry in entries], everywhere=everywhere):
            conflicting[newer].append(older)
            conflicting[older].append(newer)

        def with_marks(entry: Entry) -> Entry:
            if entry.id not in conflicting and "anchor" not in entry.note.metadata:
                return entry
            others = tuple(dict.fromkeys(conflicting.get(entry.id, ())))
            return entry._replace(conflicts_with=others, stale=self._stale_anchors(entry))

        return [with_marks(entry) for entry in entries]

    def stale(self) -> list[Entry]:
        """Return the active entries in reach that name code which is gone or has changed."""
        has_anchor = """instr(metadata, '"anchor"')"""
        where = f"{self._is_searched(everywhere=False)} AND {_IS_ACTIVE} AND {has_anchor}"
        return [entry for entry in self.marked(self._distinct_entries(where)) if entry.stale]

    def anchored(self, new: Entry) -> Entry:
        """Return the entry, tied to the files and symbols of this project that it names."""
        from afterwit.screen.gate import screen

        if not self._anchors or not new.location.scope.workspace:
            return new
        anchors = self._anchors.named_in(new.note.content)
        # A file that does not exist yet is about to be made for this project.
        is_ours = self.is_of_the_project(new.location) or not new.location.path.is_file()
        if anchors and is_ours and screen(anchors).ok:
            hashes = self._anchors.hashes_of(anchors)
            return new._replace(note=new.note.with_fields(anchor=anchors, anchor_hash=hashes))
        return new

    def anchored_afresh(self, entry: Entry) -> Entry:
        """Return the entry, tied only to what it names that is there, as that is now."""
        note = entry.note.with_fields(anchor="", anchor_hash="")
        return self.anchored(entry._replace(note=note))

    @cached_property
    def _anchors(self) -> "Anchors | None":
        from afterwit.memory.read.anchors import Anchors

        if not self.project:
            return None
        return Anchors(self.project)

    def _stale_anchors(self, entry: Entry) -> tuple[StaleAnchor, ...]:
        anchors = entry.note.metadata.get("anchor", "")
        if anchors and self.is_of_the_project(entry.location) and self._anchors:
            hashes = entry.note.metadata.get("anchor_hash", "")
            return tuple(self._anchors.stale(anchors, hashes))
        return ()

    # Texts, for making vectors

    def text_keys(self, file: IndexedFile | None = None) -> dict[str, int]:
        """Return the text key of each note of a file, by id.

        Without a file, return those of every note that the index has, in any project or drive.
        """
        query = "SELECT id, text_key FROM notes"
        if file:
            query += f" WHERE file = {file.key}"
        return dict(self._query(query))

    def texts(self, file: IndexedFile, keys: Collection[int]) -> dict[int, tuple[str, str]]:
        """Return the context and the content that each of these text keys stands for."""
        if not keys:
            return {}
        columns = "text_key, context, coalesce(nullif(text, ''), content)"
        where = f"file = {file.key} AND +text_key IN {_GIVEN_IDS}"
        rows = self._query(f"SELECT {columns} FROM notes WHERE {where}", ids=json.dumps([*keys]))
        return {key: (context, content) for key, context, content in rows}

    # Running queries

    def _is_searched(self, everywhere: bool) -> str:
        """Return the SQL condition for a note in the searched files that fits this machine."""
        return f"{_is_in(self.searched_files(everywhere))} AND {_FITS_PROFILE}"

    @property
    def _names_a_file(self) -> str:
        return f"names != '' AND {self._is_searched(everywhere=False)} AND {_IS_ACTIVE}"

    def _distinct_entries(
        self, where: str, order: str = _NEWEST_FIRST, limit: int | None = None, **parameters: object
    ) -> list[Entry]:
        """Return up to `limit` matching entries, with each id once.

        One line may stand in several files. That is rare, so more rows are fetched only when it
        happens.
        """
        limit = min(limit or _NO_LIMIT, _NO_LIMIT)
        row_limit = limit
        while True:
            rows = self._note_rows(f"{where} {order} LIMIT {row_limit}", **parameters)
            distinct = self._one_row_per_id(rows)
            if len(distinct) >= limit or len(rows) < row_limit:
                return [self._entry(row) for row in distinct[:limit]]
            row_limit *= 4

    def _one_row_per_id(self, rows: list[_Row]) -> list[_Row]:
        """Drop repeated ids. An entry that a mounted drive has too is shown as one's own."""
        by_id = {row.id: row for row in rows}
        if len(self.index.drives) > 1:
            by_id.update((row.id, row) for row in rows if not self._location_by_key[row.file].owner)
        return list(by_id.values())

    def _note_rows(self, where: str, **parameters: object) -> list[_Row]:
        query = f"SELECT {', '.join(_Row._fields)} FROM notes WHERE {where}"
        return list(map(_Row._make, self._query(query, **parameters)))

    def _query(self, query: str, **parameters: object) -> list[Any]:
        """Run a query, which may also use `:profile`, `:released` and `:quarantined`."""
        waiting = [entry_id for entry_id, retracted in self.quarantined.items() if not retracted]
        common: dict[str, object] = {
            "profile": self.settings.profile,
            "released": json.dumps(list(self.released)),
            "quarantined": json.dumps(waiting),
        }
        return self.index.rows(query, common | parameters)

    def _entry(self, row: _Row) -> Entry:
        note = Note(row.content, json.loads(row.metadata))
        location = self._location_by_key[row.file]
        entry = Entry(row.id, note, location, context=tuple(row.context.splitlines()))
        if row.text:
            text_file = self.drive_of(location) / procedure.file_of(note)
            if not text_file.is_file() or procedure.edited_inline_lines(note):
                text_file = location.path  # The line itself carries the text.
            entry = entry._replace(text=row.text, text_file=text_file)
        if row.reasons and row.digest not in self.released:
            return entry._replace(status=Status.QUARANTINED, reasons=tuple(row.reasons.split()))
        return entry


def _finish_fast_forward(root: Path, in_hook: bool) -> None:
    """Keep a read from seeing half of a dream or a pull.

    Taking the drive's lock waits for the writer, or finishes its work if it was killed.
    """
    from afterwit.memory.storage import drive

    with suppress(AfterwitError, OSError), drive.change(root, lock_timeout(in_hook)):
        pass


def _is_in(files: Iterable[IndexedFile]) -> str:
    """Return the SQL condition for a note in one of these files."""
    keys = ", ".join(str(file.key) for file in files)
    return f"file IN ({keys})"
