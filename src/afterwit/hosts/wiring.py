"""The pieces that set-up puts into a host's files."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.hosts import shells

PLUGIN_OPTION = "--plugin"
_Shell = Callable[[str, Sequence[str]], str]


class Programs(NamedTuple):
    """How a host starts afterwit, and the tools that it may call without asking."""

    hook: str
    server: str
    approved_tools: Sequence[str]
    plugin_of: str = ""  # The host, if this is for its plugin. That yields to a set-up.
    is_windows: bool = os.name == "nt"

    def hook_arguments(self, *arguments: str) -> list[str]:
        return [*arguments, PLUGIN_OPTION] if self.plugin_of else [*arguments]

    def hook_command(self, *arguments: str, on_windows: _Shell = shells.for_sh) -> str:
        """Return a command that runs the hook: for sh, or for the host's shell on Windows."""
        shell = on_windows if self.is_windows else shells.for_sh
        return shell(self.hook, self.hook_arguments(*arguments))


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
        if self.value.get("args") and not present.get("args"):  # An older set-up wrote none.
            updates["args"] = self.value["args"]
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
    """What a JSON file starts with if we make it. A file that lacks one of its keys gets that."""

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
        Element(file, ("hooks", event), handler, shells.is_our_hook, group, matchers.get(event, ""))
        for event in events
    ]


def command_hook(command: str, timeout: int = 10, **more: object) -> dict[str, object]:
    """Return a hook handler in Claude Code's format."""
    return {"type": "command", "command": command, **more, "timeout": timeout}


def server(
    file: Path,
    programs: Programs,
    under: str = "mcpServers",
    *,
    workspace: str = "",
    **options: object,
) -> Member:
    """Return the part that lists afterwit as an MCP server.

    `workspace` is for a host that starts its servers outside the project.
    """
    arguments = [PLUGIN_OPTION, programs.plugin_of] if programs.plugin_of else []
    if workspace:
        arguments += ["--workspace", workspace]
    entry = {"command": programs.server, "args": arguments, **options}
    return Member(file, (under,), "afterwit", entry)
