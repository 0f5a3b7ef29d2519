"""Antigravity, as its documentation describes it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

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
    program = "antigravity"
    hook_types = _HOOK_TYPES
    primes_at_start = False
    repeats_prompt = True
    shows_warnings = False

    def config_path(self) -> Path:
        return Path.home() / ".gemini/config"

    def wiring(self, programs: Programs) -> list[Part]:
        # Its payloads do not name their event, so each command does.
        events = {
            event: [{"command": programs.hook_command(self.name, event), "timeout": 10}]
            for event in self.hook_types
        }
        return [
            Member(self.config_path() / "hooks.json", (), "afterwit", events),
            server(self.config_path() / "mcp_config.json", programs),
        ]

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        if not reply.context:
            return {}
        return {"injectSteps": [{"ephemeralMessage": reply.context}]}


HOST = Antigravity()
