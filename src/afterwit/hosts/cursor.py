"""Cursor, as its documentation describes it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from afterwit.hosts.host import HookEvent, HookType, Host, Reply
from afterwit.hosts.wiring import Blank, Part, Programs, hooks, server

_OWN_MOMENTS = {
    "sessionStart": HookType.SESSION_START,
    "beforeSubmitPrompt": HookType.PROMPT,
    "stop": HookType.TURN_END,
    "sessionEnd": HookType.SESSION_END,
}


class Cursor(Host):
    name, title, program = "cursor", "Cursor", "cursor-agent"
    hook_types = {**Host.hook_types, **_OWN_MOMENTS}  # noqa: RUF012
    runs_claudes_hooks = True

    def sign(self) -> Path:
        return Path.home() / ".cursor"

    def wiring(self, programs: Programs) -> list[Part]:
        file, in_powershell = (
            self.sign() / "hooks.json",
            "& '{}' cursor".format(programs.hook.replace("'", "''")),
        )
        handler = {
            "command": in_powershell if os.name == "nt" else programs.hook_command(self.name),
            "timeout": 10,
        }
        return [
            Blank(file, '{\n  "version": 1\n}\n'),
            *hooks(file, _OWN_MOMENTS, handler, grouped=False),
            server(self.sign() / "mcp.json", programs),
        ]

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        going_on = {"continue": True} if event.type is HookType.PROMPT else {}
        return {**going_on, "additional_context": reply.context} if reply.context else going_on


HOST = Cursor()
