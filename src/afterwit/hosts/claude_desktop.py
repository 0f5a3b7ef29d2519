"""Claude Desktop, as its documentation describes it. Its chats have no hooks."""

from __future__ import annotations

from pathlib import Path

from afterwit.hosts.host import Host, app_folder
from afterwit.hosts.wiring import Part, Programs, server


class ClaudeDesktop(Host):
    name = "claude-desktop"
    title = "Claude Desktop"
    hook_types = {}  # noqa: RUF012

    def config_path(self) -> Path:
        return app_folder() / "Claude"

    def wiring(self, programs: Programs) -> list[Part]:
        return [server(self.config_path() / "claude_desktop_config.json", programs)]


HOST = ClaudeDesktop()
