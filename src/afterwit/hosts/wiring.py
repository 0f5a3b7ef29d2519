"""The pieces that set-up puts into a host's files."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

PLUGIN_OPTION = "--plugin"
_NOT_INSTALLED = '{"systemMessage": "afterwit: the plugin needs afterwit-hook on PATH."}'


class Programs(NamedTuple):
    """How a host starts afterwit, and the tools that it may call without asking."""

    hook: str
    server: str
    approved_tools: Sequence[str]
    plugin_of: str = ""  # The host, if this is for its plugin. That yields to a set-up.

    def hook_command(self, *arguments: str) -> str:
        """Return a shell command that runs the hook and cannot fail.

        Any exit status but 0 shows as an error, and 2 blocks the prompt.
        """
        if self.plugin_of:
            return (
                f"{shlex.join([self.hook, *arguments, PLUGIN_OPTION])} || echo '{_NOT_INSTALLED}'"
            )
        return f"{shlex.join([self.hook, *arguments])} || true"


class Member(NamedTuple):
    """A key that is ours, in the JSON object or TOML table at `path`."""

    file: Path
    path: tuple[str, ...]
    key: str
    value: Mapping[str, object]

    @staticmethod
    def is_foreign(present: object) -> bool:
        """Return whether the entry in the file is one that set-up cannot have written.

        That is so if it starts the server through another program, such as `uvx`.
        """
        if not isinstance(present, Mapping):
            return False
        command = present.get("command")
        if not command:
            return False
        program = command[0] if isinstance(command, list) else command
        return "afterwit-mcp" not in str(program)

    def updates(self, present: Mapping[str, object]) -> dict[str, object]:
        """Return the keys to set in the entry that is in the file already.

        In a server's entry, what the user has added or chosen stays. One that they start in their
        own way is left whole.
        """
        command = self.value.get("command")
        is_a_server = bool(command)
        if not is_a_server:
            return {key: value for key, value in self.value.items() if present.get(key) != value}
        if self.is_foreign(present):
            return {}

        updates = {key: value for key, value in self.value.items() if key not in present}
        present_command = present.get("command")
        if isinstance(command, list) and isinstance(present_command, list):
            command = command + present_command[1:]  # Keep the user's arguments.
        if present_command != command:
            updates["command"] = command
        return updates


class Element(NamedTuple):
    """An item that is ours, in the JSON array at `path`.

    `is_ours` recognises it, also as an older set-up wrote it. Hosts group their hooks: with
    `group`, the item goes into a group of its own under that key, and is looked for in every group.
    """

    file: Path
    path: tuple[str, ...]
    value: object
    is_ours: Callable[[Any], bool]
    group: str = ""
    matcher: str = ""  # The tools to which its group is limited.


class OwnFile(NamedTuple):
    """A file that is all ours. `mark` is the text in it that says so."""

    file: Path
    text: str
    mark: str


class InitialText(NamedTuple):
    """What a JSON file must hold, if we are the ones who make it."""

    file: Path
    text: str


Part = Member | Element | OwnFile | InitialText


def hooks(
    file: Path,
    events: Iterable[str],
    handler: Mapping[str, object],
    *,
    grouped: bool = True,
    matchers: Mapping[str, str] = {},
) -> list[Part]:
    """Return the parts that run one handler on each of these events."""
    group = "hooks" if grouped else ""
    return [
        Element(file, ("hooks", event), handler, _is_our_hook, group, matchers.get(event, ""))
        for event in events
    ]


def command_hook(programs: Programs, host: str, timeout: int = 10) -> dict[str, object]:
    """Return a hook handler in Claude Code's format."""
    return {"type": "command", "command": programs.hook_command(host), "timeout": timeout}


def server(file: Path, programs: Programs, under: str = "mcpServers", **options: object) -> Member:
    """Return the part that lists afterwit as an MCP server."""
    arguments = [PLUGIN_OPTION, programs.plugin_of] if programs.plugin_of else []
    entry = {"command": programs.server, "args": arguments, **options}
    return Member(file, (under,), "afterwit", entry)


def _is_our_hook(handler: object) -> bool:
    if not isinstance(handler, dict):
        return False
    command = str(handler.get("command"))
    pattern = r"afterwit-hook(\.exe)?['\"]? [\w-]+( \|\| true)?$"
    return bool(re.search(pattern, command, re.IGNORECASE))
