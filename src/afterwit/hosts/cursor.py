"""Cursor, as its documentation describes it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from afterwit.hosts.host import HookEvent, HookType, Host, Reply
from afterwit.hosts.wiring import InitialText, Part, Programs, hooks, server

_OWN_HOOK_TYPES = {
    "sessionStart": HookType.SESSION_START,
    "beforeSubmitPrompt": HookType.PROMPT,
    "stop": HookType.TURN_END,
    "sessionEnd": HookType.SESSION_END,
}


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    program = "cursor-agent"
    hook_types = {**Host.hook_types, **_OWN_HOOK_TYPES}  # noqa: RUF012
    runs_claudes_hooks = True
    shows_warnings = False

    def config_path(self) -> Path:
        return Path.home() / ".cursor"

    def wiring(self, programs: Programs) -> list[Part]:
        hooks_file = self.config_path() / "hooks.json"
        handler = {"command": self._hook_command(programs), "timeout": 10}
        return [
            InitialText(hooks_file, '{\n  "version": 1\n}\n'),
            *hooks(hooks_file, _OWN_HOOK_TYPES, handler, grouped=False),
            server(self.config_path() / "mcp.json", programs),
        ]

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        output: dict[str, object] = {}
        if event.type is HookType.PROMPT:
            output["continue"] = True
        if reply.context:
            output["additional_context"] = reply.context
        return output

    def _hook_command(self, programs: Programs) -> str:
        if os.name == "nt":  # There it runs in PowerShell.
            escaped = programs.hook.replace("'", "''")
            return f"& '{escaped}' cursor"
        return programs.hook_command(self.name)


HOST = Cursor()
