"""All the servers at once: which run, which tools they offer, and where a call goes."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp import types
from mcp.shared.dispatcher import ProgressFnT

from afterwit.config.workspace import Workspace
from afterwit.gateway import config, naming
from afterwit.gateway.config import Config
from afterwit.gateway.downstream import Downstream, Forgotten
from afterwit.gateway.tool_screening import Offer
from afterwit.gateway.trust import Trust
from afterwit.screen.gate import screen
from afterwit.system.errors import AfterwitError, BadInput, NotAllowed, Unreachable

_WAIT_OF_A_LIST = 4.5
_SECONDS_BETWEEN_LOOKS = 2


@asynccontextmanager
async def opened(
    home: Path, project: Workspace | None, on_change: Callable[[], None]
) -> AsyncIterator[Router]:
    logging.getLogger("mcp.client").setLevel(
        logging.CRITICAL
    )  # It quotes whatever a server prints, unmasked.
    async with anyio.create_task_group() as tasks:
        try:
            yield Router(home, project, tasks, on_change)
        finally:
            tasks.cancel_scope.cancel()


class Router:
    def __init__(
        self, home: Path, project: Workspace | None, tasks: TaskGroup, on_change: Callable[[], None]
    ) -> None:
        self.config = Config([], [], [])
        self.servers: dict[str, Downstream] = {}
        self._home, self._project, self._tasks, self._on_change = home, project, tasks, on_change
        self._routes: dict[str, tuple[Downstream, Offer]] = {}
        self._stamp: object = None
        self._reload()
        tasks.start_soon(self._watch)

    @property
    def offered(self) -> list[types.Tool]:
        return [offer.tool for _, offer in self._routes.values()]

    async def tools(self, seconds: float = _WAIT_OF_A_LIST) -> list[types.Tool]:
        """A server that is slower than that joins later."""
        self._reload()
        for server in self.servers.values():
            if not server.offers:  # With no tool on the list, no call would ever bring it back.
                server.revive()
        for server in [*self.servers.values()]:
            await server.settled(seconds)
        return self.offered

    async def call(
        self, name: str, arguments: dict[str, Any] | None, progress: ProgressFnT | None
    ) -> types.CallToolResult:
        server = self._routes[name][0] if name in self._routes else self._owner_of(name)
        try:
            with suppress(Forgotten):
                return await self._call(server, name, arguments, progress)
            return await self._call(server, name, arguments, progress)
        except Unreachable as error:
            cause = str(error) if screen(str(error)).ok else "`afterwit servers` has the cause."
            raise Unreachable(
                f"The server {naming.short(server.listed.name)} is not answering. {cause}"
            ) from None

    async def _call(
        self,
        server: Downstream,
        name: str,
        arguments: dict[str, Any] | None,
        progress: ProgressFnT | None,
    ) -> types.CallToolResult:
        run = await server.running()
        if (
            name not in self._routes
        ):  # Only now: a server that has started again may describe the tool differently.
            raise self._refusal(server, name)
        return await server.call(run, self._routes[name][1].own_name, arguments, progress)

    def withheld(self, server: Downstream) -> list[Offer]:
        return [offer for offer in server.offers if offer.tool.name not in self._routes]

    def news(self) -> str:
        """For the agent. A cloned project chose these names, so they are cut short and pass the gate."""
        names = [naming.short(each.name) for each in self.config.waiting[:10]]
        named = (
            ", ".join(names)
            if screen(" ".join(names).replace("_", " ").replace("-", " ")).ok
            else "(withheld)"
        )
        parts = (
            names
            and f"This project lists MCP servers that wait until the user runs `afterwit servers trust`: {named}.",
            self.config.problems
            and "A list of MCP servers is broken; `afterwit servers` names the line.",
        )
        return " ".join(str(part) for part in parts if part)

    def _owner_of(self, name: str) -> Downstream:
        self._reload()
        if server := next(
            (each for key, each in self.servers.items() if naming.may_be_of(key, name)), None
        ):
            return server
        if any(naming.may_be_of(each.name, name) for each in self.config.waiting):
            raise NotAllowed(
                "That server is the project's, and waits until the user runs `afterwit servers trust`."
            )
        raise BadInput(f"There is no tool named {name!r}. `afterwit servers` shows the servers.")

    def _refusal(self, server: Downstream, name: str) -> AfterwitError:
        if any(offer.tool.name == name for offer in server.offers):
            return NotAllowed(
                f"Its description did not pass the gate. The user can run `afterwit servers trust {name}`."
            )
        return BadInput(f"There is no tool named {name!r}.")

    async def _watch(self) -> None:
        """An edit of a list, or the user's trust, takes effect in a session that is running."""
        while True:
            await anyio.sleep(_SECONDS_BETWEEN_LOOKS)
            self._reload()

    def _reload(self) -> None:
        watched = [
            self._home / "state.db",
            *(path for path, _ in config.paths(self._home, self._project)),
        ]
        if (stamp := [*map(_version, watched)]) == self._stamp:
            return
        self._stamp, self.config = stamp, config.load(self._home, self._project)
        wanted = {each.name: each for each in self.config.servers if not each.is_disabled}
        for name in [
            name for name, server in self.servers.items() if wanted.get(name) != server.listed
        ]:
            self.servers.pop(name).stop()
        folder = self._project.root if self._project else Path.home()
        for name in (name for name in wanted if name not in self.servers):
            self.servers[name] = Downstream(
                wanted[name], folder, self._home, self._tasks, self._reroute
            )
        self._reroute()

    def _reroute(self) -> None:
        """A server that has crashed keeps its tools on the list, since a call brings it back."""
        offers = ((server, offer) for server in self.servers.values() for offer in server.offers)
        self._routes = {
            offer.tool.name: (server, offer) for server, offer in offers if self._may_offer(offer)
        }
        self._on_change()

    def _may_offer(self, offer: Offer) -> bool:
        with suppress(AfterwitError):
            return not offer.reasons or Trust(self._home).has(offer.digest)
        return False


def _version(path: Path) -> object:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None
