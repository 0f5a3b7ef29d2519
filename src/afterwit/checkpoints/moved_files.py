"""Files that a turn seems to have made, but may have moved from where undo cannot put them back."""

from collections.abc import Sequence
from typing import NamedTuple

from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, file_changes, name_of
from afterwit.checkpoints.worktree import Worktree

_CLOCK_TICK = 0.01  # File times come from a coarser clock than ours.


class MovedFiles(NamedTuple):
    """New files that may be the only copy of an old one."""

    from_uncovered: Sequence[str] = ()  # They look like what was ignored or skipped before.
    from_elsewhere: Sequence[str] = ()  # These may as well be from an archive.


def find_moved_files(
    store: Store, before: Snapshot, changes: Sequence[Change], started: float
) -> MovedFiles:
    """Find the added files that look moved: a move keeps a file's time, and often its name."""
    added_blobs = {
        change.path: change.after.blob
        for change in file_changes(changes)
        if change.after and not change.before
    }
    if not added_blobs:
        return MovedFiles()

    worktree = Worktree(store)
    vanished_names = {name_of(path) for path in before.unsaved if not worktree.status(path)}
    candidates = []
    for path, status in worktree.statuses(added_blobs).items():
        if not status.st_size:
            continue
        is_older_than_turn = status.st_mtime < started - _CLOCK_TICK
        if is_older_than_turn or not vanished_names.isdisjoint(possible_old_names(path)):
            candidates.append(path)
    if not candidates:
        return MovedFiles()

    # Contents that the snapshot holds are never in danger.
    saved = {**store.objects.files(before.tree), **before.private}
    saved_blobs = {version.blob for version in saved.values()}
    moved = sorted(path for path in candidates if added_blobs[path] not in saved_blobs)
    if vanished_names:
        return MovedFiles(from_uncovered=moved)
    return MovedFiles(from_elsewhere=moved)


def possible_old_names(path: str) -> list[str]:
    """Return each part of the path, also without its last suffix: `.env.local` was maybe `.env`."""
    parts = path.split("/")
    return parts + [part.rpartition(".")[0] for part in parts]
