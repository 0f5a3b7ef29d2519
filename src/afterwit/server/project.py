"""Which project a server is for. The folder that it was started in counts last."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext

from afterwit import hosts
from afterwit.config.workspace import Workspace

_SECONDS_FOR_ROOTS = 3
_WITHOUT_PROJECTS = ("claude-ai",)  # Claude Desktop, which starts servers in a folder of its own.


class ProjectFolder:
    """The folder that the host means: by an argument, a variable, or its MCP roots."""

    def __init__(self, argument: str | None) -> None:
        # A host with no folder open leaves `${workspaceFolder}` as it is.
        is_given = argument and "${" not in argument
        self.named = argument if is_given else os.environ.get("CLAUDE_PROJECT_DIR")
        self._roots: list[Path] | None = None
        self._means_the_current = False  # Kept, since each call of another server's tool asks.

    async def forget_roots(self, *_: object) -> None:
        self._roots = None
        self._means_the_current = False

    async def find(self, context: ServerRequestContext[Any]) -> str | None:
        """Return the folder to look for the project in, or None for the current one."""
        if self.named or self._means_the_current:
            return self.named or None
        if self._roots is None:
            self._roots = await _roots_of(context)
        started_in = Path.cwd().resolve()
        if self._roots and not any(map(started_in.is_relative_to, self._roots)):
            return str(self._roots[0])
        if not self._roots and _is_the_hosts_own(started_in, context):
            return str(Path.home())  # Which is no project.
        self._means_the_current = True
        return None


def _is_the_hosts_own(folder: Path, context: ServerRequestContext[Any]) -> bool:
    """Return whether a folder is only where the host keeps its program or its settings."""
    project = Workspace.find(folder)
    if project and project.is_marked:
        return False
    client = context.session.client_params
    if client and client.client_info.name in _WITHOUT_PROJECTS:
        return True
    settings = (hosts.named(name).config_path().resolve() for name in hosts.NAMES)
    return any(map(folder.is_relative_to, settings))


async def _roots_of(context: ServerRequestContext[Any]) -> list[Path]:
    """Ask the host for its open folders. One that cannot say has none."""
    session = context.session
    capabilities = session.client_capabilities
    if not (capabilities and capabilities.roots is not None and session.can_send_request):
        return []
    with anyio.move_on_after(_SECONDS_FOR_ROOTS), suppress(MCPError, ValueError):
        result = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        folders = (_folder_at(str(root.uri)) for root in result.roots)
        return [folder.resolve() for folder in folders if folder.is_dir()]
    return []


def _folder_at(uri: str) -> Path:
    parts = urlsplit(uri)
    share = f"//{parts.netloc}" if parts.netloc not in ("", "localhost") else ""
    return Path(url2pathname(share + parts.path.replace("%3A", ":")))
