"""Working out what it takes to reverse some changes in the folder as it is now."""

from __future__ import annotations

import stat
from collections.abc import Sequence

from afterwit.checkpoints.scan import ignored_among
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, as_file, parents
from afterwit.checkpoints.worktree import Worktree
from afterwit.system.errors import Busy


class Plan:
    """`steps` go from what is there to what should be, and where there are `clashes` they are the forced way.

    Whatever a step would overwrite is in the store by the time that the plan is made.
    """

    def __init__(self, store: Store, changes: Sequence[Change]) -> None:
        self.clashes: set[str] = set()
        self.left_alone: dict[str, str] = {}
        self._store, self._worktree = store, Worktree(store)
        self._present = {change.path: self._worktree.version(change.path) for change in changes}
        self._save(
            {c.path for c in changes if as_file(self._present[c.path]) not in (c.before, c.after)}
        )
        self._wanted = {change.path: self._reversed(change) for change in changes}
        self._in_the_way: set[str] = set()
        for path in sorted(self._wanted):
            if self._wanted[path] and self._wanted[path] != self._present[path]:
                self._make_room(path)
        self._save(self._in_the_way)
        steps = (
            Change(path, self._present[path], wanted)
            for path, wanted in sorted(self._wanted.items())
        )
        self.steps = [step for step in steps if step.before != step.after]

    def _reversed(self, change: Change) -> Version | None:
        path, before, after = change
        present = self._present[path]
        if reason := self._why_unsaveable(path):
            self.left_alone[path] = reason
            return present
        merged = self._store.objects.merge(as_file(after), as_file(present), as_file(before))
        if not merged.is_clean:
            self.clashes.add(path)
        if merged.version:
            return merged.version
        if before and before.is_folder:
            return present if present and present.is_folder else before
        return (
            present if present and present.is_folder and not (after and after.is_folder) else None
        )

    def _make_room(self, path: str) -> None:
        """A file may stand where a folder must, or a folder that holds something where a file must."""
        present, wanted = self._present[path], self._wanted[path]
        inside = (
            list(self._worktree.below(path))
            if present and present.is_folder and as_file(wanted)
            else []
        )
        above = list(parents(path))
        for other in (*inside, *above):
            if other not in self._present:
                self._present[other] = self._wanted[other] = self._worktree.version(other)
        obstacles = [other for other in (*inside, *above) if as_file(self._wanted[other])]
        if obstacles:
            self.clashes.add(path)
            is_precious = ignored_among(self._store, obstacles) or any(
                "/.git/" in f"{p}/" for p in inside
            )
            if is_precious or any(map(self._why_unsaveable, obstacles)):
                self.left_alone[path] = "what stands in its way cannot be saved"
                self._wanted[path] = present
                return
            self._in_the_way.update(obstacles)
        self._wanted |= dict.fromkeys(inside)
        for parent in above:
            if not (kept := self._wanted[parent]) or not kept.is_folder:
                was = self._present[parent]
                self._wanted[parent] = was if was and was.is_folder else self._new_folder

    @property
    def _new_folder(self) -> Version:
        return Version(stat.S_IFDIR | stat.S_IMODE(self._store.root.stat().st_mode))

    def _why_unsaveable(self, path: str) -> str:
        status = self._worktree.status(path)
        return self._worktree.why_unsaveable(path, status) if status else ""

    def _save(self, paths: set[str]) -> None:
        expected = {
            path: version.blob
            for path in paths
            if (version := self._present[path]) and version.blob
        }
        if expected and self._store.objects.save(map(self._worktree.read, expected)) != [
            *expected.values()
        ]:
            raise Busy(
                "Another program is changing the files. Nothing was changed; try again when it is done."
            )
