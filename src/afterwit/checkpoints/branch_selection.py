"""Choosing what a turn's commit may hold: the agent's work, but not the user's, and no secret."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from afterwit.checkpoints.objects import Merged, Objects
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, parents
from afterwit.screen import secrets
from afterwit.screen.masking import secret_kinds

_MAX_SCREENED_BYTES = 2_000_000
_SUBMODULE_MODE = 0o160000
_MIXED_WITH_USERS_WORK = "it cannot be told from your uncommitted work"


class Selection(NamedTuple):
    """What a turn's commit changes, and what it leaves out."""

    files: dict[str, Version | None]  # None deletes a file. Empty if there is nothing to commit.
    left_out: dict[str, str]  # Each path with the reason.


def select_changes(
    store: Store, repository: Objects, changes: Sequence[Change], *, head: str, start_head: str
) -> Selection:
    """Decide which of a turn's changes go on top of `head` in the project's `repository`.

    `start_head` is where HEAD was when the turn began.
    """
    return _Selector(store, repository, changes, head, start_head).select()


class _Selector:
    def __init__(
        self,
        store: Store,
        repository: Objects,
        changes: Sequence[Change],
        head: str,
        start_head: str,
    ) -> None:
        self._store = store
        self._repository = repository
        self._changes = changes
        self._committed = repository.files(head)
        self._staged = repository.staged_files()
        self._committed_at_start = self._committed
        if start_head != head:
            self._committed_at_start = repository.files(start_head)
        self._moved_user_lines = self._find_moved_user_lines()
        # Any tag but H is a file such as one marked skip-worktree or assume-unchanged.
        tagged = repository.git.paths("ls-files", "-v", "-z")
        self._overlooked = {row[2:] for row in tagged if not row.startswith("H")}

    def select(self) -> Selection:
        files: dict[str, Version | None] = {}
        left_out: dict[str, str] = {}
        for change in self._changes:
            reason = self._why_left_out(change)
            if reason:
                left_out[change.path] = reason
                continue
            tip = self._committed.get(change.path)
            after = self._as_git_would_add(change.path, change.after, tip)
            if after == tip:
                continue
            merged = self._without_users_work(change, after)
            if merged.is_clean:
                files[change.path] = merged.version
            else:
                left_out[change.path] = _MIXED_WITH_USERS_WORK

        for path in self._file_and_folder_conflicts(files):
            del files[path]
            left_out[path] = _MIXED_WITH_USERS_WORK
        if all(version == self._committed.get(path) for path, version in files.items()):
            return Selection({}, left_out)
        return Selection(files, left_out)

    def _why_left_out(self, change: Change) -> str:
        """Return why a file cannot be committed at all, or "".

        This is asked before the file's bytes get into the project's repository.
        """
        if change.path in self._overlooked:
            return "git is told to overlook it"
        if any((self._store.root / parent / ".git").exists() for parent in parents(change.path)):
            return "it is in a nested repository"
        contents = _read(self._store.objects, change.after)
        if len(contents) > _MAX_SCREENED_BYTES:
            return "it is too large to check for secrets"
        if self._has_new_secret(change.path, contents.decode(errors="replace")):
            return "it has a secret in it"
        if change.before and change.path not in self._committed_at_start:
            return _MIXED_WITH_USERS_WORK
        return ""

    def _has_new_secret(self, path: str, text: str) -> bool:
        """Return whether the text has a secret that the committed file lacks."""
        kinds = secret_kinds(text)
        if not kinds:
            return False
        committed = _read(self._repository, self._committed.get(path)).decode(errors="replace")
        values = (text[secret.start : secret.end] for secret in secrets.find(text))
        if any(value not in committed for value in values):
            return True
        added_kinds = Counter(kinds) - Counter(secret_kinds(committed))
        return bool(added_kinds)

    def _without_users_work(self, change: Change, after: Version | None) -> Merged:
        """Make the turn's change, and no other, to the committed file.

        The result is not clean if the change cannot be told from the user's uncommitted work.
        """
        repository = self._repository
        tip = self._committed.get(change.path)
        committed_at_start = self._committed_at_start.get(change.path)
        before = self._as_git_would_add(change.path, change.before, committed_at_start)
        had_user_edits = before != committed_at_start

        # If the agent has committed part of its own work, the rest goes on top.
        base = before if had_user_edits else tip
        version, is_clean = repository.merge(base, tip, after)
        fits_index = repository.merge(tip, self._staged.get(change.path), version).is_clean
        if not (is_clean and fits_index):
            return Merged(version, is_clean=False)
        if not (self._moved_user_lines or had_user_edits):
            return Merged(version)

        gained = _meaningful_lines(repository, version) - _meaningful_lines(repository, tip)
        user_lines = self._moved_user_lines | _meaningful_lines(repository, before)
        return Merged(version, is_clean=gained.isdisjoint(user_lines))

    def _find_moved_user_lines(self) -> set[bytes]:
        """Return the uncommitted lines that the turn took from where they were.

        They must not get into the commit at another place.
        """
        moved: set[bytes] = set()
        for path, before, after in self._changes:
            committed = self._committed_at_start.get(path)
            if not before or (committed and committed.blob == before.blob):
                continue
            lines_before = _meaningful_lines(self._store.objects, before)
            uncommitted = lines_before - _meaningful_lines(self._repository, committed)
            moved |= uncommitted - _meaningful_lines(self._store.objects, after)
        return moved

    def _file_and_folder_conflicts(self, files: Mapping[str, Version | None]) -> list[str]:
        """Return the files that git would make room for by dropping another.

        `a` and `a/b` cannot both be in a tree or an index.
        """
        deleted = {path for path, version in files.items() if version is None}
        newly_staged = self._staged.keys() - self._committed.keys()
        staying = (self._committed.keys() - deleted) | newly_staged
        folders = {parent for path in staying for parent in parents(path)}
        added = [path for path in files if path not in deleted]
        return [path for path in added if path in folders or not staying.isdisjoint(parents(path))]

    def _as_git_would_add(
        self, path: str, version: Version | None, committed: Version | None
    ) -> Version | None:
        """Copy a version into the repository through its filters and line-ending rules."""
        if not version:
            return None
        mode = int(version.git_mode, 8)
        if committed and not (version.is_link or committed.is_link) and not self._trusts_modes:
            mode = committed.mode
        if committed and committed.blob == version.blob:
            return Version(mode, version.blob)
        filters = "--no-filters" if version.is_link else f"--path={path}"
        contents = _read(self._store.objects, version)
        blob = self._repository.git.text("hash-object", "-w", "--stdin", filters, stdin=contents)
        return Version(mode, blob)

    @cached_property
    def _trusts_modes(self) -> bool:
        return (
            self._repository.git.text_or_empty("config", "--type=bool", "core.fileMode") != "false"
        )


def _read(objects: Objects, version: Version | None) -> bytes:
    if not version or version.mode == _SUBMODULE_MODE:
        return b""
    return objects.read(version.blob)


def _meaningful_lines(objects: Objects, version: Version | None) -> set[bytes]:
    """Return a file's lines that have a word in them. A lone brace is nobody's work."""
    lines = _read(objects, version).splitlines()
    return {line.strip() for line in lines if re.search(rb"[\w\x80-\xff]", line)}
