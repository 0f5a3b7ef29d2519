"""All the servers at once: which run, what they offer, and where a request goes."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import anyio
from anyio.abc import TaskGroup
from mcp import types
from mcp.shared.dispatcher import ProgressFnT

from afterwit.config.workspace import Workspace
from afterwit.gateway import addresses, config, logins, naming, screening
from afterwit.gateway.config import Config
from afterwit.gateway.downstream import Downstream, SessionExpired
from afterwit.gateway.kinds import Item, Kind
from afterwit.gateway.screening import Offer
from afterwit.gateway.trust import Trust
from afterwit.screen.gate import screen
from afterwit.system.errors import AfterwitError, BadInput, NotAllowed, Unreachable

_LIST_TIMEOUT = 4.5
_INSTRUCTIONS_TIMEOUT = 3.0  # The host's handshake waits for this.
_SECONDS_BETWEEN_RELOADS = 2
_ADDRESSED = (Kind.RESOURCE, Kind.TEMPLATE)

_Result = TypeVar("_Result")


class _Route(NamedTuple):
    """Where the requests for one offer go."""

    server: Downstream
    offer: Offer
    item: Item  # As the host is given it.


@asynccontextmanager
async def opened(
    home: Path, project: Workspace | None, on_change: Callable[[], None]
) -> AsyncIterator[Router]:
    """Start the listed servers, yield their router, and stop them all at the end."""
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
        self.changed = anyio.Event()  # Set, and replaced, whenever `on_change` is called.
        self._routes: dict[tuple[Kind, str], _Route] = {}  # By exposed name, or by address.
        self._linked: dict[str, str] = {}  # The server whose tool gave a link, by its address.
        self._told: set[str] | None = None  # The digests of the instructions that the host has.
        self._file_signatures: list[object] = []
        self._reload()
        tasks.start_soon(self._watch)

    @property
    def offered(self) -> list[types.Tool]:
        """The tools that are on offer at this moment."""
        late = self._late_instructions()
        tools = []
        for route in self._routes.values():
            tool = route.item
            if not isinstance(tool, types.Tool):
                continue
            instructions = late.pop(route.server, None)
            if instructions:
                description = f"{tool.description or ''}\n\n{instructions}".strip()
                tool = tool.model_copy(update={"description": description})
            tools.append(tool)
        return tools

    def move_to(self, project: Workspace | None) -> None:
        """Serve another project. All servers start anew, since any may have been given its path."""
        if (project and project.root) == (self._project and self._project.root):
            return
        self._project = project
        while self.servers:
            self.servers.popitem()[1].stop()
        self._file_signatures = []
        self._reload()

    def items(self, kind: Kind) -> list[Item]:
        """Return the items of one kind that are on offer at this moment."""
        return [route.item for route in self._routes_of(kind)]

    async def wait_for_items(self, kind: Kind, timeout: float = _LIST_TIMEOUT) -> list[Item]:
        """Wait for the servers' prompts and resources, and return those of one kind."""
        self._reload()
        for server in list(self.servers.values()):
            await server.wait_until_fully_listed(timeout)
        return self.items(kind)

    async def instructions(self) -> str:
        """Wait for the servers to start, and return their instructions.

        A host asks only once, so those of a slower server join the description of its first tool.
        """
        for server in list(self.servers.values()):
            await server.wait_until_settled(_INSTRUCTIONS_TIMEOUT)
        routes = self._routes_of(Kind.INSTRUCTIONS)
        self._told = {route.offer.digest for route in routes}
        return "\n\n".join(map(_attributed, routes))

    async def tools(self, timeout: float = _LIST_TIMEOUT) -> list[types.Tool]:
        """Wait for the servers to start, and return their tools. A slower server joins later."""
        self._reload()
        for server in self.servers.values():
            # With no tool on the list, no call would ever bring it back.
            if not any(offer.kind is Kind.TOOL for offer in server.offers):
                server.restart_if_failed()
        for server in list(self.servers.values()):  # A reload may change them during the wait.
            await server.wait_until_settled(timeout)
        return self.offered

    async def call(
        self, name: str, arguments: dict[str, Any] | None, progress: ProgressFnT | None
    ) -> types.CallToolResult:
        """Call a tool by its exposed name."""
        server = self._server_for(Kind.TOOL, name)

        async def attempt() -> types.CallToolResult:
            run = await server.ensure_running()
            # Only now: a server that has restarted may describe the tool differently.
            offer = self._offer(server, Kind.TOOL, name)
            params = types.CallToolRequestParams(name=offer.key, arguments=arguments)
            request = types.CallToolRequest(params=params)
            return await server.send(run, request, types.CallToolResult, progress)

        result = await _reaching(server, attempt)
        for block in result.content:
            if isinstance(block, types.ResourceLink):
                self._linked[str(block.uri)] = server.listed.name
        return result

    async def prompt(self, name: str, arguments: dict[str, str] | None) -> types.GetPromptResult:
        """Get a prompt by its exposed name. Its text must pass the gate, unless it is trusted."""
        server = self._server_for(Kind.PROMPT, name)

        async def attempt() -> types.GetPromptResult:
            run = await server.ensure_running()
            await server.wait_until_fully_listed(_LIST_TIMEOUT)
            offer = self._offer(server, Kind.PROMPT, name)
            params = types.GetPromptRequestParams(name=offer.key, arguments=arguments)
            request = types.GetPromptRequest(params=params)
            result = await server.send(run, request, types.GetPromptResult)
            reasons = await anyio.to_thread.run_sync(screening.reasons_against_prompt, result)
            if not self._may_offer(offer._replace(reasons=reasons)):
                raise _withheld("text", name)
            return result

        return await _reaching(server, attempt)

    async def read(self, address: str) -> types.ReadResourceResult:
        """Read a resource, from the server that lists it, linked to it or has its template."""
        await self.wait_for_items(Kind.RESOURCE)
        server = self._server_at(address)
        own_address = address.removeprefix(addresses.prefix(server.listed.name))
        for offer in self.withheld(server):
            if offer.kind is Kind.RESOURCE and offer.key == own_address:
                raise _withheld("description", offer.name)

        async def attempt() -> types.ReadResourceResult:
            run = await server.ensure_running()
            params = types.ReadResourceRequestParams(uri=own_address)
            request = types.ReadResourceRequest(params=params)
            return await server.send(run, request, types.ReadResourceResult)

        result = await _reaching(server, attempt)
        for content in result.contents:
            if content.uri == own_address:
                content.uri = address
        return result

    def withheld(self, server: Downstream) -> list[Offer]:
        """Return what a server offers that the agent is not given."""
        return [offer for offer in server.offers if not self._may_offer(offer)]

    def news(self) -> str:
        """Return what the agent should know of untrusted servers and broken lists, or ""."""
        sentences = []
        if self.config.waiting:
            sentences.append(
                "In this project, these MCP servers wait until the user runs "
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

    def _routes_of(self, kind: Kind) -> list[_Route]:
        return [route for route in self._routes.values() if route.offer.kind is kind]

    def _late_instructions(self) -> dict[Downstream, str]:
        if self._told is None:
            return {}
        routes = self._routes_of(Kind.INSTRUCTIONS)
        late = [route for route in routes if route.offer.digest not in self._told]
        return {route.server: _attributed(route) for route in late}

    def _offer(self, server: Downstream, kind: Kind, name: str) -> Offer:
        """Return the tool or prompt of this name, or raise if it is withheld or unknown."""
        route = self._routes.get((kind, name))
        if route:
            return route.offer
        if any(offer.kind is kind and offer.name == name for offer in server.offers):
            raise _withheld("description", name)
        raise BadInput(f"There is no {kind.value} named {name!r}.")

    def _server_for(self, kind: Kind, name: str) -> Downstream:
        """Return the server of a tool or prompt, or else the one that its name points to."""
        if (kind, name) in self._routes:
            return self._routes[kind, name].server
        self._reload()
        for server_name, server in self.servers.items():
            if naming.may_be_of(server_name, name):
                return server
        if any(naming.may_be_of(listed.name, name) for listed in self.config.waiting):
            raise NotAllowed(
                "In this project, that server waits until the user runs `afterwit servers trust`."
            )
        raise BadInput(
            f"There is no {kind.value} named {name!r}. `afterwit servers` shows the servers."
        )

    def _server_at(self, address: str) -> Downstream:
        """Return the one server to ask for an address. No other gets to see it."""
        for name, server in self.servers.items():
            if address.startswith(addresses.prefix(name)):
                return server
        if (Kind.RESOURCE, address) in self._routes:
            return self._routes[Kind.RESOURCE, address].server
        if self._linked.get(address) in self.servers:
            return self.servers[self._linked[address]]

        def fit(route: _Route) -> int:
            return addresses.fit(route.offer.key, address)

        best = max(self._routes_of(Kind.TEMPLATE), key=fit, default=None)
        if best and fit(best) >= 0:
            return best.server
        candidates = [server for server in self.servers.values() if server.has_resources]
        if len(candidates) == 1:
            return candidates[0]
        raise BadInput(f"No server has a resource at {address!r}.")

    async def _watch(self) -> None:
        """Keep reloading, so that an edited list or new trust takes effect in a running session."""
        while True:
            await anyio.sleep(_SECONDS_BETWEEN_RELOADS)
            self._reload()

    def _reload(self) -> None:
        """Start and stop servers to match the lists, if they or the user's trust have changed."""
        watched = [self._home / "state.db", logins.signal_file(self._home)]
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
            elif server.needs_a_login:
                server.restart_if_failed()
        folder = self._project.root if self._project else Path.home()
        for name, listed in wanted.items():
            if name not in self.servers:
                self.servers[name] = Downstream(
                    listed, folder, self._home, self._tasks, self._update_routes
                )
        self._update_routes()

    def _update_routes(self) -> None:
        """Rebuild the routes. A crashed server keeps its tools, since a call brings it back."""
        routes: dict[tuple[Kind, str], _Route] = {}
        for listed in self.config.servers:
            server = self.servers.get(listed.name)
            if not server:
                continue
            for offer in filter(self._may_offer, server.offers):
                key = offer.key if offer.kind in _ADDRESSED else offer.name
                item = offer.item
                if offer.kind in _ADDRESSED and (offer.kind, key) in routes:
                    key = addresses.prefix(listed.name) + key
                    item = addresses.moved(item, key)
                routes[offer.kind, key] = _Route(server, offer, item)
        self._routes = routes
        self.changed.set()
        self.changed = anyio.Event()
        self._on_change()

    def _may_offer(self, offer: Offer) -> bool:
        if not offer.reasons:
            return True
        try:
            return Trust(self._home).has(offer.digest)
        except AfterwitError:
            return False


async def _reaching(server: Downstream, attempt: Callable[[], Awaitable[_Result]]) -> _Result:
    """Make a request of a server. It is tried once more if the session had expired."""
    try:
        with suppress(SessionExpired):
            return await attempt()
        return await attempt()
    except Unreachable as error:
        cause = str(error)
        if not screen(cause).ok:
            cause = "`afterwit servers` has the cause."
        raise Unreachable(
            f"The server {naming.short(server.listed.name)} is not answering. {cause}"
        ) from None


def _attributed(route: _Route) -> str:
    """Return a server's instructions, saying whose they are so that they do not pass for ours."""
    assert isinstance(route.item, types.TextContent)
    name = naming.short(route.server.listed.name)
    return f"The server {name} says of its tools, which are named {name}__…:\n{route.item.text}"


def _withheld(part: str, name: str) -> NotAllowed:
    return NotAllowed(
        f"Its {part} did not pass the gate. The user can run `afterwit servers trust {name}`."
    )


def _file_signature(path: Path) -> object:
    """Return a value that changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
