"""What a reader makes of a source."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.memory.model.imports import Record


class Reading(NamedTuple):
    """`notices` say what the source has that no record does."""

    format: str
    records: list[Record]
    notices: tuple[str, ...] = ()
