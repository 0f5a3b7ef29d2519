"""Serving the prompts and resources of other servers."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import anyio
from mcp import MCPError, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.shared.subscriptions import PromptsListChanged, ResourcesListChanged
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from afterwit.gateway.kinds import LISTINGS, Item, Kind
from afterwit.gateway.router import Router
from afterwit.screen.masking import mask
from afterwit.server.announcer import Announcer
from afterwit.system.errors import AfterwitError, BadInput

NOTIFICATIONS = NotificationOptions(
    tools_changed=True, prompts_changed=True, resources_changed=True
)


class _Given(NamedTuple):
    """A list as the host has it, and how to reach that host."""

    items: list[Item]
    context: ServerRequestContext[Any]


@asynccontextmanager
async def serving(
    server: Server[Any], gateway: Router, announcer: Announcer
) -> AsyncIterator[None]:
    """Have a server pass on instructions, prompts and resources until the block ends.

    Without other servers it claims none of them, since hosts spend tools of their own on resources.
    """
    server.instructions = f"{server.instructions}\n\n{await gateway.instructions()}".strip()
    async with anyio.create_task_group() as tasks:
        if gateway.config.servers or gateway.config.waiting:
            handlers = _PassThrough(gateway, announcer)
            handlers.register(server)
            tasks.start_soon(handlers.announce_changes)
        try:
            yield
        finally:
            tasks.cancel_scope.cancel()


class _PassThrough:
    def __init__(self, gateway: Router, announcer: Announcer) -> None:
        self._gateway = gateway
        self._bus = announcer.bus
        self._given: dict[Kind, _Given] = {}

    def register(self, server: Server[Any]) -> None:
        for kind in (Kind.PROMPT, Kind.RESOURCE, Kind.TEMPLATE):
            handler = partial(self._list, kind)
            server.add_request_handler(LISTINGS[kind].method, types.PaginatedRequestParams, handler)
        server.add_request_handler("prompts/get", types.GetPromptRequestParams, self._get_prompt)
        server.add_request_handler("resources/read", types.ReadResourceRequestParams, self._read)

    async def announce_changes(self) -> None:
        while True:
            changed = self._gateway.changed
            for kind, given in list(self._given.items()):
                if given.items != self._gateway.items(kind):
                    del self._given[kind]  # Until the host asks again.
                    await self._announce(kind, given.context)
            await changed.wait()

    async def _list(self, kind: Kind, context: ServerRequestContext[Any], _: object) -> Any:
        items = await self._gateway.wait_for_items(kind)
        self._given[kind] = _Given(items, context)
        listing = LISTINGS[kind]
        return listing.result(**{listing.field: items})

    async def _get_prompt(
        self, _: ServerRequestContext[Any], request: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        with _as_mcp_errors():
            return await self._gateway.prompt(request.name, request.arguments)

    async def _read(
        self, _: ServerRequestContext[Any], request: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        with _as_mcp_errors():
            return await self._gateway.read(str(request.uri))

    async def _announce(self, kind: Kind, context: ServerRequestContext[Any]) -> None:
        if kind is Kind.PROMPT:
            await self._bus.publish(PromptsListChanged())
            notify = context.session.send_prompt_list_changed
        else:
            await self._bus.publish(ResourcesListChanged())
            notify = context.session.send_resource_list_changed
        if context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
            with suppress(MCPError, anyio.ClosedResourceError, anyio.BrokenResourceError):
                await notify()


@contextmanager
def _as_mcp_errors() -> Iterator[None]:
    try:
        yield
    except AfterwitError as error:
        code = types.INVALID_PARAMS if isinstance(error, BadInput) else types.INTERNAL_ERROR
        raise MCPError(code, mask(str(error)), {"error": error.code}) from None
