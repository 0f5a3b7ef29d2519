"""One JSON line or database row, read field by field. A refusal names its place and never quotes its text."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from datetime import datetime, timezone
from typing import NamedTuple

from afterwit.system.errors import BadFile

# As seconds this is past the year 5000, and as milliseconds it is 1973.
_SURELY_MILLISECONDS = 1e11


class Fields(NamedTuple):
    place: str
    values: dict[str, object]

    @classmethod
    def of(cls, place: str, pairs: Iterable[tuple[str, object]]) -> Fields:
        """Names are matched whatever their case and word separators."""
        fields = cls(place, {})
        for name, value in pairs:
            if fields.has(name):
                raise fields.refusal("a field is given twice")
            fields.values[_plain(name)] = value
        return fields

    def has(self, name: str) -> bool:
        return _plain(name) in self.values

    def text(self, name: str, *, required: bool = False) -> str:
        value = self.values.get(_plain(name))
        if isinstance(value, bool) or not isinstance(value, str | int | float | None):
            raise self.refusal(f"`{name}` is not text")
        if isinstance(value, float) and not math.isfinite(value):
            raise self.refusal(f"`{name}` is not a finite number")
        text = (
            ""
            if value is None
            else str(int(value) if isinstance(value, float) and value.is_integer() else value)
        )
        if required and not text.strip():
            raise self.refusal(f"`{name}` is missing or empty")
        return text.strip()

    def texts(self, name: str) -> tuple[str, ...]:
        """A list, which a database keeps as JSON. A lone text is a list of one."""
        value = self.values.get(_plain(name))
        if isinstance(value, str):
            try:
                value = json.loads(value) if value.lstrip().startswith("[") else [value]
            except (ValueError, RecursionError):
                raise self.refusal(f"`{name}` is not a list of texts") from None
        if value is None:
            return ()
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise self.refusal(f"`{name}` is not a list of texts")
        return tuple(filter(str.strip, value))

    def day(self, name: str) -> str:
        """The UTC date of a Unix time."""
        if not (text := self.text(name)):
            return ""
        try:
            seconds = float(text) / (1000 if float(text) > _SURELY_MILLISECONDS else 1)
            return datetime.fromtimestamp(seconds, timezone.utc).date().isoformat()
        except (ValueError, OverflowError, OSError):
            raise self.refusal(f"`{name}` is not a Unix time") from None

    def refusal(self, problem: str) -> BadFile:
        return refusal(self.place, problem)


def refusal(place: str, problem: str) -> BadFile:
    return BadFile(f"{place}: {problem}. Nothing was imported: put that right, then try again.")


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()
