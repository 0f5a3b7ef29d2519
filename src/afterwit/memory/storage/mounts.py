"""Which drives have a remote, and which are mounted.

Hooks ask this, so nothing here runs git.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.system import files
from afterwit.system.errors import BadInput

# This is not a file of the drive, so nothing that is pulled can redirect a push.
_RECORD = ".git/afterwit/remote.json"


class RemoteLink(NamedTuple):
    """A drive, and the remote that it syncs with."""

    root: Path
    url: str
    is_writable: bool = True
    owner: str = ""  # The name that it is mounted under. Empty for one's own drive.

    @classmethod
    def of(cls, root: Path, owner: str = "") -> "RemoteLink | None":
        """Return the saved link of a drive, or None if it has no remote."""
        with suppress(FileNotFoundError, NotADirectoryError):
            record = json.loads((root / _RECORD).read_bytes())
            return cls(root, record["url"], record["writable"], owner)
        return None

    def save(self) -> None:
        record = {"url": self.url, "writable": self.is_writable}
        files.replace(self.root / _RECORD, json.dumps(record).encode())

    def forget(self) -> None:
        """Delete the saved link."""
        (self.root / _RECORD).unlink()


def folder(home: Path) -> Path:
    """Return the folder that holds the mounted drives."""
    return home.resolve() / "mounts"


def mounted(home: Path) -> list[RemoteLink]:
    """Return the mounted drives, in order of name."""
    if not folder(home).is_dir():
        return []
    roots = [root for root in sorted(folder(home).iterdir()) if not root.name.startswith(".")]
    links = [RemoteLink.of(root, root.name) for root in roots]
    return [link for link in links if link]


def named(home: Path, name: str) -> RemoteLink:
    """Return the drive that is mounted under a name, or raise `BadInput`."""
    links = {link.owner: link for link in mounted(home)}
    link = links.get(name.strip().lower())
    if not link:
        names = ", ".join(links) or "none"
        raise BadInput(f"No drive is mounted as {name!r}. Those that are: {names}.")
    return link


def linked(home: Path, drive: Path) -> list[RemoteLink]:
    """Return every drive that has a remote, one's own first."""
    own = RemoteLink.of(drive)
    others = [link for link in mounted(home) if link.root != drive]
    if own:
        return [own, *others]
    return others
