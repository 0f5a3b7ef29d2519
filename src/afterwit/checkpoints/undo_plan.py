"""Working out what it takes to reverse some changes in the folder as it is now."""

from __future__ import annotations

import stat
from collections.abc import Collection, Iterable, Mapping, Sequence

from afterwit.checkpoints.scan import ignored_among
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, as_file, is_folder, parents
from afterwit.checkpoints.worktree import Worktree
from afterwit.system.errors import Busy

_OPEN_DATABASE = "it is a database that is open, and putting it back would corrupt it"


class Plan:
    """The `steps` that lead from what is in the folder to what reversing `changes` should leave.

    Where there are `clashes`, the steps are those of `--force`. Whatever a step would overwrite is
    in the store by the time that the plan is made.

    `planned` is what the plans before this one will have left. A clash in one of the `yielding`
    files is none: that file stays as it is. The `open_databases` stay in any case.
    """

    def __init__(
        self,
        store: Store,
        changes: Sequence[Change],
        planned: Mapping[str, Version | None],
        yielding: Collection[str] = (),
        open_databases: Collection[str] = (),
    ) -> None:
        self.spared: set[str] = set()  # The yielding files that stay.
        self._planned = planned
        self._yielding = yielding
        self._open_databases = open_databases
        self.clashes: set[str] = set()
        self.left_alone: dict[str, str] = {}  # Each path with the reason.
        self._store = store
        self._worktree = Worktree(store)

        self._present = {change.path: self._version(change.path) for change in changes}
        self._save_present(change.path for change in changes if self._was_edited_since(change))
        self._wanted = {change.path: self._version_without(change) for change in changes}

        self._leave_other_spellings()
        self._in_the_way: set[str] = set()
        for path in sorted(self._wanted):
            if self._wanted[path] and self._wanted[path] != self._present[path]:
                self._make_room(path)
        self._save_present(self._in_the_way)

        self.steps = [
            Change(path, self._present[path], wanted)
            for path, wanted in sorted(self._wanted.items())
            if wanted != self._present[path]
        ]

    def _version(self, path: str) -> Version | None:
        if path in self._planned:
            return self._planned[path]
        return self._worktree.version(path)

    def _paths_in(self, folder: str) -> list[str]:
        paths = {path for path in self._planned if path.startswith(f"{folder}/")}
        if is_folder(self._worktree.version(folder)):
            paths.update(self._worktree.walk(folder))
        return sorted(path for path in paths if self._version(path))

    def _leave_other_spellings(self) -> None:
        """Give up each path that the disk takes for another one, which is to stay."""
        for path, wanted in self._wanted.items():
            if not wanted or self._present[path]:
                continue
            for place in (path, *parents(path)):
                other = self._worktree.other_spelling(place)
                if other and self._wanted.get(other, self._version(other)):
                    self.clashes.add(path)
                    self.left_alone[path] = f"this disk takes it for {other}"
                    self._wanted[path] = None
                    break

    def _was_edited_since(self, change: Change) -> bool:
        return as_file(self._present[change.path]) not in (change.before, change.after)

    def _version_without(self, change: Change) -> Version | None:
        """Return what should be at a path once this change is reversed, and note any clash."""
        path, before, after = change
        present = self._present[path]
        reason = _OPEN_DATABASE if path in self._open_databases else self._why_unsaveable(path)
        if reason:
            self.left_alone[path] = reason
            return present
        merged = self._store.objects.merge(as_file(after), as_file(present), as_file(before))
        if not merged.is_clean and path in self._yielding:
            self.spared.add(path)
            return present
        if not merged.is_clean:
            self.clashes.add(path)
        if merged.version:
            return merged.version

        # No file belongs here, but a folder may. One that is there stays unless the change made it.
        if is_folder(present) and (is_folder(before) or not is_folder(after)):
            return present
        if is_folder(before):
            return before
        return None

    def _make_room(self, path: str) -> None:
        """Plan to clear away what stands in the way of the version that is wanted at `path`.

        A file may stand where a folder must, or a folder that holds something where a file must.
        """
        inside: list[str] = []
        if is_folder(self._present[path]) and as_file(self._wanted[path]):
            inside = self._paths_in(path)
        above = list(parents(path))
        for other in inside + above:
            if other not in self._present:
                self._present[other] = self._wanted[other] = self._version(other)

        obstacles = [other for other in inside + above if as_file(self._wanted[other])]
        if obstacles:
            self.clashes.add(path)
            holds_repository = any("/.git/" in f"{other}/" for other in inside)
            if not self._can_save_all(obstacles) or holds_repository:
                self.left_alone[path] = "what stands in its way cannot be saved"
                self._wanted[path] = self._present[path]
                return
            self._in_the_way.update(obstacles)

        for other in inside:
            self._wanted[other] = None
        for parent in above:
            self._want_folder(parent)

    def _want_folder(self, path: str) -> None:
        """Plan for a folder at `path`. A new one gets the permissions of the project's root."""
        if is_folder(self._wanted[path]):
            return
        if is_folder(self._present[path]):
            self._wanted[path] = self._present[path]
        else:
            permissions = stat.S_IMODE(self._store.root.stat().st_mode)
            self._wanted[path] = Version(stat.S_IFDIR | permissions)

    def _can_save_all(self, paths: Sequence[str]) -> bool:
        if ignored_among(self._store, [path for path in paths if path not in self._planned]):
            return False
        return not any(self._why_unsaveable(path) for path in paths)

    def _why_unsaveable(self, path: str) -> str:
        status = self._worktree.status(path)
        if not status or path in self._planned:
            return ""
        return self._worktree.why_unsaveable(path, status)

    def _save_present(self, paths: Iterable[str]) -> None:
        """Copy these files into the store, and check that they are still what the plan saw."""
        expected_blobs = {}
        for path in paths:
            version = self._present[path]
            if version and version.blob and path not in self._planned:
                expected_blobs[path] = version.blob
        if not expected_blobs:
            return
        saved_blobs = self._store.objects.save(self._worktree.read(path) for path in expected_blobs)
        if saved_blobs != list(expected_blobs.values()):
            raise Busy(
                "Another program is changing the files. "
                "Nothing was changed; try again when it is done."
            )
