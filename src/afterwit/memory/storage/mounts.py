"""The drives that git connects: which have a remote, and which are mounted. Hooks ask, so no git runs."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.system import files
from afterwit.system.errors import BadInput

_RECORD = ".git/afterwit/remote.json"  # Not a file of the drive, so nothing that is pulled can aim a push.


class RemoteLink(NamedTuple):
    root: Path
    url: str
    is_writable: bool = True
    owner: str = ""  # Empty for one's own drive.

    @classmethod
    def of(cls, root: Path, owner: str = "") -> RemoteLink | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            record = json.loads((root / _RECORD).read_bytes())
            return cls(root, record["url"], record["writable"], owner)
        return None

    def save(self) -> None:
        files.replace(
            self.root / _RECORD,
            json.dumps({"url": self.url, "writable": self.is_writable}).encode(),
        )

    def forget(self) -> None:
        (self.root / _RECORD).unlink()


def folder(home: Path) -> Path:
    return home.resolve() / "mounts"


def mounted(home: Path) -> list[RemoteLink]:
    roots = sorted(folder(home).iterdir()) if folder(home).is_dir() else []
    return [
        link
        for root in roots
        if not root.name.startswith(".") and (link := RemoteLink.of(root, root.name))
    ]


def named(home: Path, name: str) -> RemoteLink:
    links = {link.owner: link for link in mounted(home)}
    if not (link := links.get(name.strip().lower())):
        raise BadInput(
            f"No drive is mounted as {name!r}. Those that are: {', '.join(links) or 'none'}."
        )
    return link


def linked(home: Path, drive: Path) -> list[RemoteLink]:
    return [
        *filter(None, [RemoteLink.of(drive)]),
        *(link for link in mounted(home) if link.root != drive),
    ]
