"""What the user has said may run, or be shown to an agent. Each yes is for one exact text."""

from __future__ import annotations

from pathlib import Path

from afterwit.config.state import State


class Trust:
    def __init__(self, home: Path) -> None:
        self._state = State(home, timeout=2)

    def has(self, digest: str) -> bool:
        return bool(self._state.rows("SELECT 1 FROM trusted WHERE digest = ?", digest))

    def give(self, digest: str, origin: Path, name: str) -> None:
        with self._state.change() as database:
            database.execute("REPLACE INTO trusted VALUES (?, ?, ?)", (digest, str(origin), name))

    def withdraw(self, origin: Path, name: str) -> list[str]:
        """From every version of that entry or tool, or of all in that file. Returns their names."""
        where, values = "WHERE origin = ? AND ? IN ('', name)", (str(origin), name)
        if names := [
            name
            for (name,) in self._state.rows(f"SELECT DISTINCT name FROM trusted {where}", *values)
        ]:
            with self._state.change() as database:
                database.execute(f"DELETE FROM trusted {where}", values)
        return names
