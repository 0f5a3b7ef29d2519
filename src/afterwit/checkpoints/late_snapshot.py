"""Correcting a snapshot that was finished after its deadline, when the agent was already at work.

A file that has changed since the deadline is never taken for what it was. Where the project's git
is sure to hold its earlier bytes, those stand in; otherwise it is skipped.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints.ignored_files import UNKNOWN_STATE
from afterwit.checkpoints.project import Project
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, is_within, parent_of
from afterwit.checkpoints.worktree import Worktree
from afterwit.system import files
from afterwit.system.errors import GitFailed
from afterwit.system.git import Git

_CHANGED_TOO_SOON = "it changed before the snapshot was finished"
_CLOCK_TICK = 0.02  # File times come from a coarser clock than ours.
_LISTING_SECONDS = 0.5
_EXACT_NAMES = ("-c", "core.ignoreCase=false", "-c", "core.precomposeUnicode=false")
# One file in the output of `git ls-files --stage -v --debug -z`: tag, mode, blob, path and size.
_INDEX_ROW = re.compile(r"(\S) (\d+) (\w+) \d\t([^\0]*)\0(?:.*\n){4}  size: (\d+).*\n")


class _TrackedFile(NamedTuple):
    version: Version
    size: int  # On the disk. If the blob has another, git converted it on the way in.


class _GitNotes(NamedTuple):
    """What the project's git knew at the deadline."""

    tracked: dict[str, _TrackedFile]
    unsure: set[str]  # Files and folders whose bytes git may not have had.


def note_what_git_knows(store: Store, deadline: float) -> None:
    """Write down the index of the project's git, and which paths differ from it.

    This takes about as long as one `git status`. It is the last thing that a hook does before it
    lets the agent go on.
    """
    git = Project(store.root).git
    if not git:
        _note_names(store, deadline, [""])
        return
    with suppress(GitFailed):
        dirty, untracked = git.paths_of_each(
            ("diff-files", "--name-only", "-z"),
            (*_EXACT_NAMES, "ls-files", "--others", "--directory", "-z"),
        )
        index = git.text("ls-files", "--stage", "-v", "--debug", "-z") + "\n"
        files.replace(_notes_file(store, deadline), json.dumps([index, dirty + untracked]).encode())
        _note_names(store, deadline, [path for path in untracked if path.endswith("/")])


def _note_names(store: Store, deadline: float, folders: Iterable[str]) -> None:
    """Write down what is in these folders, so that whatever is deleted can at least be named."""
    give_up = time.monotonic() + _LISTING_SECONDS
    waiting = deque(folders)
    paths = [folder.rstrip("/") for folder in waiting if folder]
    while waiting and time.monotonic() < give_up:
        folder = waiting.popleft()
        with suppress(OSError), os.scandir(store.root / folder) as children:
            for child in children:
                paths.append(folder + child.name)
                if child.is_dir(follow_symlinks=False) and child.name != ".git":
                    waiting.append(f"{folder}{child.name}/")
    names_file = _notes_file(store, deadline).with_suffix(".names")
    files.replace(names_file, json.dumps([paths, list(waiting)]).encode())


def _deleted_since(store: Store, snapshot: Snapshot, deadline: float) -> set[str]:
    """Return the noted paths that are gone, and the unlisted folders that may have lost one."""
    names_file = _notes_file(store, deadline).with_suffix(".names")
    if not names_file.exists():
        return set()
    paths, unlisted = json.loads(names_file.read_bytes())
    worktree = Worktree(store)
    gone = {path for path in paths if not worktree.status(path)}
    unlisted_folders = {folder.rstrip("/") for folder in unlisted}
    for folder in snapshot.folders:
        if is_within(folder, unlisted_folders) and _changed_after(worktree, folder, deadline):
            gone.add(f"{folder}/…")
    return {path for path in gone if not is_within(parent_of(path), gone)}


def rewind(store: Store, snapshot: Snapshot, deadline: float) -> Snapshot:
    """Return the snapshot as it would have been at the deadline, skipping what cannot be known."""
    worktree = Worktree(store)
    saved = store.objects.files(snapshot.tree)
    changed = {path for path in saved if _changed_after(worktree, path, deadline)}
    changed_private = {
        path for path in snapshot.private if _changed_after(worktree, path, deadline)
    }
    snapshot = _with_skipped(snapshot, changed_private | _deleted_since(store, snapshot, deadline))
    git = Project(store.root).git
    notes_file = _notes_file(store, deadline)
    if not git or not notes_file.exists():
        return _with_skipped(snapshot, changed)

    tracked, unsure = _read_notes(notes_file, saved)
    vanished = {path for path in tracked.keys() - saved.keys() if not worktree.status(path)}
    tracked_and_touched = (changed | vanished) & tracked.keys()
    were_clean = sorted(path for path in tracked_and_touched if not is_within(path, unsure))
    recovered = _copy_from_git(store, git, {path: tracked[path] for path in were_clean})

    # The files in a folder that was renamed keep their times, so they are known by their contents.
    moved_blobs = {tracked[path].version.blob for path in vanished.intersection(recovered)}
    new = {path for path in saved if path not in tracked and not is_within(path, unsure)}
    corrections: dict[str, Version | None] = {
        path: None for path in new if path in changed or saved[path].blob in moved_blobs
    }
    corrections.update(recovered)

    lost = {path for path in unsure if not worktree.status(path)}
    unknowable = changed.union(new, lost, were_clean) - corrections.keys()
    corrected = snapshot._replace(
        tree=store.objects.tree(snapshot.tree, corrections),
        folders=[folder for folder in snapshot.folders if is_within(folder, unsure)],
    )
    return _with_skipped(corrected, unknowable)


def any_changed_after(store: Store, changes: Iterable[Change], deadline: float) -> bool:
    """Return whether any of these changes may have been made after the deadline."""
    worktree = Worktree(store)
    return any(worktree.changed_at(change.path) > deadline - _CLOCK_TICK for change in changes)


def _notes_file(store: Store, deadline: float) -> Path:
    return store.inbox / f"{deadline!r}.git"


def _read_notes(notes_file: Path, saved_paths: Iterable[str]) -> _GitNotes:
    index, dirty_or_untracked = json.loads(notes_file.read_bytes())
    unsure = {path.rstrip("/") for path in dirty_or_untracked}
    tracked = {}
    for tag, mode, blob, path, size in _INDEX_ROW.findall(index):
        tracked[path] = _TrackedFile(Version(int(mode, 8), blob), int(size))
        # Assumed unchanged, not checked out, unmerged, or a submodule.
        if tag != "H" or mode == "160000":
            unsure.add(path)
    if index.strip() and not tracked:  # This git prints its index in a form that we do not know.
        unsure.update(saved_paths)
    return _GitNotes(tracked, unsure)


def _copy_from_git(
    store: Store, git: Git, wanted: Mapping[str, _TrackedFile]
) -> dict[str, Version]:
    """Copy into the store those files that git holds unconverted, and return their versions."""
    with git.blobs() as read_blob:
        versions = {
            path: file.version
            for path, file in wanted.items()
            if len(read_blob(file.version.blob)) == file.size
        }
        blobs = store.objects.save(read_blob(version.blob) for version in versions.values())
    return {
        path: versions[path]._replace(blob=blob) for path, blob in zip(versions, blobs, strict=True)
    }


def _with_skipped(snapshot: Snapshot, paths: set[str]) -> Snapshot:
    return snapshot._replace(
        skipped={**snapshot.skipped, **dict.fromkeys(paths, _CHANGED_TOO_SOON)},
        watched={**snapshot.watched, **dict.fromkeys(paths, UNKNOWN_STATE)},
        private={path: version for path, version in snapshot.private.items() if path not in paths},
    )


def _changed_after(worktree: Worktree, path: str, deadline: float) -> bool:
    status = worktree.status(path)
    if not status:
        return True
    return max(status.st_ctime, status.st_mtime) > deadline - _CLOCK_TICK
