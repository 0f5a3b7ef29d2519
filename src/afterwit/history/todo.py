"""Following the list of tasks that an agent keeps with its host's tool."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from afterwit.transcripts.rows import Row

_DONE = ("completed", "cancelled", "deleted")
# The tools that write the whole list, with the key of the list and that of an item's text.
_WHOLE_LIST = {
    "TodoWrite": ("todos", "content"),
    "todowrite": ("todos", "content"),
    "write_todos": ("todos", "description"),
    "update_plan": ("plan", "step"),
}


class TodoList:
    def __init__(self) -> None:
        self._open: dict[str, str] = {}
        self._created = 0

    @property
    def open_items(self) -> list[str]:
        return list(self._open.values())

    def follow(self, call: Row, *, may_add: bool) -> None:
        """Apply a call of any tool. Without `may_add`, it can only close items."""
        known = set(self._open.values())
        with suppress(AttributeError, LookupError, TypeError):  # No host promises a format.
            self._apply(call.tool, call.arguments)
        if not may_add:
            self._open = {key: text for key, text in self._open.items() if text in known}

    def _apply(self, tool: str, arguments: Any) -> None:
        if tool in _WHOLE_LIST:
            list_key, text_key = _WHOLE_LIST[tool]
            items = (item for item in arguments[list_key] if item.get("status") not in _DONE)
            self._open = {f"item {at}": str(item[text_key]) for at, item in enumerate(items)}
        elif tool == "TaskCreate":  # Claude Code numbers these from 1.
            self._created += 1
            self._open[str(self._created)] = str(arguments["subject"])
        elif tool == "TaskUpdate" and arguments.get("status") in _DONE:
            self._open.pop(str(arguments["taskId"]))
