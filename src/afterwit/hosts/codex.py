"""Codex CLI."""

from __future__ import annotations

from pathlib import Path

from afterwit.hosts import commands
from afterwit.hosts.host import HookType, Host, folder
from afterwit.hosts.wiring import Part, Programs, command_hook, hooks, server

# Codex passes a server only the variables that are named.
_VARIABLES = [
    "AFTERWIT_HOME",
    "AFTERWIT_DRIVE",
    "AFTERWIT_PROFILE",
    "AFTERWIT_HISTORY",
    "AFTERWIT_MCP_PROMOTE",
    "DEVIN_MEMORY_MCP_PROMOTE",
]
_HOOK_TYPES = {
    **Host.hook_types,
    "Interrupt": HookType.TURN_END,
    "PreToolUse": HookType.TOOL,
    "SubagentStart": HookType.SUBAGENT_START,
    "SubagentStop": HookType.SUBAGENT_END,
}


class Codex(Host):
    name = "codex"
    title = "Codex"
    program = "codex"
    plugin_folder = "plugins/cache/afterwit/afterwit"
    command_prefix = "$afterwit:"
    hook_types = _HOOK_TYPES
    advice = (
        "Codex runs no hook until you trust it: start Codex, and approve afterwit's under /hooks."
    )

    def config_path(self) -> Path:
        return folder("CODEX_HOME", "~/.codex")

    def wiring(self, programs: Programs) -> list[Part]:
        # Trust is bound to a hook's command and timeout, so neither may change in an upgrade.
        handler = command_hook(programs, self.name)
        quick_handler = command_hook(programs, self.name, timeout=3)
        hooks_file = self.config_path() / "hooks.json"
        return [
            *hooks(
                hooks_file, ("SessionStart", "UserPromptSubmit", "Stop", "SubagentStop"), handler
            ),
            *hooks(hooks_file, ("PreToolUse", "SubagentStart"), handler),
            *hooks(hooks_file, ("SessionEnd", "Interrupt"), quick_handler),
            *commands.as_skills(self.config_path() / "skills", prefix="afterwit:"),
            server(
                self.config_path() / "config.toml",
                programs,
                "mcp_servers",
                # These two give the first turn the tools, and keep them out from behind a search.
                required=True,
                omit_tools_from=["deferred"],
                env_vars=_VARIABLES,
                tools={tool: {"approval_mode": "approve"} for tool in programs.approved_tools},
            ),
        ]


HOST = Codex()
