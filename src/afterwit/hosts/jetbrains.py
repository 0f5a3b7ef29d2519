"""JetBrains' Junie, as its documentation describes it."""

from __future__ import annotations

from pathlib import Path

from afterwit.hosts.host import Host
from afterwit.hosts.wiring import Part, Programs, command_hook, hooks, server


class JetBrains(Host):
    name = "jetbrains"
    title = "Junie"
    program = "junie"
    advice = (
        "For JetBrains AI Assistant, paste the contents of ~/.junie/mcp/mcp.json "
        "into its MCP settings page."
    )

    def config_path(self) -> Path:
        return Path.home() / ".junie"

    def wiring(self, programs: Programs) -> list[Part]:
        return [
            *hooks(
                self.config_path() / "config.json",
                self.hook_types,
                command_hook(programs, self.name),
            ),
            server(self.config_path() / "mcp/mcp.json", programs),
        ]


HOST = JetBrains()
