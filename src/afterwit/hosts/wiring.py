"""The pieces that set-up puts into a host's files."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple


class Programs(NamedTuple):
    """How a host starts afterwit, and the tools that it may call without asking."""

    hook: str
    server: str
    approved_tools: Sequence[str]

    def hook_command(self, *arguments: str) -> str:
        """Any exit status but 0 shows as an error, and 2 blocks the prompt."""
        return f"{shlex.join([self.hook, *arguments])} || true"


class Member(NamedTuple):
    """A key that is ours, in the JSON object or TOML table at `path`."""

    file: Path
    path: tuple[str, ...]
    key: str
    value: Mapping[str, object]

    @staticmethod
    def is_foreign(present: object) -> bool:
        """A server that is started through another program, such as `uvx`, is none that set-up wrote."""
        command = present.get("command") if isinstance(present, Mapping) else None
        return bool(command) and "afterwit-mcp" not in str(
            command[0] if isinstance(command, list) else command
        )

    def updates(self, present: Mapping[str, object]) -> dict[str, object]:
        """What the user has added or chosen stays, and a server that they start in their own way is left whole."""
        ours, theirs = self.value.get("command"), present.get("command")
        if not ours:
            return {key: value for key, value in self.value.items() if present.get(key) != value}
        if self.is_foreign(present):
            return {}
        command = (
            [*ours, *theirs[1:]] if isinstance(ours, list) and isinstance(theirs, list) else ours
        )
        missing = {key: value for key, value in self.value.items() if key not in present}
        return missing | ({"command": command} if theirs != command else {})


class Element(NamedTuple):
    """An item that is ours, in the JSON array at `path`.

    `is_ours` knows it also as an older set-up wrote it. Hosts group their hooks: with `group`, the item goes into a
    group of its own under that key, and is looked for in every group.
    """

    file: Path
    path: tuple[str, ...]
    value: object
    is_ours: Callable[[Any], bool]
    group: str = ""


class OwnFile(NamedTuple):
    """A file that is all ours. Its first line says so."""

    file: Path
    text: str


class Blank(NamedTuple):
    """What a JSON file must hold, if we are the ones who make it."""

    file: Path
    text: str


Part = Member | Element | OwnFile | Blank


def hooks(
    file: Path, events: Iterable[str], handler: Mapping[str, object], *, grouped: bool = True
) -> list[Part]:
    return [
        Element(file, ("hooks", event), handler, _is_our_hook, "hooks" * grouped)
        for event in events
    ]


def command_hook(programs: Programs, host: str, timeout: int = 10) -> dict[str, object]:
    return {"type": "command", "command": programs.hook_command(host), "timeout": timeout}


def server(file: Path, programs: Programs, under: str = "mcpServers", **more: object) -> Member:
    return Member(file, (under,), "afterwit", {"command": programs.server, "args": [], **more})


def _is_our_hook(handler: object) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return bool(
        re.search(r"afterwit-hook(\.exe)?['\"]? [\w-]+( \|\| true)?$", str(command), re.IGNORECASE)
    )
