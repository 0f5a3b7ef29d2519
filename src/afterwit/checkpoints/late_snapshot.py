"""Making up for a snapshot that was finished only after the agent had been let go.

A file that has changed since is never taken for what it was. Where the project's git can vouch for its earlier bytes,
those stand in; otherwise it is skipped.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints.project import Project
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, is_within, parents
from afterwit.checkpoints.worktree import Worktree
from afterwit.system import files
from afterwit.system.errors import GitFailed

_TOO_SOON = "it changed before the snapshot was finished"
_CLOCK_TICK = 0.02  # File times come from a coarser clock than ours.
_EXACT_NAMES = ("-c", "core.ignoreCase=false", "-c", "core.precomposeUnicode=false")
_INDEX_ROW = re.compile(r"(\S) (\d+) (\w+) \d\t([^\0]*)\0(?:.*\n){4}  size: (\d+).*\n")


class _Tracked(NamedTuple):
    version: Version
    size: int  # On the disk. If the blob has another, git converted it on the way in.


def note_what_git_knows(store: Store, due: float) -> None:
    """This takes about one `git status`, and is the last thing that a hook does before it lets the agent go."""
    if git := Project(store.root).git:
        with suppress(GitFailed):
            dirty, untracked = git.paths_of_each(
                ("diff-files", "--name-only", "-z"),
                (*_EXACT_NAMES, "ls-files", "--others", "--directory", "-z"),
            )
            index = git.text("ls-files", "--stage", "-v", "--debug", "-z") + "\n"
            files.replace(_notes(store, due), json.dumps([index, dirty + untracked]).encode())


def as_it_was(store: Store, snapshot: Snapshot, due: float) -> Snapshot:
    worktree, saved = Worktree(store), store.objects.files(snapshot.tree)
    later = {path for path in saved if _is_later(worktree, path, due)}
    git = Project(store.root).git
    if not (git and _notes(store, due).exists()):
        return snapshot._replace(skipped={**snapshot.skipped, **dict.fromkeys(later, _TOO_SOON)})

    index, unsure = json.loads(_notes(store, due).read_bytes())
    unsure, tracked = {path.rstrip("/") for path in unsure}, {}
    for tag, mode, blob, path, size in _INDEX_ROW.findall(index):
        tracked[path] = _Tracked(Version(int(mode, 8), blob), int(size))
        if (
            tag != "H" or mode == "160000"
        ):  # Assumed unchanged, not checked out, unmerged, or a submodule.
            unsure.add(path)
    if index.strip() and not tracked:
        unsure |= saved.keys()
    vanished = {path for path in tracked.keys() - saved.keys() if not worktree.status(path)}
    vouched = sorted(p for p in (later | vanished) & tracked.keys() if not is_within(p, unsure))
    with git.blobs() as read:
        exact = [
            path for path in vouched if len(read(tracked[path].version.blob)) == tracked[path].size
        ]
        blobs = store.objects.save(read(tracked[path].version.blob) for path in exact)
    # The files in a folder that was renamed keep their times.
    moved = {tracked[path].version.blob for path in vanished.intersection(exact)}
    new = {path for path in saved if path not in tracked and not is_within(path, unsure)}
    earlier: dict[str, Version | None] = {
        path: None for path in new if path in later or saved[path].blob in moved
    }
    earlier |= {
        path: tracked[path].version._replace(blob=blob)
        for path, blob in zip(exact, blobs, strict=True)
    }
    lost = {path for path in unsure if not worktree.status(path)}
    skipped = dict.fromkeys((later | new | lost).union(vouched) - earlier.keys(), _TOO_SOON)
    folders = [folder for folder in snapshot.folders if is_within(folder, unsure)]
    tree = store.objects.tree(snapshot.tree, earlier)
    return snapshot._replace(tree=tree, folders=folders, skipped={**snapshot.skipped, **skipped})


def is_any_later(store: Store, changes: Iterable[Change], due: float) -> bool:
    """A deletion shows in the time of the nearest folder that is left."""
    worktree = Worktree(store)
    places = (next(filter(worktree.status, (path, *parents(path))), ".") for path, _, _ in changes)
    return any(_is_later(worktree, place, due) for place in places)


def _is_later(worktree: Worktree, path: str, due: float) -> bool:
    status = worktree.status(path)
    return (
        not status or max(status.st_ctime, min(status.st_mtime, due + 86_400)) > due - _CLOCK_TICK
    )


def _notes(store: Store, due: float) -> Path:
    return store.inbox / f"{due!r}.git"
