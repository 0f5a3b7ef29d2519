"""VS Code, as its documentation describes it."""

from __future__ import annotations

from pathlib import Path

from afterwit.hosts import shells
from afterwit.hosts.host import Host, app_folder
from afterwit.hosts.wiring import InitialText, Part, Programs, command_hook, hooks, server


class VsCode(Host):
    name = "vscode"
    title = "VS Code"
    advice = "VS Code asks whether to trust the server when it first starts it."
    takes_context_at_prompt = False
    runs_claudes_hooks = True
    shares_hooks_with = "copilot"

    def config_path(self) -> Path:
        return app_folder() / "Code/User"

    def wiring(self, programs: Programs) -> list[Part]:
        return [
            *shared_hooks(Path.home() / ".copilot", programs),
            # It names the project to the server as an MCP root.
            server(self.config_path() / "mcp.json", programs, "servers", type="stdio"),
        ]


def shared_hooks(copilot_folder: Path, programs: Programs) -> list[Part]:
    """Return the hooks that both VS Code and Copilot CLI load. `hosts.sender` tells which ran."""
    file = copilot_folder / "hooks/afterwit.json"
    command = programs.hook_command(VsCode.name)
    handler = command_hook(command)
    if programs.is_windows:
        on_windows = programs.hook_command(VsCode.name, on_windows=shells.for_powershell)
        handler = command_hook(command, windows=on_windows, powershell=on_windows)
    return [
        InitialText(file, '{\n  "version": 1\n}\n'),
        *hooks(file, [*Host.hook_types, "PreCompact"], handler, grouped=False),
    ]


HOST = VsCode()
