"""Reading the project's files, and never through a link."""

from __future__ import annotations

import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator

from afterwit.checkpoints.object_ids import blob_id
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Version, folded, name_of, parent_of, parents

_JUNCTION_TAG = 0xA0000003  # Windows reports this kind of link as a folder.


class Worktree:
    """The project folder as it is on the disk.

    A path is there only under its exact spelling, even if the disk ignores case and Unicode form.
    It remembers which folders it has seen, so make a new one after changing any.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._root = store.root
        self._is_folder = {"": True}
        self._names: dict[str, set[str]] = {}

    def status(self, path: str) -> os.stat_result | None:
        """Return a path's `lstat`, or None if nothing is there or it lies behind a link."""
        parent = parent_of(path)
        if parent not in self._is_folder:
            self._is_folder[parent] = _is_folder_status(self.status(parent))
        if not self._is_folder[parent]:
            return None
        try:
            status = os.lstat(f"{self._root}/{path}")
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return None
        if getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG:
            return None
        if not self._is_spelled_so(path):
            return None
        return status

    def _is_spelled_so(self, path: str) -> bool:
        parent = parent_of(path)
        name = name_of(path)
        if name not in self._names.get(parent, ()):
            try:
                self._names[parent] = set(os.listdir(f"{self._root}/{parent}"))  # noqa: PTH208
            except OSError:
                return True
        return name in self._names[parent]

    def other_spelling(self, path: str) -> str:
        """Return the path of what the disk takes for this one though it is spelled otherwise."""
        if self.status(path) or not os.path.lexists(f"{self._root}/{path}"):
            return ""
        parent = parent_of(path)
        if parent and not self.status(parent):
            parent = self.other_spelling(parent)
            if not parent:
                return ""
        if parent and not _is_folder_status(self.status(parent)):
            return ""
        wanted = folded(name_of(path))
        for child in (self._root / parent).iterdir():
            spelling = f"{parent}/{child.name}".lstrip("/")
            if folded(child.name) == wanted and spelling != path:
                return spelling
        return ""

    def answers_to_other_spellings(self, path: str) -> bool:
        """Return whether the disk seems to ignore case or Unicode form at this path."""
        forms = (unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
        spellings = {path.upper(), path.lower(), *forms} - {path}
        return any(os.path.lexists(f"{self._root}/{spelling}") for spelling in spellings)

    def changed_at(self, path: str) -> float:
        """Return when a path last changed. A deletion shows in the nearest folder that is left."""
        statuses = map(self.status, (path, *parents(path)))
        status = next(filter(None, statuses), None) or self._root.stat()
        return max(status.st_ctime, status.st_mtime)

    def statuses(self, paths: Iterable[str]) -> dict[str, os.stat_result]:
        """Return the status of each of these paths that has one."""
        found = {}
        for path in paths:
            status = self.status(path)
            if status:
                found[path] = status
        return found

    def is_vacant(self, path: str) -> bool:
        """Return whether nothing is at the path, and its parent is a real folder."""
        if os.path.lexists(f"{self._root}/{path}"):
            return False
        parent = parent_of(path)
        return not parent or _is_folder_status(self.status(parent))

    def why_unsaveable(self, path: str, status: os.stat_result) -> str:
        """Return why the store cannot hold what is at this path, or ""."""
        if stat.S_ISLNK(status.st_mode) or stat.S_ISDIR(status.st_mode):
            return ""
        if not stat.S_ISREG(status.st_mode):
            return "it is no regular file"
        limit = self._store.options.max_file_bytes
        if status.st_size > limit:
            return f"it is over {limit // 1_000_000} MB"
        if not os.access(f"{self._root}/{path}", os.R_OK):
            return "it cannot be read"
        return ""

    def version(self, path: str) -> Version | None:
        """Return what is at a path.

        A file that cannot be saved gets no blob, and so equals no version that was saved.
        """
        status = self.status(path)
        if not status:
            return None
        mode = status.st_mode
        if stat.S_ISDIR(mode) or self.why_unsaveable(path, status):
            return Version(mode)
        if stat.S_ISLNK(mode):
            mode = stat.S_IFLNK  # As in git, a link has no permissions.
        return Version(mode, blob_id(self.read(path)))

    def read(self, path: str) -> bytes:
        """Return a file's bytes, or a link's target."""
        file = self._root / path
        if file.is_symlink():
            return os.fsencode(os.readlink(file))  # noqa: PTH115 - `Path` would normalise it.
        return file.read_bytes()

    def walk(self, folder: str) -> Iterator[str]:
        """Yield all that a folder holds, each folder before what is in it."""
        for child in list(os.scandir(self._root / folder)):
            path = f"{folder}/{child.name}"
            yield path
            if child.is_dir(follow_symlinks=False):
                yield from self.walk(path)


def _is_folder_status(status: os.stat_result | None) -> bool:
    return status is not None and stat.S_ISDIR(status.st_mode)
