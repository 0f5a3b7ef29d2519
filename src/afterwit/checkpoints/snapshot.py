"""The project folder at one moment, and what changed between two."""

from __future__ import annotations

import stat
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afterwit.checkpoints.objects import Objects
from afterwit.checkpoints.version import Change, Version, is_within

_FOLDER = Version(stat.S_IFDIR)


class Snapshot(NamedTuple):
    """A git tree, and what a tree cannot say. Of what is `ignored` or `skipped`, it knows only that it was there."""

    tree: str
    umask: int
    modes: Mapping[str, int] = {}  # Those that the umask does not give.
    folders: Sequence[str] = ()  # At least those that have no file in the tree.
    ignored: Sequence[str] = ()
    skipped: Mapping[str, str] = {}  # With the reason.
    has_git: bool = False
    branch: str = ""
    head: str = ""  # This and the next only in the mode `branch`.
    stash: str = ""

    @property
    def unknown(self) -> set[str]:
        return {*self.ignored, *self.skipped}

    def usual_mode(self, mode: int) -> int:
        is_searched_or_run = stat.S_ISDIR(mode) or mode & stat.S_IXUSR
        return stat.S_IFMT(mode) | (0o777 if is_searched_or_run else 0o666) & ~self.umask

    def exact(self, path: str, version: Version | None) -> Version | None:
        """From git's idea of a mode to the real one."""
        if not version or version.is_link:
            return version
        mode = self.modes.get(path, 0)
        return version._replace(
            mode=mode
            if stat.S_IFMT(mode) == stat.S_IFMT(version.mode)
            else self.usual_mode(version.mode)
        )


def changes_between(objects: Objects, before: Snapshot, after: Snapshot) -> list[Change]:
    """Only where both know what was there."""
    old: dict[str, Version | None] = dict.fromkeys(before.folders, _FOLDER)
    new: dict[str, Version | None] = dict.fromkeys(after.folders, _FOLDER)
    for path, was, now in (
        objects.differences(before.tree, after.tree) if before.tree != after.tree else ()
    ):
        old[path], new[path] = was or old.get(path), now or new.get(path)
    if (
        chmodded := {path for path, _ in before.modes.items() ^ after.modes.items()}
        - old.keys()
        - new.keys()
    ):
        unchanged = {
            path: version for path, version in objects.files(after.tree).items() if path in chmodded
        }
        old, new = {**old, **unchanged}, {**new, **unchanged}
    unknown = before.unknown | after.unknown
    paths = sorted(path for path in {*old, *new} if not is_within(path, unknown))
    changes = (
        Change(path, before.exact(path, old.get(path)), after.exact(path, new.get(path)))
        for path in paths
    )
    return [change for change in changes if change.before != change.after]
