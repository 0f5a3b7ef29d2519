"""Claude Code."""

from __future__ import annotations

from functools import partial
from operator import eq
from pathlib import Path

from afterwit.hosts.host import Host, folder
from afterwit.hosts.wiring import Element, Part, Programs, command_hook, hooks, server


class Claude(Host):
    name, title, program = "claude", "Claude Code", "claude"

    def sign(self) -> Path:
        return folder("CLAUDE_CONFIG_DIR", "~/.claude")

    def wiring(self, programs: Programs) -> list[Part]:
        settings, servers = (
            self.sign() / "settings.json",
            folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json",
        )
        rules = [f"mcp__afterwit__{tool}" for tool in programs.approved_tools]
        return [
            *hooks(settings, self.hook_types, command_hook(programs, self.name)),
            *(
                Element(settings, ("permissions", "allow"), rule, partial(eq, rule))
                for rule in rules
            ),
            # Without `alwaysLoad` the tools hide behind a tool search, and the model does not think of them.
            server(servers, programs, type="stdio", alwaysLoad=True),
        ]


HOST = Claude()
