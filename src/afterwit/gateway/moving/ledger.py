"""The record of what was moved, from which `setup --remove` gives each host its servers back."""

from __future__ import annotations

import json
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.gateway.moving.host_lists import HostList
from afterwit.system import files
from afterwit.system.errors import BadState

_VERSION = 1
_CONTEXT = 60  # Characters on each side of a cut, by which its place is found again.


class Move(NamedTuple):
    """One entry that was cut from a host's file, and the text around it before and after."""

    host_list: HostList
    name: str
    listed_as: str  # Its name on afterwit's list.
    written: dict[str, Any]
    before: str
    after: str

    @classmethod
    def of(cls, host_list: HostList, name: str, listed_as: str, before: str, after: str) -> Move:
        """Make the record from the file's whole text, before and after."""
        start = _shared_length(before, after)
        tail = _shared_length(before[start:][::-1], after[start:][::-1])
        start = max(0, start - _CONTEXT)
        tail = max(0, tail - _CONTEXT)
        written = host_list.servers(before)[name]
        old = before[start : len(before) - tail]
        new = after[start : len(after) - tail]
        return cls(host_list, name, listed_as, written, old, new)


class Ledger:
    """The file `moved-servers.json`. `added` has the entries that moving put on afterwit's list."""

    def __init__(self, home: Path) -> None:
        self.moves: list[Move] = []
        self.added: dict[str, Any] = {}
        self._path = home / "moved-servers.json"
        if self._path.exists():
            self._load()

    def forget(self, listed_as: str) -> None:
        """Keep nothing of a server, so that no host gets it back."""
        self.moves = [move for move in self.moves if move.listed_as != listed_as]
        self.added.pop(listed_as, None)
        self.save()

    def save(self) -> None:
        if not self.moves and not self.added:
            self._path.unlink(missing_ok=True)
            return
        moves = []
        for move in self.moves:
            fields = move._asdict()
            moves.append({**fields.pop("host_list")._asdict(), **fields})
        stored = {"version": _VERSION, "moves": moves, "added": self.added}
        text = json.dumps(stored, indent=2, default=str)
        files.replace(self._path, text.encode(), new_mode=0o600)

    def _load(self) -> None:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] > _VERSION:
                raise BadState(f"{self._path} is of a newer afterwit. Upgrade this one.")
            self.added = stored["added"]
            for row in stored["moves"]:
                host_list = HostList(row["host"], Path(row["file"]), tuple(row["path"]))
                self.moves.append(Move(host_list, *(row[field] for field in Move._fields[1:])))
        except (ValueError, KeyError, TypeError):
            raise BadState(
                f"{self._path} is damaged. Copy the servers from mcp.json beside it "
                "back to your hosts, and delete it."
            ) from None


def _shared_length(one: str, other: str) -> int:
    """Return how many characters two texts begin alike with."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))
