"""Reading a model's answer. Nothing in it is trusted to have the right shape."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from afterwit.notes.note import one_line
from afterwit.system.errors import BadInput, TooLarge

MAX_BYTES = 1_000_000
_MOST_OPERATIONS = 500
_MOST_STARTS = 200


class Refused(Exception):
    """Raised when one operation fails a check. The others still land."""


class Answer(NamedTuple):
    task: str
    operations: Sequence[object]

    @classmethod
    def of(cls, task: object, operations: object) -> Answer:
        if isinstance(operations, str):  # Models do send a list as its JSON text.
            with suppress(ValueError, RecursionError):
                operations = json.loads(operations)
        if not isinstance(operations, list):
            raise BadInput(
                "The answer has no list of `operations`. If there is nothing to do, give an empty one."
            )
        if len(operations) > _MOST_OPERATIONS:
            raise TooLarge(
                f"An answer may have {_MOST_OPERATIONS} operations at most. Nothing was changed."
            )
        return cls(task.strip() if isinstance(task, str) else "", operations)

    @classmethod
    def in_text(cls, text: str) -> Answer:
        """The last JSON object with `operations`, past any thinking, fence or sentence around it."""
        if len(text) > MAX_BYTES:
            raise TooLarge(
                f"An answer may have {MAX_BYTES:,} characters at most. Nothing was changed."
            )
        if not text.lstrip().startswith("{"):
            text = text.rpartition("</think>")[2]
        decoder = json.JSONDecoder(strict=False)
        starts = [found.start() for found in re.finditer(r'\{\s*"(?:task|operations)"', text)]
        cause = "there is no JSON object with `operations` in it"
        for start in [*reversed(starts[-_MOST_STARTS:]), text.find("{")]:
            try:
                found, _ = decoder.raw_decode(text, max(start, 0))
            except (ValueError, RecursionError) as error:
                cause = f"its JSON is broken or cut short ({error})" if start >= 0 else cause
                continue
            if isinstance(found, dict) and "operations" in found:
                return cls.of(found.get("task"), found["operations"])
        raise BadInput(f"The answer cannot be read: {cause}.")


class Fields:
    """One object of an answer."""

    def __init__(self, given: object) -> None:
        if not isinstance(given, Mapping):
            raise Refused("it is not a JSON object")
        self._given = given

    def text(self, name: str, default: str | None = None) -> str:
        value = self._given.get(name)
        if value in (None, "") and default is not None:
            return default
        if not isinstance(value, str | int) or not str(value).strip():
            raise Refused(f"it has no `{name}`")
        return one_line(str(value))

    def items(self, name: str) -> list[object]:
        value = self._given.get(name) or []
        return value if isinstance(value, list) else [value]

    def ids(self, name: str) -> list[str]:
        return [*dict.fromkeys(str(each).strip().lower() for each in self.items(name))]
