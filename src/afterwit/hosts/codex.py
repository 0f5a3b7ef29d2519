"""Codex CLI."""

from __future__ import annotations

from pathlib import Path

from afterwit.hosts.host import Host, folder
from afterwit.hosts.wiring import Part, Programs, command_hook, hooks, server

# Codex passes a server only the variables that are named.
_VARIABLES = [
    *(f"AFTERWIT_{name}" for name in ("HOME", "DRIVE", "PROFILE", "MCP_PROMOTE")),
    "DEVIN_MEMORY_MCP_PROMOTE",
]


class Codex(Host):
    name, title, program = "codex", "Codex", "codex"
    advice = (
        "Codex runs no hook until you trust it: start Codex, and approve afterwit's under /hooks."
    )

    def sign(self) -> Path:
        return folder("CODEX_HOME", "~/.codex")

    def wiring(self, programs: Programs) -> list[Part]:
        """Trust is bound to a hook's command and timeout, so neither may change in an upgrade."""
        file = self.sign() / "hooks.json"
        return [
            *hooks(
                file,
                ("SessionStart", "UserPromptSubmit", "Stop"),
                command_hook(programs, self.name),
            ),
            *hooks(file, ("SessionEnd",), command_hook(programs, self.name, timeout=3)),
            server(
                self.sign() / "config.toml",
                programs,
                "mcp_servers",
                required=True,  # With the next key, so that the first turn has the tools, and not behind a search.
                omit_tools_from=["deferred"],
                env_vars=_VARIABLES,
                tools={tool: {"approval_mode": "approve"} for tool in programs.approved_tools},
            ),
        ]


HOST = Codex()
