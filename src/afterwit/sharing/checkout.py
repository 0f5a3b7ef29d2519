"""A session's own copy of the drive, beside a second copy of what it was given, which shows what it has changed."""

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
REFUSED = ".refused"
_ABANDONED = 7 * 86_400


class Record(NamedTuple):
    session: str
    drive: str
    project: str
    owners: list[
        str
    ]  # The hosts' sessions whose turns sync it. An agent may have made its name up.
    given: dict[str, str]  # For each file of the drive, its signature when it was last copied.
    passed: Sequence[
        str
    ] = ()  # Ids that it once had or sent. If one turns up again, it may be from an old read.
    news: str = ""  # What a hook's sync has yet to tell the agent.


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path, self.base = folder, folder / "memory", folder / "base"
        self._record = folder / "checkout.json"

    @classmethod
    def of(cls, home: Path, drive: Path, session: str) -> Checkout:
        return cls(
            home
            / "checkouts"
            / hashlib.sha256(ascii((str(drive), session)).encode()).hexdigest()[:12]
        )

    @classmethod
    def all(cls, home: Path) -> list[Checkout]:
        return [cls(record.parent) for record in (home / "checkouts").glob("*/checkout.json")]

    def locked(self, timeout: float = LOCK_TIMEOUT) -> AbstractContextManager[int]:
        """The lock outlives the checkout, so it lies with the sessions' files, which are cleared as they age."""
        folder = files.private_folder(self.folder.parent.parent, "sessions")
        (lock := folder / f"{self.folder.name}.lock").touch()
        return locked(lock, timeout)

    def record(self) -> Record | None:
        with suppress(FileNotFoundError):
            stored = json.loads(self._record.read_bytes())
            if stored.pop("format") != FORMAT:
                raise BadState(
                    f"{self.folder} was made by a newer afterwit, and has been left alone. Upgrade."
                )
            return Record(**stored)
        return None

    def save(self, record: Record) -> None:
        files.replace(self._record, json.dumps({"format": FORMAT, **record._asdict()}).encode())

    def changed(self) -> list[str]:
        """A checkout that has been deleted whole is no wish to delete the memory."""
        if not self.path.is_dir():
            return []
        names = {*_names(self.path), *_names(self.base)}
        return sorted(name for name in names if _read(self.path / name) != _read(self.base / name))

    def has_work(self) -> bool:
        return bool(self.changed() or any(_names(self.path / REFUSED)))

    def is_abandoned(self) -> bool:
        return time.time() - self._record.stat().st_mtime > _ABANDONED

    def remove(self) -> None:
        self._record.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def settle(self, name: str, data: bytes | None) -> None:
        """Count a version of a file as given."""
        if data is None:
            (self.base / name).unlink(missing_ok=True)
        else:
            files.replace(self.base / name, data, scratch=self.folder / "scratch", durable=False)

    def give(self, name: str, data: bytes | None) -> bool:
        """Replace a file, unless the session has changed it.

        Were only the second copy replaced, what others added would look deleted by this session. So the two move in
        an order that `recover` can finish.
        """
        if _read(self.path / name) != _read(self.base / name) or (self.path / name).is_symlink():
            return False
        if (self.path / name).parent.resolve() != self.path.resolve() / Path(name).parent:
            return False
        if data is None:
            (self.path / name).unlink(missing_ok=True)
            (self.base / name).unlink(missing_ok=True)
        elif data != _read(self.base / name):
            (self.folder / "for-the-session").write_bytes(data)
            shutil.copyfile(self.folder / "for-the-session", self.folder / "for-the-base")
            files.replace(self.folder / "giving", os.fsencode(name), durable=False)
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "for-the-session").replace(self.path / name)
            self.recover()
        return True

    def recover(self) -> None:
        with suppress(FileNotFoundError):
            target = self.base / os.fsdecode((self.folder / "giving").read_bytes())
            if (
                not (self.folder / "for-the-session").exists()
                and (self.folder / "for-the-base").exists()
            ):
                target.parent.mkdir(parents=True, exist_ok=True)
                (self.folder / "for-the-base").replace(target)
            (self.folder / "giving").unlink()

    def versions(self, names: list[str]) -> tuple[dict[str, bytes], dict[str, bytes]]:
        """These files as they were given, and as they are."""
        base, now = (
            {n: data for n in names if (data := _read(top / n)) is not None}
            for top in (self.base, self.path)
        )
        return base, now

    def links(self) -> list[str]:
        return [name for name in _names(self.path) if (self.path / name).is_symlink()]


def _names(folder: Path, prefix: str = "") -> Iterator[str]:
    """Without what editors and other programs leave lying about."""
    with suppress(FileNotFoundError):
        for child in list(os.scandir(folder)):
            if (
                child.name.startswith(".")
                or child.name.endswith("~")
                or child.name == "__pycache__"
            ):
                continue
            if child.is_dir(follow_symlinks=False):
                yield from _names(Path(child), f"{prefix}{child.name}/")
            else:
                yield prefix + child.name


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() and not path.is_symlink() else None
