"""One JSON line or database row, read field by field.

A refusal names the place of the line or row, and never quotes its text.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from typing import NamedTuple

from afterwit.notes.dates import day_of
from afterwit.system.errors import BadFile

# As seconds this is past the year 5000, and as milliseconds it is 1973.
_SURELY_MILLISECONDS = 1e11


class Fields(NamedTuple):
    """The values of one line or row. `place` is its file and number."""

    place: str
    values: dict[str, object]

    @classmethod
    def of(cls, place: str, pairs: Iterable[tuple[str, object]]) -> Fields:
        """Collect names and values. Names match whatever their case and word separators."""
        fields = cls(place, {})
        for name, value in pairs:
            if fields.has(name):
                raise fields.refusal("a field is given twice")
            fields.values[_normalised(name)] = value
        return fields

    def has(self, name: str) -> bool:
        return _normalised(name) in self.values

    def text(self, name: str, *, required: bool = False) -> str:
        """Return a text or a number as stripped text. A missing one is empty, unless required."""
        value = self.values.get(_normalised(name))
        if isinstance(value, bool) or not isinstance(value, str | int | float | None):
            raise self.refusal(f"`{name}` is not text")
        if isinstance(value, float) and not math.isfinite(value):
            raise self.refusal(f"`{name}` is not a finite number")
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        text = "" if value is None else str(value).strip()
        if required and not text:
            raise self.refusal(f"`{name}` is missing or empty")
        return text

    def texts(self, name: str) -> tuple[str, ...]:
        """Return a list of texts, which a database keeps as JSON. A lone text is a list of one."""
        value = self.values.get(_normalised(name))
        if isinstance(value, str) and value.lstrip().startswith("["):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                raise self.refusal(f"`{name}` is not a list of texts") from None
        elif isinstance(value, str):
            value = [value]
        if value is None:
            return ()
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise self.refusal(f"`{name}` is not a list of texts")
        return tuple(item for item in value if item.strip())

    def nested(self, name: str) -> dict[str, str]:
        """Return an object whose values are texts. A missing one is empty."""
        pairs = self.values.get(_normalised(name), ())
        if not isinstance(pairs, tuple) or not all(isinstance(text, str) for _, text in pairs):
            raise self.refusal(f"`{name}` is not an object of texts")
        return dict(pairs)

    def day(self, name: str) -> str:
        """Return the local date of a Unix time in seconds or milliseconds. Empty if missing."""
        text = self.text(name)
        if not text:
            return ""
        try:
            seconds = float(text)
            if seconds > _SURELY_MILLISECONDS:
                seconds /= 1000
            return day_of(seconds)
        except (ValueError, OverflowError, OSError):
            raise self.refusal(f"`{name}` is not a Unix time") from None

    def refusal(self, problem: str) -> BadFile:
        return refusal(self.place, problem)


def refusal(place: str, problem: str) -> BadFile:
    """Return the error that stops an import because of a problem at this place."""
    return BadFile(f"{place}: {problem}. Nothing was imported: put that right, then try again.")


def _normalised(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()
