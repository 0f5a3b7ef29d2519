"""Writing saved versions back into the project folder, and never through a link."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from afterwit.checkpoints import damage
from afterwit.checkpoints.object_ids import blob_id
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, as_file, is_folder, name_of
from afterwit.checkpoints.worktree import Worktree
from afterwit.system import files
from afterwit.system.errors import BadState

_SCRATCH_NAME = ".afterwit-undo.tmp"


def apply(store: Store, steps: Sequence[Change]) -> list[str]:
    """Take each step whose path still holds what it expects. Return the files that did not.

    Steps that were taken already are passed over, so calling this again finishes an interrupted
    run.
    """
    parents_first = sorted(steps)
    worktree = Worktree(store)
    _remove_old_scratch_files(store, worktree, parents_first)
    _remove_files_and_folders(store, worktree, parents_first)
    _make_folders(store, parents_first)
    return _write_files(store, parents_first)


def _remove_old_scratch_files(store: Store, worktree: Worktree, steps: Sequence[Change]) -> None:
    for step in steps:
        scratch = _scratch_path(step.path)
        if as_file(step.after) and worktree.status(scratch):
            files.remove(store.root / scratch)


def _remove_files_and_folders(store: Store, worktree: Worktree, steps: Sequence[Change]) -> None:
    for path, before, after in reversed(steps):
        if is_folder(before) and not is_folder(after) and worktree.status(path):
            with suppress(OSError):  # It stays if it holds anything else.
                (store.root / path).rmdir()
        elif as_file(before) and not as_file(after) and worktree.version(path) == before:
            files.remove(store.root / path)


def _make_folders(store: Store, steps: Sequence[Change]) -> None:
    for path, _, after in steps:
        # A new `Worktree` each time, since the step before may have made the parent.
        if not after or not after.is_folder:
            continue
        worktree = Worktree(store)
        folder = store.root / path
        if worktree.is_vacant(path):
            folder.mkdir()
            folder.chmod(stat.S_IMODE(after.mode) | stat.S_IRWXU)
            continue
        # A folder that was renamed only in its spelling has stayed if it holds anything else.
        respelled = worktree.other_spelling(path)
        if respelled and is_folder(worktree.version(respelled)):
            (store.root / respelled).rename(folder)


def _write_files(store: Store, steps: Sequence[Change]) -> list[str]:
    """Write the files and links, and return the paths that hold something unexpected."""
    worktree = Worktree(store)
    unexpected = []
    with store.objects.git.blobs() as read_blob:
        for path, before, after in steps:
            present = as_file(worktree.version(path))
            wanted = as_file(after)
            if present == wanted:
                continue
            is_as_expected = present == as_file(before) and (present or worktree.is_vacant(path))
            if not wanted or not is_as_expected:
                unexpected.append(path)
                continue
            data = read_blob(wanted.blob)
            if blob_id(data) != wanted.blob:
                damage.flag(store)
                raise BadState(
                    f"Nothing was changed, because the saved copy of {path} is damaged. "
                    "Try again: the checkpoints are then repaired first."
                )
            _write_atomically(store.root / path, store.root / _scratch_path(path), wanted, data)
    return unexpected


def _write_atomically(target: Path, scratch: Path, version: Version, data: bytes) -> None:
    try:
        if version.is_link:
            scratch.symlink_to(os.fsdecode(data))
        else:
            with open(scratch, "xb", opener=_open_for_owner_only) as file:
                file.write(data)
            scratch.chmod(stat.S_IMODE(version.mode))
        files.move(scratch, target)
    finally:
        files.remove(scratch, missing_ok=True)


def _open_for_owner_only(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def _scratch_path(path: str) -> str:
    """Return a path beside the file, since only a rename within one file system is atomic."""
    return path.removesuffix(name_of(path)) + _SCRATCH_NAME
