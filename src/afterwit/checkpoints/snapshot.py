"""The project folder at one moment, and what changed between two."""

import stat
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from afterwit.checkpoints.objects import Objects
from afterwit.checkpoints.version import Change, Version, is_within

_FOLDER = Version(stat.S_IFDIR)


class Snapshot(NamedTuple):
    """A git tree, and what a tree cannot say. It is stored as a list, so the order is fixed."""

    tree: str
    umask: int
    modes: Mapping[str, int] = {}  # Those that the umask does not give.
    folders: Sequence[str] = ()  # At least those that have no file in the tree.
    ignored: Sequence[str] = ()
    skipped: Mapping[str, str] = {}  # Each path with the reason.
    has_git: bool = False
    branch: str = ""
    head: str = ""  # Only in the mode `branch`.
    stash: str = ""  # Only in the mode `branch`.
    private: Mapping[str, Version] = {}  # The ignored files that are saved, outside the tree.
    watched: Mapping[str, str] = {}  # Paths that are not saved, each with a stamp of its state.
    tip: str | None = None  # The project's commit, or "". Format 1 did not note it.

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> "Snapshot":
        snapshot = cls(*stored)
        private = {path: Version(*version) for path, version in snapshot.private.items()}
        return snapshot._replace(private=private)

    @property
    def uncovered(self) -> set[str]:
        """The ignored and skipped paths, which are not in the tree."""
        return {*self.ignored, *self.skipped}

    @property
    def unsaved(self) -> set[str]:
        """The paths of which the snapshot knows only that they were there."""
        return self.uncovered - self.private.keys()

    def with_real_mode(self, path: str, version: Version | None) -> Version | None:
        """Return a version from git with the mode that it had on the disk."""
        if not version or version.is_link:
            return version
        mode = self.modes.get(path, 0)
        if stat.S_IFMT(mode) != stat.S_IFMT(version.mode):
            mode = usual_mode(version.mode, self.umask)
        return version._replace(mode=mode)


def usual_mode(mode: int, umask: int) -> int:
    """Return the mode that the umask gives to a new folder, program or plain file like this one."""
    is_folder_or_program = stat.S_ISDIR(mode) or mode & stat.S_IXUSR
    permissions = 0o777 if is_folder_or_program else 0o666
    return stat.S_IFMT(mode) | (permissions & ~umask)


def changes_between(objects: Objects, before: Snapshot, after: Snapshot) -> list[Change]:
    """Return what changed, at the paths where both snapshots know what was there."""
    old: dict[str, Version | None] = dict.fromkeys(before.folders, _FOLDER)
    new: dict[str, Version | None] = dict.fromkeys(after.folders, _FOLDER)
    if before.tree != after.tree:
        for path, old_version, new_version in objects.differences(before.tree, after.tree):
            old[path] = old_version or old.get(path)
            new[path] = new_version or new.get(path)

    # A `chmod` need not show in the trees.
    mode_changed = {path for path, _ in before.modes.items() ^ after.modes.items()}
    only_mode_changed = mode_changed - old.keys() - new.keys()
    if only_mode_changed:
        for path, version in objects.files(after.tree).items():
            if path in only_mode_changed:
                old[path] = new[path] = version

    unsaved = before.unsaved | after.unsaved
    changes = []
    for path in sorted({*old, *new, *before.private, *after.private}):
        if is_within(path, unsaved):
            continue
        old_version = before.private.get(path) or before.with_real_mode(path, old.get(path))
        new_version = after.private.get(path) or after.with_real_mode(path, new.get(path))
        if old_version != new_version:
            changes.append(Change(path, old_version, new_version))
    return changes
