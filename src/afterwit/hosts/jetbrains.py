"""JetBrains' Junie, as its documentation and its users describe it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from afterwit.hosts import shells
from afterwit.hosts.host import HookEvent, HookType, Host, Reply, folder
from afterwit.hosts.wiring import Part, Programs, command_hook, hooks, server


class JetBrains(Host):
    name = "jetbrains"
    title = "Junie"
    program = "junie"
    advice = (
        "For JetBrains AI Assistant, paste the contents of ~/.junie/mcp/mcp.json "
        "into its MCP settings page."
    )
    folder_keys = ("project_path",)  # Its `cwd` is its own config folder.
    names_session_at_end = False
    primes_at_start = False
    shows_warnings = False

    def config_path(self) -> Path:
        return folder("JUNIE_HOME", "~/.junie")

    def wiring(self, programs: Programs) -> list[Part]:
        handler = command_hook(programs.hook_command(self.name, on_windows=shells.for_cmd))
        return [
            *hooks(self.config_path() / "config.json", self.hook_types, handler),
            server(self.config_path() / "mcp/mcp.json", programs),
        ]

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        # At a turn's end, context would make the agent go on.
        if event.type is HookType.PROMPT and reply.context:
            return {"additionalContext": reply.context}
        return {}


HOST = JetBrains()
