"""Devin CLI, as its documentation describes it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterwit.hosts.host import HookEvent, HookType, Host, config_folder
from afterwit.hosts.wiring import Part, Programs, command_hook, hooks, server


class Devin(Host):
    name = "devin"
    title = "Devin CLI"
    program = "devin"
    hook_types = {**Host.hook_types, "PostCompaction": HookType.SESSION_START}  # noqa: RUF012
    takes_context_at_compaction = False
    runs_claudes_hooks = True

    def config_path(self) -> Path:
        return config_folder() / "devin"

    def wiring(self, programs: Programs) -> list[Part]:
        handler = command_hook(programs.hook_command(self.name))  # On Windows it uses Git's sh.
        return [
            *hooks(self.config_path() / "config.json", self.hook_types, handler),
            server(self.config_path() / "mcp_config.json", programs),
        ]

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        return super().event({"cwd": os.environ.get("DEVIN_PROJECT_DIR"), **payload})


HOST = Devin()
