"""Codex CLI."""

from __future__ import annotations

from pathlib import Path

from afterwit.hosts import commands, shells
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
_NOT_INSTALLED = '{"systemMessage": "afterwit: the plugin needs afterwit-hook on PATH."}'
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
        handler = self._handler(programs, timeout=10)
        quick_handler = self._handler(programs, timeout=3)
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

    def _handler(self, programs: Programs, timeout: int) -> dict[str, object]:
        # Trust is bound to a hook's command and timeout, so neither may change in an upgrade.
        arguments = programs.hook_arguments(self.name)
        command = shells.for_sh(programs.hook, arguments)
        if programs.plugin_of:
            command = f"{programs.hook} {' '.join(arguments)} || echo '{_NOT_INSTALLED}'"
        if programs.is_windows or programs.plugin_of:
            on_windows = shells.for_powershell(programs.hook, arguments)
            return command_hook(command, timeout, commandWindows=on_windows)
        return command_hook(command, timeout)


HOST = Codex()
