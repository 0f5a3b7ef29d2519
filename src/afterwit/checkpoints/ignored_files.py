"""Ignored files: saving the small ones, and noticing when any other is lost.

The saved ones are called private. They are in no tree, so no commit or patch can hold them.
"""

from __future__ import annotations

import os
import re
import stat
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import PurePosixPath

from afterwit.checkpoints.object_ids import blob_id
from afterwit.checkpoints.scan import Scan, never_saved
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Version, is_within, name_of, parent_of
from afterwit.checkpoints.worktree import Worktree
from afterwit.system import agent_folder

_MAX_FILE_BYTES = 1_000_000
_MAX_TOTAL_BYTES = 10_000_000
_MAX_FILES = 500
_MAX_WATCHED = 300
_MAX_WATCHED_PER_FOLDER = 50
_MIN_HASH_DIFFERENCE = 5  # In characters.
_DATABASE_JOURNALS = ("-wal", "-shm", "-journal")
_DELETED = "the turn deleted it, and there is no saved copy"
_CHANGED = "the turn changed it, and there is no saved copy"
GREW = "it grew during the turn, and there is no saved copy"
REBUILT = "the turn replaced it with one of another hashed name, and there is no saved copy"
_NO_LONGER_SAVEABLE = "the turn left it in a state that cannot be saved"
ANY_STATE = ""  # The stamp of a path that only has to stay.
UNKNOWN_STATE = "?"  # The stamp of a file that changed before it could be looked at.


class IgnoredFiles:
    """What a snapshot keeps of the paths that a scan left out, found on construction.

    `starts` are the snapshots at which the unfinished turns began.
    """

    def __init__(self, store: Store, scan: Scan, starts: Collection[Snapshot]) -> None:
        self.private: dict[str, Version] = {}
        self.watched: dict[str, str] = {}  # Each path with its stamp.
        self.bytes_added = 0
        self._store = store
        self._worktree = Worktree(store)
        self._ignored = set(scan.ignored)
        self._saved_before = {path for start in starts for path in start.private}
        self._closed_folders = {*scan.ignored_folders, *self._self_ignoring_folders()}
        # What was in an ignored folder stays unsaved, even if the turn has removed the rule.
        self._unsaved_before = {path for start in starts for path in start.unsaved}

        paths = _rarest_kinds_first(self._ignored)
        paths.sort(key=lambda path: path not in self._saved_before)
        del paths[_MAX_FILES + _MAX_WATCHED :]
        statuses = self._worktree.statuses(
            path for path in paths if not _is_own(path, scan.never_saved)
        )
        self._save(self._choose(statuses))
        self._watch(statuses | self._worktree.statuses(scan.skipped))

    def _self_ignoring_folders(self) -> Iterator[str]:
        """Yield the folders that ignore all that is in them, as a `.venv` or a cache does."""
        for path in self._ignored:
            if path.endswith("/.gitignore"):
                with suppress(OSError):
                    if b"*" in self._worktree.read(path).split():
                        yield parent_of(path)

    def _choose(self, statuses: Mapping[str, os.stat_result]) -> dict[str, os.stat_result]:
        chosen: dict[str, os.stat_result] = {}
        room = min(_MAX_TOTAL_BYTES, self._store.options.max_store_bytes // 10)
        for path, status in statuses.items():
            if stat.S_ISDIR(status.st_mode) or self._worktree.why_unsaveable(path, status):
                continue
            if self._is_database_in_use(path):
                continue
            fits = status.st_size <= min(room, _MAX_FILE_BYTES) and len(chosen) < _MAX_FILES
            # Undo needs both ends of a change, so a file that has grown in the turn is saved too.
            if path in self._saved_before or (fits and not self._is_in_ignored_folder(path)):
                chosen[path] = status
                room -= status.st_size
        return chosen

    def _is_in_ignored_folder(self, path: str) -> bool:
        folder = parent_of(path)
        return is_within(folder, self._closed_folders) or is_within(path, self._unsaved_before)

    def _is_database_in_use(self, path: str) -> bool:
        """Return whether this is an open SQLite database, which putting back would corrupt."""
        if path.endswith(_DATABASE_JOURNALS):
            return True
        return any(path + suffix in self._ignored for suffix in _DATABASE_JOURNALS)

    def _save(self, statuses: Mapping[str, os.stat_result]) -> None:
        new_contents = []
        for path, status in statuses.items():
            try:
                data = self._worktree.read(path)
            except OSError:  # Another program has just removed or locked it.
                continue
            mode = stat.S_IFLNK if stat.S_ISLNK(status.st_mode) else status.st_mode
            version = Version(mode, blob_id(data))
            self.private[path] = version
            if not self._store.has_object(version.blob):
                new_contents.append(data)
        if new_contents:
            self._store.objects.save(new_contents)
        self.bytes_added = sum(map(len, new_contents))

    def _watch(self, statuses: Mapping[str, os.stat_result]) -> None:
        folders: deque[str] = deque()
        for path, status in statuses.items():
            if stat.S_ISDIR(status.st_mode):
                folders.append(path)
            elif stat.S_ISREG(status.st_mode) and self._is_worth_a_stamp(path):
                self.watched[path] = _stamp(status)
        # Builds rewrite what is in ignored folders all the time, so there only deletions count.
        room = _MAX_WATCHED
        while folders and room > 0:
            folder = folders.popleft()
            room -= 1
            with suppress(OSError), os.scandir(f"{self._store.root}/{folder}") as children:
                for child in islice(children, _MAX_WATCHED_PER_FOLDER):
                    path = f"{folder}/{child.name}"
                    self.watched[path] = ANY_STATE
                    room -= 1
                    if child.is_dir(follow_symlinks=False) and child.name != ".git":
                        folders.append(path)

    def _is_worth_a_stamp(self, path: str) -> bool:
        if path in self.private or path.endswith(_DATABASE_JOURNALS):
            return False
        return not is_within(parent_of(path), self._closed_folders)


def open_databases(store: Store, paths: Iterable[str]) -> list[str]:
    """Return those of these files that are SQLite databases with a journal beside them."""
    return [
        path
        for path in paths
        if any(os.path.lexists(f"{store.root}/{path}{suffix}") for suffix in _DATABASE_JOURNALS)
    ]


def _is_own(path: str, own_paths: Collection[str]) -> bool:
    """Return whether an ignored path is afterwit's own, and so no business of a checkpoint."""
    return is_within(path, own_paths) or path.partition("/")[0] == agent_folder.NAME


def find_losses(
    store: Store, before: Snapshot, now: Snapshot, kept: Collection[str], started: float
) -> dict[str, str]:
    """Return what has changed between two snapshots beyond undo's reach, each with the reason.

    `kept` are the folders that have checkpoints of their own.
    """
    worktree = Worktree(store)
    own_paths = never_saved(store)
    losses = {path: why for path, why in now.skipped.items() if path not in before.skipped}
    unsaved_now = now.unsaved
    for path, version in before.private.items():
        if is_within(path, unsaved_now) and worktree.version(path) != version:
            losses.setdefault(path, _NO_LONGER_SAVEABLE)
    for path in sorted({*before.unsaved, *before.watched}):
        if path.endswith(_DATABASE_JOURNALS):
            continue
        stamp = before.watched.get(path, ANY_STATE)
        if stamp == ANY_STATE and os.path.lexists(f"{store.root}/{path}"):
            continue
        if _is_own(path, own_paths) or is_within(path, losses) or is_within(path, kept):
            continue
        status = worktree.status(path)
        if not status:
            losses[path] = _DELETED
        elif stamp != _stamp(status):
            losses[path] = GREW if _has_grown(stamp, status) else _CHANGED
    deleted = [path for path, why in losses.items() if why == _DELETED]
    return losses | dict.fromkeys(_rebuilt_among(store, deleted, started), REBUILT)


def _rebuilt_among(store: Store, deleted: Collection[str], started: float) -> Iterator[str]:
    """Yield the paths beside which the turn made one whose name seems to have another hash."""
    made = {}
    for folder in set(map(parent_of, deleted)):
        with suppress(OSError), os.scandir(store.root / folder) as children:
            for child in children:
                if child.stat(follow_symlinks=False).st_ctime >= started:
                    made[folder, _shape(child.name)] = child.name
    for path in deleted:
        old = name_of(path)
        new = made.get((parent_of(path), _shape(old)), old)
        pairs = [one + other for one, other in zip(old, new, strict=True) if one != other]
        differing = "".join(pairs)
        # A date has no letter, and a word neither a digit nor a capital.
        is_mixed = re.search("[A-Za-z]", differing) and re.search("[0-9A-Z]", differing)
        if is_mixed and len(pairs) >= _MIN_HASH_DIFFERENCE:
            yield path


def _shape(name: str) -> tuple[int, str]:
    """Return what another hash leaves of a name: its length and suffix."""
    return len(name), PurePosixPath(name).suffix


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"


def _has_grown(stamp: str, status: os.stat_result) -> bool:
    return stamp not in (ANY_STATE, UNKNOWN_STATE) and int(stamp.split()[0]) < status.st_size


def _rarest_kinds_first(paths: Iterable[str]) -> list[str]:
    """Sort by how many paths share a suffix, so that build output cannot crowd out a `.env`."""
    kinds = {path: name_of(path).rpartition(".")[2] for path in paths}
    counts = Counter(kinds.values())
    return sorted(kinds, key=lambda path: (counts[kinds[path]], path))
