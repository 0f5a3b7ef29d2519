"""Cursor, as its documentation describes it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterwit.hosts import shells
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
    folder_keys = ("workspace_roots", "cwd")
    runs_claudes_hooks = True
    shows_warnings = False

    def config_path(self) -> Path:
        return Path.home() / ".cursor"

    def wiring(self, programs: Programs) -> list[Part]:
        hooks_file = self.config_path() / "hooks.json"
        command = programs.hook_command(self.name, on_windows=shells.for_powershell)
        handler = {"command": command, "timeout": 10}
        return [
            InitialText(hooks_file, '{\n  "version": 1\n}\n'),
            *hooks(hooks_file, _OWN_HOOK_TYPES, handler, grouped=False),
            # It starts a user's servers in the home folder.
            server(self.config_path() / "mcp.json", programs, workspace="${workspaceFolder}"),
        ]

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        event = super().event(payload)
        if event is None:
            return None
        # On Windows a root is the path of a URL, as in `/c:/code/shop`.
        return event._replace(folder=re.sub("^/(?=[A-Za-z]:/)", "", event.folder))

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        output: dict[str, object] = {}
        if event.type is HookType.PROMPT:
            output["continue"] = True
        if reply.context:
            output["additional_context"] = reply.context
        return output


HOST = Cursor()
