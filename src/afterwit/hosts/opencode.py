"""OpenCode. It has no command hooks, so a plugin calls ours with payloads like Claude Code's."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterwit.hosts import commands
from afterwit.hosts.host import HookEvent, HookType, Host, folder
from afterwit.hosts.wiring import Member, OwnFile, Part, Programs

_HOOK_TYPES = {
    **Host.hook_types,
    "PostToolUse": HookType.TOOL,
    "SubagentStart": HookType.SUBAGENT_START,
    "SubagentStop": HookType.SUBAGENT_END,
}


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    hook_types = _HOOK_TYPES
    command_prefix = "/afterwit-"
    primes_at_start = False

    def config_path(self) -> Path:
        return folder("XDG_CONFIG_HOME", "~/.config") / "opencode"

    def wiring(self, programs: Programs) -> list[Part]:
        config = self.config_path() / "opencode.jsonc"
        if not config.exists():
            config = self.config_path() / "opencode.json"
        template = Path(__file__).with_name("opencode.js").read_text("utf-8")
        plugin = template.replace('"afterwit-hook"', json.dumps(programs.hook))
        return [
            OwnFile(
                self.config_path() / "plugins/afterwit.js", plugin, mark=plugin.partition("\n")[0]
            ),
            *commands.as_markdown(self.config_path() / "commands", prefix="afterwit-"),
            Member(config, ("mcp",), "afterwit", {"type": "local", "command": [programs.server]}),
        ]

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        return super().event({"transcript_path": str(database()), **payload})


def database() -> Path:
    """Return the file of its sessions. `OPENCODE_DB` is a name in its data folder, or a path."""
    data_folder = folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
    return data_folder / (os.environ.get("OPENCODE_DB") or "opencode.db")


HOST = OpenCode()
