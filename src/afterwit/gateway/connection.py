"""One session with one server, through the SDK's client."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx2
from mcp import ClientSession, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from afterwit.gateway.launch import Endpoint, Program

_KEPT_OF_STDERR = 1500
_MOST_PAGES = 200


class StderrTail:
    """The end of a program's standard error, which is always read so that it never blocks; or an HTTP status."""

    def __init__(self) -> None:
        self.have_ended = threading.Event()
        self.status = 0  # Of the last answer to a request.
        self._tail = b""

    def follow(self, pipe: int) -> None:
        with open(pipe, "rb", buffering=0) as stream:
            while chunk := stream.read(65536):
                self._tail = (self._tail + chunk)[-_KEPT_OF_STDERR:]
        self.have_ended.set()

    async def note(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.status = response.status_code

    def last_lines(self) -> str:
        """Whole ones only, since half a secret is no longer known for one."""
        if self.status >= 400:
            return f"HTTP {self.status}." + " Check `headers`; afterwit does no OAuth." * (
                self.status in (401, 403)
            )
        lines = self._tail.decode(errors="replace").splitlines()[
            len(self._tail) == _KEPT_OF_STDERR :
        ]
        return " ".join([line.strip() for line in lines if line.strip()][-3:])


@asynccontextmanager
async def connected(
    target: Program | Endpoint, complaints: StderrTail, on_new_tools: Callable[[], None]
) -> AsyncIterator[ClientSession]:
    async def on_message(message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            on_new_tools()

    async with AsyncExitStack() as stack:
        incoming, outgoing = await (
            _started(stack, target, complaints)
            if isinstance(target, Program)
            else _reached(stack, target, complaints)
        )
        who = types.Implementation(name="afterwit", version=version("afterwit"))
        session = ClientSession(incoming, outgoing, message_handler=on_message, client_info=who)
        yield await stack.enter_async_context(session)


async def greet(session: ClientSession) -> None:
    try:
        await session.initialize()
    except MCPError as error:
        if error.code not in (types.UNSUPPORTED_PROTOCOL_VERSION, types.METHOD_NOT_FOUND):
            raise
        await session.discover()  # It speaks only the protocol that has no handshake.


async def tools_of(session: ClientSession) -> list[types.Tool]:
    """Each once, even from a server that gives the same page for ever."""
    tools, cursors, cursor = dict[str, types.Tool](), set[str](), None
    for _ in range(_MOST_PAGES):
        page = await session.list_tools(
            params=types.PaginatedRequestParams(cursor=cursor) if cursor else None
        )
        tools.update((tool.name, tool) for tool in page.tools)
        if not (cursor := page.next_cursor) or cursor in cursors:
            break
        cursors.add(cursor)
    return [*tools.values()]


async def _started(stack: AsyncExitStack, program: Program, complaints: StderrTail) -> Any:
    keeper = [
        sys.executable,
        "-I",
        "-S",
        str(Path(__file__).with_name("supervisor.py")),
        str(os.getpid()),
    ]
    command, *arguments = (
        program.command if sys.platform == "win32" else [*keeper, *program.command]
    )
    parameters = StdioServerParameters(
        command=command, args=arguments, env=program.env, cwd=program.folder
    )
    reading, writing = os.pipe()
    threading.Thread(target=complaints.follow, args=[reading], daemon=True).start()
    with open(writing, "w") as errors:  # noqa: PTH123
        return await stack.enter_async_context(stdio_client(parameters, errors))


async def _reached(stack: AsyncExitStack, endpoint: Endpoint, complaints: StderrTail) -> Any:
    client = httpx2.AsyncClient(headers=endpoint.headers, timeout=httpx2.Timeout(30, read=None))
    client.event_hooks["response"].append(complaints.note)
    await stack.enter_async_context(client)
    return await stack.enter_async_context(streamable_http_client(endpoint.url, http_client=client))
