"""Claude Desktop, as its documentation describes it. Its chats have no hooks."""

from __future__ import annotations

from pathlib import Path

from afterwit.hosts.host import Host, app_folder, folder
from afterwit.hosts.wiring import Part, Programs, server


class ClaudeDesktop(Host):
    name = "claude-desktop"
    title = "Claude Desktop"
    hook_types = {}  # noqa: RUF012

    def config_path(self) -> Path:
        return _folders()[0]

    def wiring(self, programs: Programs) -> list[Part]:
        files = [each / "claude_desktop_config.json" for each in _folders()]
        # A new file in the package's folder would hide the servers in the usual one.
        in_use = [file for file in files if file.exists()] or files[:1]
        # A chat has no project, whichever folder the app has started in.
        return [server(file, programs, workspace=str(Path.home())) for file in in_use]


def _folders() -> list[Path]:
    """Return where it looks for its settings, in order. Its Windows package has its own place."""
    packages = folder("LOCALAPPDATA", "~/AppData/Local") / "Packages"
    packaged = [each / "LocalCache/Roaming/Claude" for each in sorted(packages.glob("Claude_*"))]
    return [*packaged, app_folder() / "Claude"]


HOST = ClaudeDesktop()
