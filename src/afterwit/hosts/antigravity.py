"""Antigravity, as its documentation and its users describe it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from afterwit.hosts import shells
from afterwit.hosts.host import HookEvent, HookType, Host, Reply
from afterwit.hosts.wiring import Member, Part, Programs, server

_HOOK_TYPES = {
    "SessionStart": HookType.SESSION_START,
    "PreInvocation": HookType.PROMPT,
    "Stop": HookType.TURN_END,
}


class Antigravity(Host):
    name = "antigravity"
    title = "Antigravity"
    program = "agy"
    hook_types = _HOOK_TYPES
    folder_keys = ("workspacePaths",)
    primes_at_start = False
    keeps_context = False  # A `userMessage` would stay, but would pass for the user's words.
    repeats_prompt = True
    shows_warnings = False

    def config_path(self) -> Path:
        return Path.home() / ".gemini/config"

    def wiring(self, programs: Programs) -> list[Part]:
        # Its payloads do not name their event, so each command does.
        events = {}
        for event in self.hook_types:
            command = programs.hook_command(self.name, event, on_windows=shells.for_cmd)
            events[event] = [{"command": command, "timeout": 10}]
        return [
            Member(self.config_path() / "hooks.json", (), "afterwit", events),
            server(self.config_path() / "mcp_config.json", programs),
        ]

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        if not reply.context:
            return {}
        return {"injectSteps": [{"ephemeralMessage": reply.context}]}


HOST = Antigravity()
