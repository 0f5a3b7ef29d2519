"""What the user has said may run, or be shown to an agent. Each yes is for one exact text."""

from __future__ import annotations

from pathlib import Path

from afterwit.config.state import State


class Trust:
    """The digests of the trusted server entries and tools, as kept in `state.db`."""

    def __init__(self, home: Path) -> None:
        self._state = State(home, timeout=2)

    def has(self, digest: str) -> bool:
        return bool(self._state.rows("SELECT 1 FROM trusted WHERE digest = ?", digest))

    def give(self, digest: str, origin: Path, name: str) -> None:
        """Trust one version of the entry or tool `name`, which comes from the file `origin`."""
        with self._state.change() as database:
            database.execute("REPLACE INTO trusted VALUES (?, ?, ?)", (digest, str(origin), name))

    def withdraw(self, origin: Path, name: str) -> list[str]:
        """Stop trusting every version of an entry or tool, and return the names affected.

        An empty `name` stands for all that come from the file `origin`.
        """
        where = "WHERE origin = ? AND ? IN ('', name)"
        values = (str(origin), name)
        rows = self._state.rows(f"SELECT DISTINCT name FROM trusted {where}", *values)
        names = [trusted_name for (trusted_name,) in rows]
        if names:
            with self._state.change() as database:
                database.execute(f"DELETE FROM trusted {where}", values)
        return names
