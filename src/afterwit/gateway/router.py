"""All the servers at once: which run, which tools they offer, and where a call goes."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import anyio
from anyio.abc import TaskGroup
from mcp import types
from mcp.shared.dispatcher import ProgressFnT

from afterwit.config.workspace import Workspace
from afterwit.gateway import config, naming
from afterwit.gateway.config import Config
from afterwit.gateway.downstream import Downstream, SessionExpired
from afterwit.gateway.tool_screening import ScreenedTool
from afterwit.gateway.trust import Trust
from afterwit.screen.gate import screen
from afterwit.system.errors import AfterwitError, BadInput, NotAllowed, Unreachable

_LIST_TIMEOUT = 4.5
_SECONDS_BETWEEN_RELOADS = 2


class _Route(NamedTuple):
    """Where the calls of one exposed tool go."""

    server: Downstream
    offer: ScreenedTool


@asynccontextmanager
async def opened(
    home: Path, project: Workspace | None, on_change: Callable[[], None]
) -> AsyncIterator[Router]:
    """Start the listed servers, yield their router, and stop them all at the end."""
    # The SDK's log quotes whatever a server prints, unmasked.
    logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
    async with anyio.create_task_group() as tasks:
        try:
            yield Router(home, project, tasks, on_change)
        finally:
            tasks.cancel_scope.cancel()


class Router:
    """Keeps the listed servers running. `on_change` is called when their tools may have changed."""

    def __init__(
        self, home: Path, project: Workspace | None, tasks: TaskGroup, on_change: Callable[[], None]
    ) -> None:
        self.config = Config([], [], [])
        self.servers: dict[str, Downstream] = {}
        self._home = home
        self._project = project
        self._tasks = tasks
        self._on_change = on_change
        self._routes: dict[str, _Route] = {}  # By exposed name.
        self._file_signatures: list[object] = []
        self._reload()
        tasks.start_soon(self._watch)

    @property
    def offered(self) -> list[types.Tool]:
        """The tools that are on offer at this moment."""
        return [route.offer.tool for route in self._routes.values()]

    async def tools(self, timeout: float = _LIST_TIMEOUT) -> list[types.Tool]:
        """Wait for the servers to start, and return their tools. A slower server joins later."""
        self._reload()
        for server in self.servers.values():
            if not server.offers:  # With no tool on the list, no call would ever bring it back.
                server.restart_if_failed()
        for server in list(self.servers.values()):  # A reload may change them during the wait.
            await server.wait_until_settled(timeout)
        return self.offered

    async def call(
        self, name: str, arguments: dict[str, Any] | None, progress: ProgressFnT | None
    ) -> types.CallToolResult:
        """Call a tool by its exposed name. It is tried once more if the session had expired."""
        server = self._server_for(name)
        try:
            with suppress(SessionExpired):
                return await self._call_once(server, name, arguments, progress)
            return await self._call_once(server, name, arguments, progress)
        except Unreachable as error:
            cause = str(error)
            if not screen(cause).ok:
                cause = "`afterwit servers` has the cause."
            raise Unreachable(
                f"The server {naming.short(server.listed.name)} is not answering. {cause}"
            ) from None

    def withheld(self, server: Downstream) -> list[ScreenedTool]:
        """Return the tools of a server that are not offered to the agent."""
        return [offer for offer in server.offers if offer.tool.name not in self._routes]

    def news(self) -> str:
        """Return what the agent should know of untrusted servers and broken lists, or ""."""
        sentences = []
        if self.config.waiting:
            sentences.append(
                "This project lists MCP servers that wait until the user runs "
                f"`afterwit servers trust`: {self._waiting_names()}."
            )
        if self.config.problems:
            sentences.append("A list of MCP servers is broken; `afterwit servers` names the line.")
        return " ".join(sentences)

    def _waiting_names(self) -> str:
        """Name the untrusted servers. A cloned project chose the names, so they are screened."""
        names = [naming.short(listed.name) for listed in self.config.waiting[:10]]
        as_words = " ".join(names).replace("_", " ").replace("-", " ")
        if not screen(as_words).ok:
            return "(withheld)"
        return ", ".join(names)

    async def _call_once(
        self,
        server: Downstream,
        name: str,
        arguments: dict[str, Any] | None,
        progress: ProgressFnT | None,
    ) -> types.CallToolResult:
        run = await server.ensure_running()
        # Looked up only after that: a server that has restarted may describe the tool differently.
        route = self._routes.get(name)
        if not route:
            raise _refusal(server, name)
        return await server.call(run, route.offer.own_name, arguments, progress)

    def _server_for(self, tool_name: str) -> Downstream:
        """Return the server that offers a tool, or else the one that its name points to."""
        if tool_name in self._routes:
            return self._routes[tool_name].server
        self._reload()
        for server_name, server in self.servers.items():
            if naming.may_be_of(server_name, tool_name):
                return server
        if any(naming.may_be_of(listed.name, tool_name) for listed in self.config.waiting):
            raise NotAllowed(
                "That server is the project's, and waits until the user runs "
                "`afterwit servers trust`."
            )
        raise BadInput(
            f"There is no tool named {tool_name!r}. `afterwit servers` shows the servers."
        )

    async def _watch(self) -> None:
        """Keep reloading, so that an edited list or new trust takes effect in a running session."""
        while True:
            await anyio.sleep(_SECONDS_BETWEEN_RELOADS)
            self._reload()

    def _reload(self) -> None:
        """Start and stop servers to match the lists, if they or the user's trust have changed."""
        watched = [self._home / "state.db"]
        watched += [list_file.path for list_file in config.paths(self._home, self._project)]
        signatures = [_file_signature(path) for path in watched]
        if signatures == self._file_signatures:
            return
        self.config = config.load(self._home, self._project)
        self._file_signatures = signatures

        wanted = {listed.name: listed for listed in self.config.servers if not listed.is_disabled}
        for name, server in list(self.servers.items()):
            if wanted.get(name) != server.listed:
                self.servers.pop(name).stop()
        folder = self._project.root if self._project else Path.home()
        for name, listed in wanted.items():
            if name not in self.servers:
                self.servers[name] = Downstream(
                    listed, folder, self._home, self._tasks, self._update_routes
                )
        self._update_routes()

    def _update_routes(self) -> None:
        """Rebuild the routes. A crashed server keeps its tools, since a call brings it back."""
        routes = {}
        for server in self.servers.values():
            for offer in server.offers:
                if self._may_offer(offer):
                    routes[offer.tool.name] = _Route(server, offer)
        self._routes = routes
        self._on_change()

    def _may_offer(self, offer: ScreenedTool) -> bool:
        if not offer.reasons:
            return True
        try:
            return Trust(self._home).has(offer.digest)
        except AfterwitError:
            return False


def _refusal(server: Downstream, name: str) -> AfterwitError:
    """Return the error for a call of a tool that has no route."""
    if any(offer.tool.name == name for offer in server.offers):
        return NotAllowed(
            "Its description did not pass the gate. "
            f"The user can run `afterwit servers trust {name}`."
        )
    return BadInput(f"There is no tool named {name!r}.")


def _file_signature(path: Path) -> object:
    """Return a value that changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
