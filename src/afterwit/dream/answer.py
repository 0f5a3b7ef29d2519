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
_MAX_OPERATIONS = 500
_MAX_STARTS = 200  # How many places in a text are tried as the start of the answer.
_ANSWER_START = re.compile(r'\{\s*"(?:task|operations)"')


class Refused(Exception):
    """Raised when one operation fails a check. The others are still applied."""


class Answer(NamedTuple):
    """The id of a task, and the unchecked operations that a model asks for."""

    task: str
    operations: Sequence[object]

    @classmethod
    def of(cls, task: object, operations: object) -> Answer:
        """Build an answer from its two JSON values."""
        if isinstance(operations, str):  # Models do send a list as its JSON text.
            with suppress(ValueError, RecursionError):
                operations = json.loads(operations)
        if not isinstance(operations, list):
            raise BadInput(
                "The answer has no list of `operations`. "
                "If there is nothing to do, give an empty one."
            )
        if len(operations) > _MAX_OPERATIONS:
            raise TooLarge(
                f"An answer may have {_MAX_OPERATIONS} operations at most. Nothing was changed."
            )
        task_id = task.strip() if isinstance(task, str) else ""
        return cls(task_id, operations)

    @classmethod
    def in_text(cls, text: str) -> Answer:
        """Read the last JSON object with `operations` in a text.

        Any thinking, code fence or sentence around it is ignored.
        """
        if len(text) > MAX_BYTES:
            raise TooLarge(
                f"An answer may have {MAX_BYTES:,} characters at most. Nothing was changed."
            )
        if not text.lstrip().startswith("{"):
            text = text.rpartition("</think>")[2]
        decoder = json.JSONDecoder(strict=False)
        cause = "there is no JSON object with `operations` in it"
        for start in _possible_starts(text):
            try:
                value, _ = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                cause = f"its JSON is broken or cut short ({error})"
                continue
            if isinstance(value, dict) and "operations" in value:
                return cls.of(value.get("task"), value["operations"])
        raise BadInput(f"The answer cannot be read: {cause}.")


class Fields:
    """Checked access to one JSON object of an answer, such as an operation or a quote."""

    def __init__(self, given: object) -> None:
        if not isinstance(given, Mapping):
            raise Refused("it is not a JSON object")
        self._given = given

    def text(self, name: str, default: str | None = None) -> str:
        """Return a field as one line of text. Without a default, it is required."""
        value = self._given.get(name)
        if value in (None, "") and default is not None:
            return default
        if not isinstance(value, str | int) or not str(value).strip():
            raise Refused(f"it has no `{name}`")
        return one_line(str(value))

    def items(self, name: str) -> list[object]:
        """Return a field as a list. A single value counts as a list of one."""
        value = self._given.get(name) or []
        if isinstance(value, list):
            return value
        return [value]

    def ids(self, name: str) -> list[str]:
        """Return a field as a list of distinct ids in lower case."""
        ids = (str(item).strip().lower() for item in self.items(name))
        return list(dict.fromkeys(ids))


def _possible_starts(text: str) -> list[int]:
    """Return the offsets at which an answer may begin: the last first, then the first brace."""
    starts = [match.start() for match in _ANSWER_START.finditer(text)]
    starts = starts[-_MAX_STARTS:]
    starts.reverse()
    if "{" in text:
        starts.append(text.index("{"))
    return starts
