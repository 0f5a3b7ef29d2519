"""Gemini CLI."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterwit.hosts import commands, shells
from afterwit.hosts.host import HookEvent, HookType, Host, folder
from afterwit.hosts.wiring import Part, Programs, command_hook, hooks, server

_HOOK_TYPES = {
    "SessionStart": HookType.SESSION_START,
    "BeforeAgent": HookType.PROMPT,
    "AfterTool": HookType.TOOL,
    "AfterAgent": HookType.TURN_END,
    "SessionEnd": HookType.SESSION_END,
}
_MATCHERS = {"AfterTool": "read_file|write_file|replace|run_shell_command"}


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    advice = "Gemini CLI starts servers only in folders that you trust."
    plugin_folder = "../extensions/afterwit"
    command_prefix = "/afterwit:"
    hook_types = _HOOK_TYPES
    # Context from the start hook gets into the prompt, and a resume then drops that whole prompt.
    primes_at_start = False

    def config_path(self) -> Path:
        return folder("GEMINI_CLI_HOME", "~") / ".gemini/settings.json"

    def wiring(self, programs: Programs) -> list[Part]:
        command = programs.hook_command(self.name, on_windows=shells.for_powershell)
        if programs.plugin_of:
            arguments = programs.hook_arguments(self.name)
            command = shells.for_sh_and_powershell(programs.hook, arguments)
        handler = command_hook(command, timeout=10_000)  # In milliseconds.
        return [
            *hooks(self.config_path(), self.hook_types, handler, matchers=_MATCHERS),
            server(self.config_path(), programs),
            *commands.as_toml(self.config_path().parent / "commands/afterwit"),
        ]

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        event = super().event(payload)
        if event is None:
            return None
        _, _, typed_by_the_user = event.prompt.rpartition("</hook_context>")
        return event._replace(prompt=typed_by_the_user)


HOST = Gemini()
