"""Telling the host that its list of tools is out of date, in whichever way its version of the protocol has."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import ToolsListChanged
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS


class Announcer:
    def __init__(self, offered: Callable[[], list[types.Tool]]) -> None:
        self._offered, self._bus, self._nudged = offered, InMemorySubscriptionBus(), anyio.Event()
        self._last: tuple[ServerRequestContext[Any], list[types.Tool]] | None = None
        self.listen = ListenHandler(self._bus)

    @classmethod
    @asynccontextmanager
    async def running(cls, offered: Callable[[], list[types.Tool]]) -> AsyncIterator[Announcer]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon((announcer := cls(offered))._announce)
            try:
                yield announcer
            finally:
                tasks.cancel_scope.cancel()

    def has_listed(self, context: ServerRequestContext[Any], tools: list[types.Tool]) -> None:
        self._last = context, tools

    def nudge(self) -> None:
        self._nudged.set()

    async def _announce(self) -> None:
        while True:
            await self._nudged.wait()
            self._nudged = anyio.Event()
            if self._last and self._last[1] != self._offered():
                self.has_listed(context := self._last[0], self._offered())
                await self._bus.publish(ToolsListChanged())
                if context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
                    with suppress(MCPError, anyio.ClosedResourceError, anyio.BrokenResourceError):
                        await context.session.send_tool_list_changed()
