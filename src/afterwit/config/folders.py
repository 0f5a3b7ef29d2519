"""The project folders that this machine has seen, each known by more than its path.

A path can pass to another project, and two clones of a starter have the same history. So a folder
is known by its inode and birth time, which follow it through a rename. Nothing is written into it.
"""

import hashlib
import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.system import files
from afterwit.system.birth_time import birth_time
from afterwit.system.errors import BadState, Busy
from afterwit.system.locking import locked

FORMAT = 1
_KEPT_SECONDS = 90 * 86_400  # For a folder that is gone, and had no notes.
_LOCK_TIMEOUT = 2.0


class Stay(NamedTuple):
    """A path that a folder has had."""

    path: str
    since: float


class Folder(NamedTuple):
    """One folder, wherever it is. The last three fields hold the `workspace` names of notes."""

    id: str
    key: str  # Names its checkpoints and its caches.
    inode: str  # With the birth time. Empty where the file system records none.
    git_stamp: str  # When its repository was made. Another in its place makes it another folder.
    stays: Sequence[Stay]
    lender: str = ""  # The folder whose key it took, believing that one deleted.
    had_turns: bool = False  # Before it had a record.
    origins: Sequence[str] = ()  # Each that it had when it read the memory, the latest last.
    uses: Sequence[str] = ()  # It has been told these notes.
    links: Sequence[str] = ()  # The user has said that these are its own.
    refuses: Sequence[str] = ()  # The user has said that these are not.

    @property
    def path(self) -> Path:
        return Path(self.stays[-1].path)

    @property
    def origin(self) -> str:
        return self.origins[-1] if self.origins else ""

    def has_been_at(self, path: Path) -> bool:
        return any(stay.path == str(path) for stay in self.stays)

    @property
    def is_there(self) -> bool:
        """Whether it is still where it was last seen."""
        return self.path.is_dir() and self.is_same(_identify(self.path))

    def is_same(self, seen: "Folder") -> bool:
        if self.git_stamp and seen.git_stamp and self.git_stamp != seen.git_stamp:
            return False
        return self.has_the_place_of(seen)

    def has_the_place_of(self, other: "Folder") -> bool:
        """Return whether two records are of one directory, whatever it has held."""
        if self.inode or other.inode:
            return self.inode == other.inode
        return self.path == other.path


class Folders:
    """The file `projects.json`. If it cannot be written, what is learned lasts for this object."""

    def __init__(self, home: Path) -> None:
        self._file = home / "projects.json"
        self.all = self._read()

    def at(self, path: Path) -> Folder:
        """Return the folder that is at this path, and note it if it is new or has moved."""
        seen = _identify(path)
        if not path.is_dir():
            return self._with_its_key(seen)
        known = self._find(seen)
        if known and _moved(known, seen) == known:
            return known
        self._change(lambda: self._note(seen))
        return self._find(seen) or seen

    def update(self, folder: Folder, change: Callable[[Folder], Folder]) -> Folder:
        """Change a folder's record as it is by then, and return it."""

        def apply() -> None:
            self.all[folder.id] = change(self.all.get(folder.id, folder))

        if change(folder) != folder:
            self._change(apply)
        return self.all.get(folder.id, folder)

    def users_of(self, workspace: str) -> list[Folder]:
        return [folder for folder in self.all.values() if workspace in folder.uses]

    def holder(self, path: Path, when: float) -> Folder | None:
        """Return the folder that had this path at that time, as far as is known."""
        name = str(path)
        stays = sorted(
            (stay.since, folder.id)
            for folder in self.all.values()
            for stay in folder.stays
            if stay.path == name
        )
        begun = [stay for stay in stays if stay[0] <= when] or stays[:1]
        return self.all[begun[-1][1]] if begun else None

    def predecessor(self, folder: Folder) -> Folder | None:
        """Return the folder that was last seen at this one's path, unless it lies beside it now."""
        others = [each for each in self.all.values() if each.path == folder.path and each != folder]
        previous = max(others, key=lambda each: each.stays[-1].since, default=None)
        if not previous:
            return None
        with suppress(OSError), os.scandir(folder.path.parent) as neighbours:
            for neighbour in neighbours:
                has_its_number = previous.inode.startswith(f"{neighbour.inode()} ")
                if has_its_number and previous.is_same(_identify(Path(neighbour))):
                    return None
        return previous

    def has_turns(self, folder: Folder) -> bool:
        """Return whether a folder's store has a turn. A worker may have made one that has none."""
        try:
            stored = (self._file.parent / "checkpoints" / folder.key / "ledger.json").read_bytes()
            ledger = json.loads(stored)
            return bool(ledger["turns"] or ledger["checkpoints"])
        except FileNotFoundError:
            return False
        except (OSError, ValueError, LookupError, TypeError):
            return True

    def take_key(self, folder: Folder, deleted: Folder) -> None:
        """Give a folder the checkpoints and caches of one that is gone, until that turns up."""
        self._change(lambda: self._swap_keys(folder.id, deleted.id, lender=deleted.id))

    def _swap_keys(self, one: str, other: str, lender: str = "") -> None:
        if one in self.all and other in self.all:
            key = self.all[one].key
            self.all[one] = self.all[one]._replace(key=self.all[other].key, lender=lender)
            self.all[other] = self.all[other]._replace(key=key)

    def _find(self, seen: Folder) -> Folder | None:
        same = [folder for folder in self.all.values() if folder.is_same(seen)]
        return max(same, key=lambda folder: folder.stays[0].since, default=None)

    def _note(self, seen: Folder) -> None:
        known = self._find(seen)
        if known:
            self.all[known.id] = _moved(known, seen)
            if known.path != seen.path:
                for borrower in [each for each in self.all.values() if each.lender == known.id]:
                    self._swap_keys(borrower.id, known.id)
            return
        self.all = {key: each for key, each in self.all.items() if _is_worth_keeping(each)}
        self.all[seen.id] = self._with_its_key(seen)

    def _with_its_key(self, new: Folder) -> Folder:
        """Return a new record with the hash of its path as its key, unless that is another's."""
        if any(folder.key == new.key for folder in self.all.values()):
            return new._replace(key=new.id)
        with suppress(OSError):  # A store from before there were records may have that name.
            made = (self._file.parent / "checkpoints" / new.key / "HEAD").stat().st_mtime_ns
            return (
                new._replace(key=new.id)
                if birth_time(new.path) > made
                else new._replace(had_turns=True)
            )
        return new

    def _change(self, change: Callable[[], None]) -> None:
        try:
            lock = files.private_folder(self._file.parent) / "projects.lock"
            with locked(lock, _LOCK_TIMEOUT):
                self.all = self._read()
                change()
                records = [folder._asdict() for folder in self.all.values()]
                stored = json.dumps({"format": FORMAT, "folders": records})
                files.replace(self._file, stored.encode(), new_mode=0o600)
        except (OSError, Busy):
            change()

    def _read(self) -> dict[str, Folder]:
        try:
            stored = json.loads(self._file.read_bytes())
            if stored["format"] != FORMAT:
                raise BadState(f"{self._file} was written by a newer afterwit. Upgrade afterwit.")
            folders = [Folder(**record) for record in stored["folders"]]
            return {
                folder.id: folder._replace(stays=[Stay(*stay) for stay in folder.stays])
                for folder in folders
            }
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (ValueError, LookupError, TypeError):
            # Hooks must go on. Without it, a project that was renamed asks which notes are its own.
            with suppress(OSError):
                self._file.replace(self._file.with_suffix(".damaged"))
            return {}


def _identify(path: Path) -> Folder:
    """Return a new record of the folder that is at this path."""
    inode = ""
    git_stamp = ""
    with suppress(OSError):
        born = birth_time(path)
        inode = f"{path.stat().st_ino} {born}" if born else ""
        # Git writes this file when it makes a repository, and never again.
        git_stamp = str((path / ".git" / "description").stat().st_mtime_ns)
    path_hash = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    return Folder(os.urandom(8).hex(), path_hash, inode, git_stamp, [Stay(str(path), time.time())])


def _moved(known: Folder, seen: Folder) -> Folder:
    """Return a folder's record with its present path and marks."""
    stays = known.stays if known.path == seen.path else [*known.stays, *seen.stays]
    return known._replace(git_stamp=seen.git_stamp or known.git_stamp, stays=stays)


def _is_worth_keeping(folder: Folder) -> bool:
    is_recent = time.time() - folder.stays[-1].since < _KEPT_SECONDS
    return bool(folder.uses) or is_recent or folder.path.exists()
