"""A session's own copy of the drive.

Beside it lies a second copy, the base, of the files as they were given to the session. What
differs between the two is what the session has changed.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.system import files
from afterwit.system.errors import BadState
from afterwit.system.locking import LOCK_TIMEOUT, locked

FORMAT = 1
REFUSED = ".refused"  # The folder in a checkout that keeps the edits that a sync refused.
_SECONDS_UNTIL_ABANDONED = 7 * 86_400


class Record(NamedTuple):
    """What is known of a checkout. The field names are the keys in `checkout.json`."""

    session: str
    drive: str
    project: str
    # The hosts' sessions whose turns sync it. An agent may have made up the name in `session`.
    owners: list[str]
    # For each file of the drive, its signature when it was last copied.
    given: dict[str, str]
    # The ids that it once had or sent. One that turns up again may come from an old read.
    passed: Sequence[str] = ()
    # What a hook's sync has yet to tell the agent.
    news: str = ""


class Checkout:
    """One checkout's files. `path` is the session's copy, and `base` what it was given."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "memory"
        self.base = folder / "base"
        self._record_file = folder / "checkout.json"
        # While `give` is at work: the file's name, and its new contents for each of the copies.
        self._pending_name = folder / "giving"
        self._pending_for_session = folder / "for-the-session"
        self._pending_for_base = folder / "for-the-base"

    @classmethod
    def of(cls, home: Path, drive: Path, session: str) -> Checkout:
        """Return a session's checkout of a drive, whether or not it exists yet."""
        key = ascii((str(drive), session)).encode()
        return cls(home / "checkouts" / hashlib.sha256(key).hexdigest()[:12])

    @classmethod
    def all(cls, home: Path) -> list[Checkout]:
        return [cls(record.parent) for record in (home / "checkouts").glob("*/checkout.json")]

    def locked(self, timeout: float = LOCK_TIMEOUT) -> AbstractContextManager[int]:
        """Return a context manager that holds this checkout's lock.

        The lock's file outlives the checkout, so it lies with the sessions' files, which are
        cleared as they age.
        """
        home = self.folder.parent.parent
        lock_file = files.private_folder(home, "sessions") / f"{self.folder.name}.lock"
        lock_file.touch()
        return locked(lock_file, timeout)

    def record(self) -> Record | None:
        """Return the saved record, or None if there is no such checkout."""
        with suppress(FileNotFoundError):
            stored = json.loads(self._record_file.read_bytes())
            if stored.pop("format") != FORMAT:
                raise BadState(
                    f"{self.folder} was made by a newer afterwit, and has been left alone. Upgrade."
                )
            return Record(**stored)
        return None

    def save(self, record: Record) -> None:
        files.replace(
            self._record_file, json.dumps({"format": FORMAT, **record._asdict()}).encode()
        )

    def changed(self) -> list[str]:
        """Return the names of the files that the session has added, edited or deleted.

        Deleting the whole checkout changes nothing: it is no wish to delete the memory.
        """
        if not self.path.is_dir():
            return []
        names = {*_file_names(self.path), *_file_names(self.base)}
        return sorted(name for name in names if self._is_changed(name))

    def has_work(self) -> bool:
        """Return whether it has edits that the drive lacks, unsynced or refused."""
        return bool(self.changed() or any(_file_names(self.path / REFUSED)))

    def is_abandoned(self) -> bool:
        return time.time() - self._record_file.stat().st_mtime > _SECONDS_UNTIL_ABANDONED

    def remove(self) -> None:
        self._record_file.unlink(missing_ok=True)
        files.remove_tree(self.folder)

    def settle(self, name: str, data: bytes | None) -> None:
        """Put a version of a file into the base, so that it counts as given. None deletes it."""
        if data is None:
            (self.base / name).unlink(missing_ok=True)
        else:
            files.replace(self.base / name, data, scratch=self.folder / "scratch", durable=False)

    def give(self, name: str, data: bytes | None) -> bool:
        """Replace or delete a file in both copies, and return whether that was done.

        It is not done if the session has changed the file, or if a link is in its path.

        Were only the base replaced, what others added would look deleted by this session. So the
        two copies move in an order that `recover` can finish.
        """
        file = self.path / name
        if self._is_changed(name) or file.is_symlink():
            return False
        is_behind_a_link = file.parent.resolve() != self.path.resolve() / Path(name).parent
        if is_behind_a_link:
            return False
        if data is None:
            files.remove(file, missing_ok=True)
            (self.base / name).unlink(missing_ok=True)
        elif data != _read(self.base / name):
            self._pending_for_session.write_bytes(data)
            shutil.copyfile(self._pending_for_session, self._pending_for_base)
            files.replace(self._pending_name, os.fsencode(name), durable=False)
            file.parent.mkdir(parents=True, exist_ok=True)
            files.move(self._pending_for_session, file)
            self.recover()
        return True

    def recover(self) -> None:
        """Finish a `give` that has replaced the session's copy of a file, but not the base's."""
        with suppress(FileNotFoundError):
            target = self.base / os.fsdecode(self._pending_name.read_bytes())
            if not self._pending_for_session.exists() and self._pending_for_base.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                files.move(self._pending_for_base, target)
            self._pending_name.unlink()

    def base_files(self, names: Sequence[str]) -> dict[str, bytes]:
        """Return the contents of these files as they were given, without those that were not."""
        return _read_files(self.base, names)

    def edited_files(self, names: Sequence[str]) -> dict[str, bytes]:
        """Return the contents of these files as the session has them, without those it lacks."""
        return _read_files(self.path, names)

    def links(self) -> list[str]:
        """Return the names of the symbolic links in the session's copy."""
        return [name for name in _file_names(self.path) if (self.path / name).is_symlink()]

    def _is_changed(self, name: str) -> bool:
        return _read(self.path / name) != _read(self.base / name)


def _file_names(folder: Path, prefix: str = "") -> Iterator[str]:
    """Yield the files below a folder, without what editors and other programs leave there."""
    with suppress(FileNotFoundError):
        for child in list(os.scandir(folder)):
            name = child.name
            if name.startswith(".") or name.endswith("~") or name == "__pycache__":
                continue
            if child.is_dir(follow_symlinks=False):
                yield from _file_names(Path(child), f"{prefix}{name}/")
            else:
                yield prefix + name


def _read_files(folder: Path, names: Sequence[str]) -> dict[str, bytes]:
    contents = {}
    for name in names:
        data = _read(folder / name)
        if data is not None:
            contents[name] = data
    return contents


def _read(path: Path) -> bytes | None:
    """Return a plain file's contents. None for a link, or if there is no file."""
    if path.is_file() and not path.is_symlink():
        return path.read_bytes()
    return None
