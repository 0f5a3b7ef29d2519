"""The cache that says which commits of the drive are worth opening.

It has the order of the commits, the ids that their messages name, and the changes of each commit
that has been opened once. What a commit did never changes, so only the order can go out of date.
It holds no text and no file name: those are always read from git.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from afterwit.config import state
from afterwit.memory.index import commits
from afterwit.memory.index.changes import Change
from afterwit.system import files, sqlite_files
from afterwit.system.errors import Busy
from afterwit.system.git import Git
from afterwit.system.source_checksum import source_checksum

T = TypeVar("T")
# The packages whose code decides what the index holds.
_FILLED_BY = ("config", "memory.index", "memory.model", "notes", "screen", "screen.rules")
_LOCK_TIMEOUT = 10.0
_ID = re.compile("[0-9a-f]{1,12}")
_TABLES = {
    # One row: the commits that lead to `head`, newest first and without merges.
    "listing": "(head TEXT, checksum INTEGER, revisions BLOB)",
    "commits": """(revision TEXT PRIMARY KEY, names_ids INTEGER, is_quarantine INTEGER,
        may_remove INTEGER, is_opened INTEGER DEFAULT 0) WITHOUT ROWID""",
    "named_ids": "(id TEXT, revision TEXT, PRIMARY KEY (id, revision)) WITHOUT ROWID",
    "quarantined_ids": "(id TEXT PRIMARY KEY) WITHOUT ROWID",  # At any time.
    "changes": """(revision TEXT, position INTEGER, id TEXT, is_removal INTEGER, audience INTEGER,
        is_a_dreams INTEGER, gist_key INTEGER, PRIMARY KEY (revision, position)) WITHOUT ROWID""",
}
_INDEXES = (
    "CREATE INDEX changes_by_id ON changes (id)",
    "CREATE INDEX removing ON commits (revision) WHERE may_remove",
    "CREATE INDEX unknown ON commits (revision) WHERE NOT names_ids AND NOT is_opened",
)
_HAS_PREFIX = "id >= :prefix AND id < :prefix || 'g'"  # Ids are hex digits.
_MAY_TOUCH_PREFIX = f"""
    SELECT revision FROM named_ids WHERE {_HAS_PREFIX}
    UNION SELECT revision FROM commits WHERE NOT names_ids AND NOT is_opened
    UNION SELECT revision FROM changes JOIN commits USING (revision)
        WHERE {_HAS_PREFIX} AND NOT names_ids"""
_GIVEN = "(SELECT value FROM json_each(?))"


class Candidates(NamedTuple):
    """The commits that may have what is looked for."""

    revisions: list[str]  # Newest first.
    # For each entry that was quarantined and not named since, the position of that commit.
    held_in: Mapping[str, int]
    positions: Mapping[str, int]  # Of every commit, the newest being 0. Empty if none is held.

    def was_quarantined(self, entry_id: str, revision: str) -> bool:
        """Return whether an entry was last named by a quarantine, in this commit or after it."""
        if entry_id not in self.held_in or not revision:
            return False
        return self.held_in[entry_id] <= self.positions[revision]


def erase(home: Path) -> None:
    """Delete the history index of every drive."""
    for path in filter(Path.is_file, _folder(home).glob("*")):
        sqlite_files.discard(path)


class HistoryIndex:
    """The index of one drive. If it is damaged or cannot be written, answers only take longer."""

    def __init__(self, home: Path, git: Git, notices: list[str]) -> None:
        name = hashlib.sha256(os.fsencode(git.folder)).hexdigest()[:16]
        self._path = _folder(home) / f"{name}.db"
        self._home = home
        self._git = git
        self._notices = notices
        self._database: sqlite3.Connection | None = None
        self._on_disk = True

    def candidates(self, head: str, id_prefix: str, *, removals_only: bool) -> Candidates:
        """Return those of the commits up to `head` that may touch, or remove, such an id."""
        version = _version(self._git)

        def look_up(database: sqlite3.Connection) -> Candidates:
            with database:
                database.execute("BEGIN")
                listing = _listing(database, version)
                if listing.head == head:
                    return _candidates(database, listing.revisions, id_prefix, removals_only)
            # One transaction: a process that has seen another head would list that one instead.
            with database:
                database.execute("BEGIN IMMEDIATE")
                revisions = _catch_up(database, self._git, head, version)
                return _candidates(database, revisions, id_prefix, removals_only)

        return self._with_recovery(look_up, again=look_up)

    def changes(self, revisions: Sequence[str]) -> dict[str, list[Change]]:
        """Return the changes of those of the commits that have been recorded."""

        def look_up(database: sqlite3.Connection) -> dict[str, list[Change]]:
            query = f"""SELECT revision, {", ".join(Change._fields)}
                FROM commits LEFT JOIN changes USING (revision)
                WHERE is_opened AND revision IN {_GIVEN} ORDER BY revision, position"""
            found: dict[str, list[Change]] = {}
            for revision, *row in database.execute(query, [json.dumps(revisions)]):
                changes = found.setdefault(revision, [])
                if row[0]:
                    changes.append(Change._make(row))
            return found

        return self._with_recovery(look_up, again=lambda _: {})

    def record(self, opened: Mapping[str, Sequence[Change]]) -> None:
        """Keep the changes of commits that have just been opened."""

        def write(database: sqlite3.Connection) -> None:
            with database:
                database.execute("BEGIN IMMEDIATE")
                for revision, changes in opened.items():
                    _record(database, revision, changes)

        if opened:
            self._with_recovery(write, again=lambda _: None)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _with_recovery(
        self, work: Callable[[sqlite3.Connection], T], again: Callable[[sqlite3.Connection], T]
    ) -> T:
        """Return the result of `work`, or if that fails the result of `again` on an empty index."""
        try:
            return work(self._connection())
        except (sqlite3.DatabaseError, OSError, ValueError, TypeError) as error:
            self.close()
            if self._on_disk and not _is_unavailable(error):
                self._discard(error)
        self._on_disk = False
        database = self._connection()
        _reset(database, version=0)
        return again(database)

    def _discard(self, error: Exception) -> None:
        self._notices.append(f"The cache {self._path} was damaged ({error}), and will be rebuilt.")
        with suppress(OSError, Busy):
            sqlite_files.discard(self._path)

    def _connection(self) -> sqlite3.Connection:
        if not self._database:
            target: Path | str = ":memory:"
            if self._on_disk:
                files.private_folder(self._home, *self._path.parent.relative_to(self._home).parts)
                target = self._path
            self._database = sqlite3.connect(target, timeout=_LOCK_TIMEOUT, isolation_level=None)
            self._database.execute("PRAGMA secure_delete = ON")
            self._database.execute("PRAGMA cache_size = -32000")
        return self._database


class _Listing(NamedTuple):
    head: str = ""
    revisions: Sequence[str] = ()


def _folder(home: Path) -> Path:
    return home / "cache" / "history"


def _is_unavailable(error: Exception) -> bool:
    """Return whether an error means that the database is locked or unwritable, but not damaged."""
    if isinstance(error, sqlite3.DatabaseError):
        return state.is_busy(error) or state.is_unwritable(error)
    return isinstance(error, OSError)


def _version(git: Git) -> int:
    """Return a checksum of our code, and of all by which git can give a commit other parents."""
    grafts = git.run("for-each-ref", "refs/replace/")
    for name in ("shallow", "info/grafts"):
        with suppress(OSError):
            grafts += (git.folder / ".git" / name).read_bytes()
    # SQLite's `user_version` is a signed 32-bit number, and 0 in a new database.
    return (zlib.crc32(grafts, source_checksum(*_FILLED_BY)) >> 1) or 1


def _listing(database: sqlite3.Connection, version: int) -> _Listing:
    """Return the stored order of the commits. It is empty if the index is new or outdated."""
    if database.execute("PRAGMA user_version").fetchone() != (version,):
        return _Listing()
    head, checksum, revisions = database.execute("SELECT * FROM listing").fetchone()
    if zlib.crc32(revisions) != checksum:
        raise ValueError("the list of commits fails its checksum")
    return _Listing(head, revisions.decode().split())


def _reset(database: sqlite3.Connection, version: int) -> None:
    for table, columns in _TABLES.items():
        database.execute(f"DROP TABLE IF EXISTS {table}")
        database.execute(f"CREATE TABLE {table} {columns}")
    for statement in _INDEXES:
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {version}")


def _catch_up(database: sqlite3.Connection, git: Git, head: str, version: int) -> list[str]:
    """List the commits that lead to `head`, forget all others, and return the list."""
    old = _listing(database, version)
    if not old.head:
        _reset(database, version)
    added = _added_in_a_line(git, old.head, head)
    if added is None:
        revisions = git.text("rev-list", "--no-merges", "--date-order", head, "--").split()
        known = set(old.revisions)
        added = [revision for revision in revisions if revision not in known]
        _forget(database, known.difference(revisions))
    else:
        revisions = [*added, *old.revisions]
    _add(database, list(commits.read(git, added, with_files=False)))
    packed = "\n".join(revisions).encode()
    database.execute("DELETE FROM listing")
    database.execute("INSERT INTO listing VALUES (?, ?, ?)", (head, zlib.crc32(packed), packed))
    return revisions


def _added_in_a_line(git: Git, old: str, new: str) -> list[str] | None:
    """Return the commits from `new` back to `old`, or None after a merge or a rewrite."""
    if not old:
        return None
    rows = git.text("rev-list", "--ignore-missing", "--parents", new, f"^{old}", "--")
    added = []
    expected = new
    for revision, *parents in map(str.split, rows.splitlines()):
        if revision != expected or len(parents) != 1:
            return None
        added.append(revision)
        expected = parents[0]
    return added if expected == old else None


def _add(database: sqlite3.Connection, new: Sequence[commits.Commit]) -> None:
    rows = []
    named = []
    quarantined = []
    for commit in new:
        is_quarantine = commit.action == "quarantine"
        rows.append((commit.revision, bool(commit.ids), is_quarantine, commit.may_remove))
        # Anyone who can push can write anything into a trailer.
        for entry_id in filter(_ID.fullmatch, commit.ids):
            named.append((entry_id, commit.revision))
            if is_quarantine:
                quarantined.append((entry_id,))
    database.executemany("INSERT INTO commits VALUES (?, ?, ?, ?, 0)", sorted(rows))
    database.executemany("INSERT OR IGNORE INTO named_ids VALUES (?, ?)", sorted(named))
    database.executemany("INSERT OR IGNORE INTO quarantined_ids VALUES (?)", quarantined)


def _forget(database: sqlite3.Connection, revisions: Iterable[str]) -> None:
    gone = list(revisions)
    if not gone:
        return
    for table in ("commits", "named_ids", "changes"):
        database.execute(f"DELETE FROM {table} WHERE revision IN {_GIVEN}", [json.dumps(gone)])
    database.execute("DELETE FROM quarantined_ids WHERE id NOT IN (SELECT id FROM named_ids)")


def _record(database: sqlite3.Connection, revision: str, changes: Sequence[Change]) -> None:
    removes = any(change.is_removal for change in changes)
    update = """UPDATE commits SET is_opened = 1, may_remove = may_remove AND ?
        WHERE revision = ? AND NOT is_opened"""
    # If not, another process has recorded the commit meanwhile, or has forgotten it.
    if database.execute(update, (removes, revision)).rowcount:
        rows = ((revision, position, *change) for position, change in enumerate(changes))
        database.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def _candidates(
    database: sqlite3.Connection, revisions: Sequence[str], id_prefix: str, removals_only: bool
) -> Candidates:
    conditions = []
    if id_prefix:
        conditions.append(f"revision IN ({_MAY_TOUCH_PREFIX})")
    if removals_only:
        conditions.append("may_remove")
    selected = list(revisions)
    if conditions:
        query = f"SELECT revision FROM commits WHERE {' AND '.join(conditions)}"
        matches = {revision for (revision,) in database.execute(query, {"prefix": id_prefix})}
        selected = [revision for revision in revisions if revision in matches]

    mentions = database.execute(
        """SELECT id, revision, is_quarantine FROM quarantined_ids
        CROSS JOIN named_ids USING (id) CROSS JOIN commits USING (revision)"""
    ).fetchall()
    if not mentions:
        return Candidates(selected, held_in={}, positions={})
    positions = {revision: position for position, revision in enumerate(revisions)}
    held_in = {}
    oldest_first = sorted(mentions, key=lambda mention: -positions.get(mention[1], 0))
    for entry_id, revision, is_quarantine in oldest_first:
        if is_quarantine:
            held_in[entry_id] = positions.get(revision, 0)
        else:
            held_in.pop(entry_id, None)
    return Candidates(selected, held_in, positions)
