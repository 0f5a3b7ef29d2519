"""One session with one server, through the SDK's client."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp import ClientSession, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.session import ListRootsFnT
from mcp.client.streamable_http import streamable_http_client

from afterwit.gateway.kinds import LISTINGS, Item, Kind, key_of
from afterwit.gateway.launch import Endpoint, Program
from afterwit.gateway.logins import LoginFile
from afterwit.gateway.malformed import MendedStream
from afterwit.gateway.oauth import StoredLogin
from afterwit.system.version import VERSION

_STDERR_BYTES_KEPT = 1500
_MAX_PAGES = 200
_LIST_CHANGES = (
    types.ToolListChangedNotification,
    types.PromptListChangedNotification,
    types.ResourceListChangedNotification,
)


class StderrTail:
    """The last sign of what went wrong with a server.

    For a program that is the end of its standard error, which is always read so that the program
    never blocks on it. For an HTTP server it is the status of the last answer.
    """

    def __init__(self) -> None:
        self.closed = threading.Event()  # Set when the program's standard error has ended.
        self.http_status = 0
        self._tail = b""

    def follow(self, pipe: int) -> None:
        """Read a pipe to its end. This blocks, so it needs a thread of its own."""
        with open(pipe, "rb", buffering=0) as stream:
            for chunk in iter(lambda: stream.read(65536), b""):
                self._tail = (self._tail + chunk)[-_STDERR_BYTES_KEPT:]
        self.closed.set()

    async def record_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.http_status = response.status_code

    def last_lines(self) -> str:
        """Return the HTTP error, or else the last three lines of standard error."""
        if self.http_status >= 400:
            return f"HTTP {self.http_status}."
        lines = self._tail.decode(errors="replace").splitlines()
        if len(self._tail) == _STDERR_BYTES_KEPT:
            # The first line may have been cut, and half a secret would not be masked.
            lines = lines[1:]
        non_blank = [line.strip() for line in lines if line.strip()]
        return " ".join(non_blank[-3:])


@asynccontextmanager
async def connected(
    target: Program | Endpoint,
    home: Path,
    stderr: StderrTail,
    left_out: dict[str, str],
    on_new_lists: Callable[[], None],
    list_roots: ListRootsFnT | None,
) -> AsyncIterator[ClientSession]:
    """Start a program or connect to an endpoint, and yield a session that is yet to `handshake`."""

    async def on_message(message: object) -> None:
        if isinstance(message, _LIST_CHANGES):
            on_new_lists()

    async with AsyncExitStack() as stack:
        if isinstance(target, Program):
            incoming, outgoing = await _open_stdio(stack, target, stderr)
        else:
            incoming, outgoing = await _open_http(stack, target, home, stderr)
        client = types.Implementation(name="afterwit", version=VERSION)
        session = ClientSession(
            MendedStream(incoming, left_out),
            outgoing,
            message_handler=on_message,
            list_roots_callback=list_roots,
            client_info=client,
        )
        yield await stack.enter_async_context(session)


async def handshake(session: ClientSession) -> None:
    """Begin a session, in whichever version of the protocol the server speaks."""
    try:
        await session.initialize()
    except MCPError as error:
        if error.code not in (types.UNSUPPORTED_PROTOCOL_VERSION, types.METHOD_NOT_FOUND):
            raise
        await session.discover()  # It speaks only the version that has no `initialize`.


async def list_items(session: ClientSession, kind: Kind) -> list[Item]:
    """Return each of a server's items of one kind once, even if it gives the same page for ever."""
    listing = LISTINGS[kind]
    if getattr(session.server_capabilities, listing.capability, None) is None:
        return []
    list_page = getattr(session, f"list_{listing.field}")
    items: dict[str, Item] = {}
    seen_cursors: set[str] = set()
    params = None
    for _ in range(_MAX_PAGES):
        page = await list_page(params=params)
        for item in getattr(page, listing.field):
            items[key_of(item)] = item
        cursor = page.next_cursor
        if not cursor or cursor in seen_cursors:
            break
        seen_cursors.add(cursor)
        params = types.PaginatedRequestParams(cursor=cursor)
    return list(items.values())


async def _open_stdio(stack: AsyncExitStack, program: Program, stderr: StderrTail) -> Any:
    """Start a program, and return the streams from and to it."""
    command, *arguments = _supervised(program.command)
    parameters = StdioServerParameters(
        command=command, args=arguments, env=program.env, cwd=program.folder
    )
    read_end, write_end = os.pipe()
    threading.Thread(target=stderr.follow, args=[read_end], daemon=True).start()
    with open(write_end, "w") as error_stream:  # noqa: PTH123
        return await stack.enter_async_context(stdio_client(parameters, error_stream))


def _supervised(command: list[str]) -> list[str]:
    """Return a command that runs this one under `supervisor.py`, where that is needed."""
    if sys.platform == "win32":
        return command
    script = Path(__file__).with_name("supervisor.py")
    return [sys.executable, "-I", "-S", str(script), str(os.getpid()), *command]


async def _open_http(
    stack: AsyncExitStack, endpoint: Endpoint, home: Path, stderr: StderrTail
) -> Any:
    """Connect to an endpoint, and return the streams from and to it."""
    client = httpx2.AsyncClient(headers=endpoint.headers, timeout=httpx2.Timeout(30, read=None))
    if not endpoint.has_its_own_credentials:
        client.auth = StoredLogin(endpoint.url, LoginFile(home, endpoint.url))
    client.event_hooks["response"].append(stderr.record_status)
    await stack.enter_async_context(client)
    return await stack.enter_async_context(streamable_http_client(endpoint.url, http_client=client))
