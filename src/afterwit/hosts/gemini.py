"""Gemini CLI."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterwit.hosts.host import HookEvent, HookType, Host, folder
from afterwit.hosts.wiring import Part, Programs, command_hook, hooks, server

_MOMENTS = {
    "SessionStart": HookType.SESSION_START,
    "BeforeAgent": HookType.PROMPT,
    "AfterAgent": HookType.TURN_END,
    "SessionEnd": HookType.SESSION_END,
}


class Gemini(Host):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    advice = "Gemini CLI starts servers only in folders that you trust."
    hook_types = _MOMENTS
    primes_at_start = (
        False  # Context from there gets into the prompt, and a resume then drops that whole prompt.
    )

    def sign(self) -> Path:
        return folder("GEMINI_CLI_HOME", "~") / ".gemini/settings.json"

    def wiring(self, programs: Programs) -> list[Part]:
        handler = command_hook(programs, self.name, timeout=10_000)
        return [*hooks(self.sign(), self.hook_types, handler), server(self.sign(), programs)]

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        event = super().event(payload)
        return event and event._replace(prompt=event.prompt.rpartition("</hook_context>")[2])


HOST = Gemini()
