"""Files that a turn seems to have made, and may only have moved from where undo cannot put them back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, of_files
from afterwit.checkpoints.worktree import Worktree

_CLOCK_TICK = 0.01


class Arrivals(NamedTuple):
    """`were_uncovered` look like what was ignored or skipped before. `strangers` may as well be from an archive."""

    were_uncovered: list[str]
    strangers: list[str]


def arrivals(store: Store, before: Snapshot, changes: Sequence[Change], started: float) -> Arrivals:
    """A move keeps a file's time, and often its name. Contents that the folder had before are never in danger."""
    worktree = Worktree(store)
    added = {path: after.blob for path, was, after in of_files(changes) if after and not was}
    vanished = (
        {path.rpartition("/")[2] for path in before.unknown if not worktree.status(path)}
        if added
        else set()
    )
    statuses = {
        path: status for path in added if (status := worktree.status(path)) and status.st_size
    }
    old = {path for path, status in statuses.items() if status.st_mtime < started - _CLOCK_TICK}
    namesakes = {path for path in statuses if not vanished.isdisjoint(_names(path))}
    known = (
        {version.blob for version in store.objects.files(before.tree).values()}
        if old or namesakes
        else set()
    )
    unknown = sorted(path for path in old | namesakes if added[path] not in known)
    return Arrivals(unknown, []) if vanished else Arrivals([], unknown)


def _names(path: str) -> list[str]:
    """Each part of the path, also without its last suffix: `.env.local` may have been `.env`."""
    return [name for part in path.split("/") for name in (part, part.rpartition(".")[0])]
