"""Reading and changing the project's files, and never through a link."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, as_file

_SCRATCH = ".afterwit-undo.tmp"
LINK = stat.S_IFLNK
_JUNCTION = 0xA0000003  # Windows reports this kind of link as a folder.


class Worktree:
    """It remembers which folders it has seen, so make a new one after changing any."""

    def __init__(self, store: Store) -> None:
        self._store, self._root = store, store.root
        self._is_folder = {"": True}

    def status(self, path: str) -> os.stat_result | None:
        """None also for what lies behind a link."""
        if (parent := path.rpartition("/")[0]) not in self._is_folder:
            above = self.status(parent)
            self._is_folder[parent] = above is not None and stat.S_ISDIR(above.st_mode)
        try:
            status = os.lstat(f"{self._root}/{path}") if self._is_folder[parent] else None
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return None
        return None if getattr(status, "st_reparse_tag", 0) == _JUNCTION else status

    def why_unsaveable(self, path: str, status: os.stat_result) -> str:
        if stat.S_ISLNK(status.st_mode) or stat.S_ISDIR(status.st_mode):
            return ""
        if not stat.S_ISREG(status.st_mode):
            return "it is no regular file"
        if status.st_size > (limit := self._store.options.max_file_bytes):
            return f"it is over {limit // 1_000_000} MB"
        return "" if os.access(f"{self._root}/{path}", os.R_OK) else "it cannot be read"

    def version(self, path: str) -> Version | None:
        """What is there now. One that could not be saved has no blob, and so equals nothing that was."""
        if not (status := self.status(path)):
            return None
        if stat.S_ISDIR(status.st_mode) or self.why_unsaveable(path, status):
            return Version(status.st_mode)
        return Version(
            LINK if stat.S_ISLNK(status.st_mode) else status.st_mode, _blob_id(self.read(path))
        )

    def read(self, path: str) -> bytes:
        place = self._root / path
        return os.fsencode(os.readlink(place)) if place.is_symlink() else place.read_bytes()  # noqa: PTH115 - as typed.

    def below(self, folder: str) -> Iterator[str]:
        """All that a folder holds, each folder before what is in it."""
        for child in list(os.scandir(self._root / folder)):
            yield f"{folder}/{child.name}"
            if child.is_dir(follow_symlinks=False):
                yield from self.below(f"{folder}/{child.name}")


def apply(store: Store, steps: Sequence[Change]) -> list[str]:
    """Take each step whose path still holds what it expects, so that doing it all again finishes an interrupted run.

    Returns the files that held something else.
    """
    ordered = sorted(steps)
    worktree = Worktree(store)
    for path, _, after in ordered:
        if as_file(after) and worktree.status(scratch := _scratch(path)):
            (store.root / scratch).unlink()
    for path, before, after in reversed(ordered):
        if (
            before
            and before.is_folder
            and not (after and after.is_folder)
            and worktree.status(path)
        ):
            with suppress(OSError):  # It stays if it holds anything else.
                (store.root / path).rmdir()
        elif as_file(before) and not as_file(after) and worktree.version(path) == before:
            (store.root / path).unlink()
    for path, _, after in ordered:
        if after and after.is_folder and _is_vacant(Worktree(store), path):
            (store.root / path).mkdir()
            (store.root / path).chmod(stat.S_IMODE(after.mode) | stat.S_IRWXU)
    worktree = Worktree(store)
    missed = []
    with store.objects.git.blobs() as blob:
        for path, before, after in ordered:
            present = as_file(worktree.version(path))
            if present == as_file(after):
                continue
            if (
                after
                and not after.is_folder
                and present == as_file(before)
                and (present or _is_vacant(worktree, path))
            ):
                if _blob_id(data := blob(after.blob)) != after.blob:
                    raise store.damaged(f"the saved contents of {path}")
                _write(store.root / path, store.root / _scratch(path), after, data)
            else:
                missed.append(path)
    return missed


def _is_vacant(worktree: Worktree, path: str) -> bool:
    parent = path.rpartition("/")[0]
    above = worktree.status(parent) if parent else None
    return not worktree.status(path) and (
        not parent or (above is not None and stat.S_ISDIR(above.st_mode))
    )


def _write(place: Path, scratch: Path, version: Version, data: bytes) -> None:
    try:
        if version.is_link:
            scratch.symlink_to(os.fsdecode(data))
        else:
            with open(
                scratch, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)
            ) as file:
                file.write(data)
            scratch.chmod(stat.S_IMODE(version.mode))
        scratch.replace(place)
    finally:
        scratch.unlink(missing_ok=True)


def _scratch(path: str) -> str:
    """Beside the file, since only a rename within one file system is atomic."""
    return f"{path[: path.rfind('/') + 1]}{_SCRATCH}"


def _blob_id(data: bytes) -> str:
    digest = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()
