"""Finding what differs between the project folder and the store's index.

Git is asked for everything that the index lacks, with each new folder as one line, and those folders are walked here.
Left to itself git would stop at a nested repository, overlook an empty folder, and not say what it had ignored.
"""

from __future__ import annotations

import os
import stat
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from afterwit.checkpoints.project import Project
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import is_within, parents
from afterwit.checkpoints.worktree import Worktree
from afterwit.config.workspace import MAX_FILES, NOTES_NAME, inside
from afterwit.system.agent_folder import CODE_INDEX
from afterwit.system.errors import Declined

_FEW = 1000
_BRIEF_FILES, _BRIEF_BYTES = 2000, 32_000_000
# A lesson outlives the turn that taught it.
_NOTES = (NOTES_NAME, f".agent/{NOTES_NAME}", ".agent/.gitignore")
_CODE_INDEX = [f".agent/{CODE_INDEX}{suffix}" for suffix in ("", "-journal", "-wal", "-shm")]


class TooSlowForHook(Exception):
    """There is more to do than a hook has time for. Nothing has been changed."""


class Survey:
    """`crowded` has the folders that were too full last time, each with a mark that changes when it is worth a look."""

    def __init__(
        self, store: Store, project: Project, crowded: Mapping[str, str], *, in_hook: bool
    ) -> None:
        self.changed: dict[str, os.stat_result] = {}
        self.now_ignored: dict[
            str, os.stat_result
        ] = {}  # Changed, in the index, and ignored since it got there.
        self.gone: list[str] = []
        self.new_folders: dict[str, os.stat_result] = {}
        self.ignored: list[str] = []
        self.skipped: dict[str, str] = {}
        self.crowded: dict[str, str] = {}
        self._store, self._project, self._in_hook, self._was_crowded = (
            store,
            project,
            in_hook,
            crowded,
        )
        self._worktree = Worktree(store)
        private = (store.settings.home, store.settings.drive, Path.home())
        self._left_out = {*_NOTES, *_CODE_INDEX, *inside(store.root, *private)}

        dirty, unknown = store.git.paths_of_each(
            ("diff-files", "--name-status", "--no-renames", "--ignore-submodules=none", "-z"),
            ("ls-files", "--others", "--directory", "-z"),
        )
        self.indexed = set(dirty[1::2])
        level = [path for path in self.indexed if self._worktree.status(path)]
        self.gone += self.indexed.difference(level)
        if len(unknown) > _FEW:
            unknown = self._without_ignored_files(unknown)
        level = list({*level, *(path.rstrip("/") for path in unknown)})
        while level:
            level = self._visit(level)
        self._skip_crowded_folders()

    @property
    def size(self) -> int:
        return sum(status.st_size for status in self.changed.values())

    def _without_ignored_files(self, paths: list[str]) -> list[str]:
        """For build output that lies among the sources, a second walk is cheaper than asking about each file."""
        kept = set(
            self._store.git.paths("ls-files", "--others", "--directory", "--exclude-standard", "-z")
        )
        kept.update(self._project.tracked, (path for path in paths if path.endswith("/")))
        self.ignored += (path for path in paths if path not in kept)
        return [path for path in paths if path in kept]

    def _visit(self, paths: list[str]) -> list[str]:
        """Returns what is one level further down."""
        ignored, below = ignored_among(self._store, paths), []
        for path in paths:
            is_ignored = path in ignored and not self._project.tracks(path)
            if is_ignored and path not in self.indexed:
                self.ignored.append(path)
            elif is_within(path, self._left_out) or not (status := self._worktree.status(path)):
                self._drop(path)
            elif stat.S_ISDIR(status.st_mode):
                self._drop(path)
                below += self._children(path, status)
            elif reason := self._worktree.why_unsaveable(path, status):
                self._drop(path)
                self.skipped[path] = reason
            else:
                (self.now_ignored if is_ignored else self.changed)[path] = status
        if self._in_hook and (
            len(self.changed) + len(below) > _BRIEF_FILES or self.size > _BRIEF_BYTES
        ):
            raise TooSlowForHook
        if len(self.changed) + len(below) > MAX_FILES:
            raise Declined(
                f"{self._store.root} has over {MAX_FILES:,} files. Name the bulk of them in a .gitignore."
            )
        return below

    def _drop(self, path: str) -> None:
        if path in self.indexed:
            self.gone.append(path)

    def _children(self, folder: str, status: os.stat_result) -> list[str]:
        self.new_folders[folder] = status
        if self._was_crowded.get(folder) == self._mark(folder):
            return self._skip_as_crowded(folder)
        try:
            names = [
                child.name
                for child in os.scandir(self._store.root / folder)
                if child.name.lower() != ".git"
            ]
        except OSError:
            self.skipped[folder] = "it cannot be read"
            return []
        if len(names) > self._store.options.max_folder_files and not self._project.tracks(folder):
            return self._skip_as_crowded(folder)
        return [f"{folder}/{name}" for name in names]

    def _skip_crowded_folders(self) -> None:
        """Innermost first, so that `web/node_modules` goes and the rest of `web` stays."""
        options = self._store.options
        counts: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for path, status in self.changed.items():
            counts[path.rpartition("/")[0]] += 1
            sizes[path.rpartition("/")[0]] += status.st_size
        for folder in reversed(self.new_folders):
            is_full = (
                counts[folder] > options.max_folder_files
                or sizes[folder] > options.max_store_bytes // 2
            )
            if is_full and not self._project.tracks(folder):
                self._skip_as_crowded(folder)
            else:
                counts[next(parents(folder), "")] += counts[folder]
                sizes[next(parents(folder), "")] += sizes[folder]
        if self.crowded:
            self.changed = {
                path: s for path, s in self.changed.items() if not is_within(path, self.crowded)
            }
            self.new_folders = {
                path: s for path, s in self.new_folders.items() if not is_within(path, self.crowded)
            }

    def _skip_as_crowded(self, folder: str) -> list[str]:
        self.crowded[folder] = self._mark(folder)
        self.skipped[folder] = "the folder holds too much, and git tracks none of it"
        return []

    def _mark(self, folder: str) -> str:
        options = self._store.options
        return f"{self.new_folders[folder].st_mtime_ns} {options.max_folder_files} {options.max_store_bytes}"


def ignored_among(store: Store, paths: Sequence[str]) -> set[str]:
    listing = os.fsencode(
        "".join(f"./{path}\0" for path in paths)
    )  # Without the dot, `:name` is pathspec magic.
    found = store.git.paths(
        "check-ignore", "--no-index", "-z", "--stdin", stdin=listing, accept=(0, 1)
    )
    return {path[2:] for path in found}
