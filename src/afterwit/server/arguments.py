"""A tool call's arguments. Models send numbers as strings and nulls for "none", so those are taken as meant."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from afterwit.system.errors import BadInput


class Arguments:
    def __init__(self, given: Mapping[str, object], required: Iterable[str]) -> None:
        self._given = {name: value for name, value in given.items() if value is not None}
        self.require(required)

    def require(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self._given]:
            raise BadInput(f"The argument `{missing[0]}` is missing.")

    def raw(self, name: str) -> object:
        return self._given.get(name)

    def text(self, name: str) -> str:
        value = self._given.get(name, "")
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise BadInput(f"`{name}` must be a string.")
        return str(value)

    def choice(self, name: str, *allowed: str) -> str:
        """The first of those allowed is the default."""
        value = self.text(name).strip().lower() or allowed[0]
        if value not in allowed:
            raise BadInput(f"`{name}` must be one of: {', '.join(allowed)}.")
        return value

    def flag(self, name: str) -> bool:
        return str(self._given.get(name)).lower() == "true"

    def path(self, name: str) -> Path | None:
        return Path(text).expanduser() if (text := self.text(name)) else None

    def count(self, name: str) -> int | None:
        """Zero means the default."""
        value = str(self._given.get(name, "")).removesuffix(".0") or "0"
        if not value.isdecimal() or len(value) > 15:
            raise BadInput(f"`{name}` must be a whole number above 0, of 15 digits at most.")
        return int(value) or None

    def tags(self) -> tuple[str, ...]:
        value = self._given.get("tags", [])
        tags = [value] if isinstance(value, str) else value
        if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
            raise BadInput('`tags` must be an array of strings, or "a,b".')
        return tuple(filter(str.strip, tags))
