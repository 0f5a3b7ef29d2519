"""Finding what differs between the project folder and the store's index.

Git is asked for everything that the index lacks, with each new folder as one line, and those
folders are walked here. Left to itself git would stop at a nested repository, overlook an empty
folder, and not say what it had ignored.
"""

from __future__ import annotations

import os
import stat
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from afterwit.checkpoints.project import Project
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import folded, is_within, parent_of
from afterwit.checkpoints.worktree import Worktree
from afterwit.config.workspace import MAX_FILES, NOTES_NAME, inside
from afterwit.system import agent_folder
from afterwit.system.agent_folder import CODE_INDEX
from afterwit.system.errors import Declined

_MAX_PATHS_CHECKED_SINGLY = 1000
_MAX_HOOK_FILES = 2000
_MAX_HOOK_BYTES = 32_000_000
# Notes are never undone: a lesson outlives the turn that taught it.
_NOTES_FILES = (NOTES_NAME, f".agent/{NOTES_NAME}", ".agent/.gitignore")
_CODE_INDEX_FILES = [f".agent/{CODE_INDEX}{suffix}" for suffix in ("", "-journal", "-wal", "-shm")]


class TooSlowForHook(Exception):
    """Raised when there is more to do than a hook has time for. Nothing has been changed."""


class Scan:
    """The differences between the project folder and the store's index, found on construction.

    `previously_crowded` is the `crowded` of the scan before.
    """

    def __init__(
        self,
        store: Store,
        project: Project,
        previously_crowded: Mapping[str, str],
        *,
        in_hook: bool,
    ) -> None:
        self.indexed: set[str] = set()  # The paths in the index that differ from it.
        self.changed: dict[str, os.stat_result] = {}  # The files to save, new ones included.
        # Changed, in the index, and ignored since they got there.
        self.newly_ignored: dict[str, os.stat_result] = {}
        self.gone: list[str] = []  # To be removed from the index.
        self.new_folders: dict[str, os.stat_result] = {}  # Each comes before those inside it.
        self.ignored: list[str] = []
        self.ignored_folders: set[str] = set()  # Those that were entered, for a tracked file.
        self.skipped: dict[str, str] = {}  # Each path with the reason.
        # The folders that hold too much, each with a key that changes when it is worth a new look.
        self.crowded: dict[str, str] = {}

        self._store = store
        self._project = project
        self._previously_crowded = previously_crowded
        self._in_hook = in_hook
        self._worktree = Worktree(store)
        self.never_saved = never_saved(store)

        paths = self._ask_git()
        while paths:
            paths = self._visit(paths)
        self._skip_crowded_folders()
        self._find_respelled_files()

    @property
    def size(self) -> int:
        """The size of the files to save, in bytes."""
        return sum(status.st_size for status in self.changed.values())

    def ignore(self, paths: Collection[str]) -> None:
        """Count these files as ignored, so that they are not saved and leave the index."""
        for path in paths:
            self.changed.pop(path, None)
        self.gone += paths
        self.ignored += paths

    def _ask_git(self) -> list[str]:
        """Note the deleted files, and return the changed and new paths for the walk to visit."""
        statuses_and_paths, unindexed = self._store.git.paths_of_each(
            ("diff-files", "--name-status", "--no-renames", "--ignore-submodules=none", "-z"),
            ("ls-files", "--others", "--directory", "-z"),
        )
        self.indexed.update(statuses_and_paths[1::2])
        paths = {path for path in self.indexed if self._worktree.status(path)}
        self.gone += self.indexed - paths
        if len(unindexed) > _MAX_PATHS_CHECKED_SINGLY:
            unindexed = self._without_ignored_files(unindexed)
        paths.update(path.rstrip("/") for path in unindexed if not self._is_only_ours(path))
        return list(paths)

    def _is_only_ours(self, new_path: str) -> bool:
        """Return whether this is an `.agent/` that holds only afterwit's files.

        Nearly every project has one, and walking it would cost each hook three git commands.
        """
        if new_path != f"{agent_folder.NAME}/":
            return False
        with suppress(OSError), os.scandir(self._store.root / new_path) as children:
            paths = {new_path + child.name for child in children}
            return bool(paths) and paths <= self.never_saved
        return False

    def _find_respelled_files(self) -> None:
        """Note as gone the files that were renamed only in case or Unicode form.

        Where the disk ignores those, git still finds them under their old names.
        """
        new_files = [path for path in self.changed if path not in self.indexed]
        if not self._store.index.exists():
            return
        if not any(map(self._worktree.answers_to_other_spellings, new_files)):
            return
        spellings = set(map(folded, new_files))
        for path in self._store.git.paths("ls-files", "-z"):
            if folded(path) in spellings and not self._worktree.status(path):
                self.gone.append(path)

    def _without_ignored_files(self, paths: list[str]) -> list[str]:
        """Note which of these are ignored files, and return the rest.

        For build output that lies among the sources, a second walk by git is cheaper than asking
        about each file.
        """
        git = self._store.git_for_rules
        kept = set(git.paths("ls-files", "--others", "--directory", "--exclude-standard", "-z"))
        kept.update(self._project.tracked)
        kept.update(path for path in paths if path.endswith("/"))
        # That walk may ignore case, and so pass over a file whose name has changed only in that.
        if self._worktree.answers_to_other_spellings(paths[0]):
            doubtful = set(paths) - kept
            kept |= doubtful - ignored_among(self._store, list(doubtful))
        self.ignored.extend(path for path in paths if path not in kept)
        self.ignored_folders |= ignored_among(self._store, _folders_of(self.ignored))
        return [path for path in paths if path in kept]

    def _visit(self, paths: list[str]) -> list[str]:
        """Classify these paths, and return those that are one level further down."""
        folders = _folders_of(paths)
        matched_by_rules = ignored_among(self._store, [*paths, *folders])
        self.ignored_folders |= matched_by_rules.intersection(folders)
        children = []
        for path in paths:
            is_ignored = path in matched_by_rules and not self._project.tracks(path)
            if is_ignored and path not in self.indexed:
                self.ignored.append(path)
                continue
            if is_within(path, self.never_saved):
                self._remove_from_index(path)
                continue
            status = self._worktree.status(path)
            if not status:
                self._remove_from_index(path)
            elif stat.S_ISDIR(status.st_mode):
                self._remove_from_index(path)
                children += self._enter_folder(path, status)
            else:
                self._add_file(path, status, is_ignored=is_ignored)
        self._check_limits(len(self.changed) + len(children))
        return children

    def _add_file(self, path: str, status: os.stat_result, *, is_ignored: bool) -> None:
        reason = self._worktree.why_unsaveable(path, status)
        if reason:
            self._remove_from_index(path)
            self.skipped[path] = reason
        elif is_ignored:
            self.newly_ignored[path] = status
        else:
            self.changed[path] = status

    def _check_limits(self, file_count: int) -> None:
        if self._in_hook and (file_count > _MAX_HOOK_FILES or self.size > _MAX_HOOK_BYTES):
            raise TooSlowForHook
        if file_count > MAX_FILES:
            raise Declined(
                f"{self._store.root} has over {MAX_FILES:,} files. "
                "Name the bulk of them in a .gitignore."
            )

    def _remove_from_index(self, path: str) -> None:
        if path in self.indexed:
            self.gone.append(path)

    def _enter_folder(self, folder: str, status: os.stat_result) -> list[str]:
        """Note a new folder, and return the paths in it, or none if it is skipped."""
        self.new_folders[folder] = status
        if self._previously_crowded.get(folder) == self._crowded_key(folder):
            self._skip_as_crowded(folder)
            return []
        try:
            children = os.scandir(self._store.root / folder)
            names = [child.name for child in children if child.name.lower() != ".git"]
        except OSError:
            self.skipped[folder] = "it cannot be read"
            return []
        if len(names) > self._store.options.max_folder_files and not self._project.tracks(folder):
            self._skip_as_crowded(folder)
            return []
        return [f"{folder}/{name}" for name in names]

    def _skip_crowded_folders(self) -> None:
        """Skip the new folders that hold too much, counting what is in their subfolders.

        The innermost go first, so that `web/node_modules` is skipped and the rest of `web` stays.
        """
        options = self._store.options
        counts: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for path, status in self.changed.items():
            folder = parent_of(path)
            counts[folder] += 1
            sizes[folder] += status.st_size
        for folder in reversed(self.new_folders):
            has_too_many = counts[folder] > options.max_folder_files
            is_too_large = sizes[folder] > options.max_store_bytes // 2
            if (has_too_many or is_too_large) and not self._project.tracks(folder):
                self._skip_as_crowded(folder)
            else:
                counts[parent_of(folder)] += counts[folder]
                sizes[parent_of(folder)] += sizes[folder]
        if self.crowded:
            self.changed = self._outside_crowded_folders(self.changed)
            self.new_folders = self._outside_crowded_folders(self.new_folders)

    def _outside_crowded_folders(
        self, statuses: Mapping[str, os.stat_result]
    ) -> dict[str, os.stat_result]:
        return {
            path: status for path, status in statuses.items() if not is_within(path, self.crowded)
        }

    def _skip_as_crowded(self, folder: str) -> None:
        self.crowded[folder] = self._crowded_key(folder)
        self.skipped[folder] = "the folder holds too much, and git tracks none of it"

    def _crowded_key(self, folder: str) -> str:
        options = self._store.options
        modified = self.new_folders[folder].st_mtime_ns
        return f"{modified} {options.max_folder_files} {options.max_store_bytes}"


def never_saved(store: Store) -> set[str]:
    """Return the project's notes and afterwit's own files, which no checkpoint holds."""
    private = inside(store.root, store.settings.home, store.settings.drive, Path.home())
    return {*_NOTES_FILES, *_CODE_INDEX_FILES, *private}


def _folders_of(paths: Sequence[str]) -> list[str]:
    return list({parent_of(path) for path in paths} - {""})


def ignored_among(store: Store, paths: Sequence[str]) -> set[str]:
    """Return those of the paths that an ignore rule matches."""
    # Without the dot, `:name` is pathspec magic.
    listing = os.fsencode("".join(f"./{path}\0" for path in paths))
    matched = store.git_for_rules.paths(
        "check-ignore", "--no-index", "-z", "--stdin", stdin=listing, accept=(0, 1)
    )
    return {path.removeprefix("./") for path in matched}
