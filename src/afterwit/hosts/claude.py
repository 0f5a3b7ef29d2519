"""Claude Code."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from operator import eq
from pathlib import Path
from typing import Any

from afterwit.hosts import commands
from afterwit.hosts.host import HookEvent, HookType, Host, folder
from afterwit.hosts.wiring import Element, Part, Programs, command_hook, hooks, server

_HOOK_TYPES = {
    **Host.hook_types,
    "StopFailure": HookType.TURN_END,  # It comes instead of `Stop` when the API fails.
    "PreToolUse": HookType.TOOL,
    "SubagentStart": HookType.SUBAGENT_START,
    "CwdChanged": HookType.MOVED,
    "PostToolUse": HookType.MOVED,
}
_MOVING_TOOL = "EnterWorktree"  # It changes the folder without a `CwdChanged`.
_MATCHERS = {
    "PreToolUse": "Read|Edit|MultiEdit|Write|NotebookEdit|Bash",
    "PostToolUse": _MOVING_TOOL,
}


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    program = "claude"
    hook_types = _HOOK_TYPES
    plugin_folder = "plugins/cache/afterwit/afterwit"
    command_prefix = "/afterwit:"
    moves_subagents = True
    silent_events = ("SessionEnd", "StopFailure")

    def config_path(self) -> Path:
        return folder("CLAUDE_CONFIG_DIR", "~/.claude")

    def wiring(self, programs: Programs) -> list[Part]:
        settings_file = self.config_path() / "settings.json"
        servers_file = folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json"
        handler = self._handler(programs)
        parts = hooks(settings_file, self.hook_types, handler, matchers=_MATCHERS)
        for tool in programs.approved_tools:
            rule = f"mcp__afterwit__{tool}"
            parts.append(Element(settings_file, ("permissions", "allow"), rule, partial(eq, rule)))
        # Without `alwaysLoad` the tools hide behind a tool search, and the model does not think of
        # them.
        parts.append(server(servers_file, programs, type="stdio", alwaysLoad=True))
        return [*parts, *commands.as_markdown(self.config_path() / "commands/afterwit")]

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        event = super().event(payload)
        tool = payload.get("tool_name", _MOVING_TOOL)
        if event and event.name == "PostToolUse" and tool != _MOVING_TOOL:
            return event._replace(type=HookType.TOOL)  # The user has widened the matcher.
        return event

    def _handler(self, programs: Programs) -> dict[str, object]:
        # With `args` there is no shell. On Windows that would be Git's or else PowerShell.
        if programs.is_windows or programs.plugin_of:
            return command_hook(programs.hook, args=programs.hook_arguments(self.name))
        return command_hook(programs.hook_command(self.name))


HOST = Claude()
