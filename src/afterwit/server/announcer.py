"""Telling the host that its list of tools is out of date.

How that is done depends on the host's version of the protocol.
"""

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
    """Notifies the host when the other servers' tools differ from those that it was given."""

    def __init__(self, current_tools: Callable[[], list[types.Tool]]) -> None:
        self._current_tools = current_tools
        self.bus = InMemorySubscriptionBus()  # For prompts and resources too: a host has one.
        self._check_wanted = anyio.Event()
        self._host_context: ServerRequestContext[Any] | None = None
        self._host_tools: list[types.Tool] = []
        self.listen = ListenHandler(self.bus)

    @classmethod
    @asynccontextmanager
    async def running(
        cls, current_tools: Callable[[], list[types.Tool]]
    ) -> AsyncIterator[Announcer]:
        """Yield an announcer that works in the background until the block ends."""
        async with anyio.create_task_group() as tasks:
            announcer = cls(current_tools)
            tasks.start_soon(announcer._announce_changes)
            try:
                yield announcer
            finally:
                tasks.cancel_scope.cancel()

    def record_listing(self, context: ServerRequestContext[Any], tools: list[types.Tool]) -> None:
        """Remember which tools the host was given, and how to reach it."""
        self._host_context = context
        self._host_tools = tools

    def check_soon(self) -> None:
        """Have the tools compared with the host's, since they may have changed."""
        self._check_wanted.set()

    async def _announce_changes(self) -> None:
        while True:
            await self._check_wanted.wait()
            self._check_wanted = anyio.Event()
            context = self._host_context
            if context is None or self._host_tools == self._current_tools():
                continue
            self._host_tools = self._current_tools()
            await self.bus.publish(ToolsListChanged())
            if context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
                with suppress(MCPError, anyio.ClosedResourceError, anyio.BrokenResourceError):
                    await context.session.send_tool_list_changed()
