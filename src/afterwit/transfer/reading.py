"""The result of reading a source."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.memory.model.imports import Record


class Reading(NamedTuple):
    """A source's format and records. `notices` say what it holds that was left out."""

    format: str
    records: list[Record]
    notices: tuple[str, ...] = ()
