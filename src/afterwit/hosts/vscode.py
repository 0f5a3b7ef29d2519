"""VS Code, as its documentation describes it."""

from __future__ import annotations

from pathlib import Path

from afterwit.hosts.host import Host, app_folder
from afterwit.hosts.wiring import Part, Programs, command_hook, hooks, server


class VsCode(Host):
    name = "vscode"
    title = "VS Code"
    advice = "VS Code asks whether to trust the server when it first starts it."
    takes_context_at_prompt = False
    runs_claudes_hooks = True

    def config_path(self) -> Path:
        return app_folder() / "Code/User"

    def wiring(self, programs: Programs) -> list[Part]:
        hooks_file = Path.home() / ".copilot/hooks/afterwit.json"
        events = ("SessionStart", "UserPromptSubmit", "Stop")
        return [
            *hooks(hooks_file, events, command_hook(programs, self.name), grouped=False),
            server(self.config_path() / "mcp.json", programs, "servers", type="stdio"),
        ]


HOST = VsCode()
