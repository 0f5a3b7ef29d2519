"""Reading a tool call's arguments."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from afterwit.system.errors import BadInput


class Arguments:
    """A call's arguments, each read as the type that the tool wants. A bad one raises BadInput.

    Models send numbers as strings and nulls for "none", so those are taken as meant.
    """

    def __init__(self, given: Mapping[str, object], required: Iterable[str]) -> None:
        self._given = {name: value for name, value in given.items() if value is not None}
        self.require(required)

    def require(self, names: Iterable[str]) -> None:
        """Raise unless all of these arguments were given."""
        for name in names:
            if name not in self._given:
                raise BadInput(f"The argument `{name}` is missing.")

    def raw(self, name: str) -> object:
        """Return an argument unchecked, or None if it is missing."""
        return self._given.get(name)

    def text(self, name: str) -> str:
        value = self._given.get(name, "")
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise BadInput(f"`{name}` must be a string.")
        return str(value)

    def choice(self, name: str, *allowed: str) -> str:
        """Return one of the allowed words. The first is the default."""
        value = self.text(name).strip().lower() or allowed[0]
        if value not in allowed:
            raise BadInput(f"`{name}` must be one of: {', '.join(allowed)}.")
        return value

    def flag(self, name: str) -> bool:
        return str(self._given.get(name)).lower() == "true"

    def path(self, name: str) -> Path | None:
        text = self.text(name)
        if not text:
            return None
        return Path(text).expanduser()

    def count(self, name: str) -> int | None:
        """Return a whole number, or None for the default if it is missing or zero."""
        value = str(self._given.get(name, "")).removesuffix(".0") or "0"
        if not value.isdecimal() or len(value) > 15:
            raise BadInput(f"`{name}` must be a whole number above 0, of 15 digits at most.")
        return int(value) or None

    def tags(self) -> tuple[str, ...]:
        tags = self._given.get("tags", [])
        if isinstance(tags, str):
            tags = _as_array(tags)
        if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
            raise BadInput('`tags` must be an array of strings, or "a,b".')
        return tuple(tag for tag in tags if tag.strip())


def _as_array(text: str) -> object:
    """Return the array that a model has sent as JSON text, or else an array of that one text."""
    with suppress(ValueError, RecursionError):
        if text.lstrip().startswith("["):
            return json.loads(text)
    return [text]
