"""What the user has said may run, or be shown to an agent. Each yes is for one exact text."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from afterwit.notes.dates import today
from afterwit.state import State


class Trust:
    def __init__(self, home: Path) -> None:
        self._state = State(home, patience=2)

    def has(self, digest: str) -> bool:
        return bool(self._state.rows("SELECT 1 FROM trusted WHERE digest = ?", digest))

    def give(self, digests: Iterable[str]) -> None:
        with self._state.change() as database:
            database.executemany("REPLACE INTO trusted VALUES (?, ?)", ((digest, today()) for digest in digests))

    def withdraw(self, digests: Iterable[str]) -> None:
        with self._state.change() as database:
            database.executemany("DELETE FROM trusted WHERE digest = ?", ((digest,) for digest in digests))
