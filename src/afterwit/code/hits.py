"""The results of a search."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Role(Enum):
    DEFINITION = "definition"  # Of the symbol that was asked for.
    USE = "use"  # A call of that symbol, or other code that names it.
    MATCH = "match"  # The lines of a file that fit the query's words best.


class Hit(NamedTuple):
    """One result of a search."""

    path: str  # From the project's root.
    line: int  # Of the snippet's first line. In a notebook, it counts from the cell's start.
    snippet: str
    symbol: str | None  # The definition that the line is in, such as `Cart.total`.
    role: Role
    cell: int | None = None  # In a notebook, from 1.

    def as_json(self) -> dict[str, object]:
        data = self._asdict() | {"role": self.role.value}
        if self.cell is None:
            del data["cell"]
        return data
