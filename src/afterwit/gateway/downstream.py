"""Starting, calling and restarting one server behind the gateway.

Whatever goes wrong with the server stays here, and the next call starts it again.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp import ClientSession, MCPError, types
from mcp.shared.dispatcher import ProgressFnT
from pydantic import ValidationError

from afterwit.gateway import connection
from afterwit.gateway.config import ServerEntry
from afterwit.gateway.connection import StderrTail
from afterwit.gateway.launch import Launch
from afterwit.gateway.tool_screening import ScreenedTool
from afterwit.system import files
from afterwit.system.errors import AfterwitError, Unreachable

STARTING = "starting"
RUNNING = "running"
FAILED = "failed"

# All in seconds.
_START_TIMEOUT = 120  # `npx` and `uvx` may have to download the server.
_LIST_TIMEOUT = 30
_CALL_WAITS_FOR_START = 30
_LIST_WAITS_FOR_RESTART = 1.0
_MIN_PAUSE_BETWEEN_LISTS = 0.05
_MAX_PAUSE_BETWEEN_LISTS = 10.0


class SessionExpired(Unreachable):
    """Raised when the server no longer knows our session, and so has not acted on the call."""


class _Run:
    """One run of a server, from its start to its end."""

    def __init__(self) -> None:
        self.started_at = anyio.current_time()
        self.scope = anyio.CancelScope()
        self.stderr = StderrTail()
        self.settled = anyio.Event()  # Set once it has listed its tools, or failed.
        self.has_new_tools = anyio.Event()
        self.session: ClientSession | None = None

    @property
    def is_over(self) -> bool:
        return self.scope.cancel_called or self.stderr.closed.is_set()

    def on_new_tools(self) -> None:
        self.has_new_tools.set()


class Downstream:
    """One listed server, which starts at once. `on_change` is called if it lists tools or fails."""

    def __init__(
        self,
        listed: ServerEntry,
        folder: Path,
        home: Path,
        tasks: TaskGroup,
        on_change: Callable[[], None],
    ) -> None:
        self.listed = listed
        self.offers: list[ScreenedTool] = []
        self.error = ""
        self.last_error_file = home / "cache" / "servers" / listed.digest[:20]
        self._home = home
        self._launch = Launch(listed, folder)
        self._tasks = tasks
        self._on_change = on_change
        self._start()

    @property
    def state(self) -> str:
        if not self._run.settled.is_set():
            return STARTING
        if self._run.is_over:
            return FAILED
        return RUNNING

    def restart_if_failed(self) -> None:
        if self.state == FAILED:
            self.stop()
            self._start()

    def stop(self) -> None:
        self._run.scope.cancel()

    async def wait_until_settled(self, timeout: float) -> None:
        """Wait for it to run or fail, but no longer than `timeout` from its start.

        A server that failed last time gets only a moment.
        """
        if self.error:
            timeout = _LIST_WAITS_FOR_RESTART
        with anyio.CancelScope(deadline=self._run.started_at + timeout):
            await self._run.settled.wait()

    async def ensure_running(self) -> _Run:
        """Return a run that can take a call, starting one if need be, or raise `Unreachable`."""
        self.restart_if_failed()
        run = self._run
        if not run.settled.is_set():
            with anyio.move_on_after(_CALL_WAITS_FOR_START):
                await run.settled.wait()
        if run.session and not run.is_over:
            return run
        if run.settled.is_set():
            raise Unreachable(self.error)
        raise Unreachable("It is still starting.")

    async def call(
        self, run: _Run, tool: str, arguments: dict[str, Any] | None, progress: ProgressFnT | None
    ) -> types.CallToolResult:
        """Call a tool. This never retries: a server that died in a call may have acted on it."""
        assert run.session
        try:
            request = types.CallToolRequest(
                params=types.CallToolRequestParams(name=tool, arguments=arguments)
            )
            # Not `call_tool`, which would check the result against the tool's schema. That is for
            # the host to do.
            return await run.session.send_request(
                request, types.CallToolResult, progress_callback=progress
            )
        except ValidationError:
            raise AfterwitError(
                f"The answer of {tool!r} is not a result that MCP allows."
            ) from None
        except MCPError as error:
            # That is how an HTTP server answers after it was restarted.
            has_expired = run.stderr.http_status == 404
            if not has_expired and not _is_connection_closed(error):
                raise
            await self._fail(run, error)
            message = f"{self.error} The next call starts it again."
            if has_expired:
                raise SessionExpired(message) from None
            raise Unreachable(message) from None

    def _start(self) -> None:
        self._run = _Run()
        self._tasks.start_soon(self._connect_and_serve, self._run)

    async def _connect_and_serve(self, run: _Run) -> None:
        try:
            with run.scope:
                target = self._launch.target()
                async with connection.connected(target, run.stderr, run.on_new_tools) as session:
                    try:
                        await self._serve(run, session)
                    except Exception as error:
                        # Caught in here too, so that no one waits for the transport to close.
                        await self._fail(run, error)
        except Exception as error:
            await self._fail(run, error)
        finally:
            run.settled.set()

    async def _serve(self, run: _Run, session: ClientSession) -> None:
        """Begin the session, and keep `offers` up to date until the run is cancelled."""
        with anyio.fail_after(_START_TIMEOUT):
            await connection.handshake(session)
        if session.server_info and session.server_info.name == "afterwit":
            raise AfterwitError(
                "It is afterwit itself, whose tools the agent has already. Take it off the list."
            )
        run.session = session

        pause = _MIN_PAUSE_BETWEEN_LISTS
        while True:
            run.has_new_tools = anyio.Event()
            tools = await _list_tools(session)
            previous_offers = self.offers
            self.offers = await anyio.to_thread.run_sync(self._screen, tools)
            self.error = ""
            self._on_change()
            run.settled.set()

            # Back off, since some servers announce a change whenever they are asked.
            if self.offers == previous_offers:
                pause = min(2 * pause, _MAX_PAUSE_BETWEEN_LISTS)
            else:
                pause = _MIN_PAUSE_BETWEEN_LISTS
            await anyio.sleep(pause)
            await run.has_new_tools.wait()

    def _screen(self, tools: list[types.Tool]) -> list[ScreenedTool]:
        return [ScreenedTool.of(self.listed, tool) for tool in tools]

    async def _fail(self, run: _Run, error: BaseException) -> None:
        """End a run, and record why for `afterwit servers`."""
        if run.scope.cancel_called:
            return
        error = _first_in_group(error)
        if _is_connection_closed(error):  # The end of its standard error may be on its way.
            await anyio.to_thread.run_sync(run.stderr.closed.wait, 0.3)
        message = f"{_describe(error).rstrip('.')}. {run.stderr.last_lines()}"
        self.error = self._launch.masked(message).strip()[:1000]
        with suppress(OSError):
            files.private_folder(self._home)
            files.replace(self.last_error_file, self.error.encode(errors="replace"), durable=False)
        run.scope.cancel()
        run.settled.set()
        self._on_change()


async def _list_tools(session: ClientSession) -> list[types.Tool]:
    capabilities = session.server_capabilities
    if not capabilities or not capabilities.tools:
        return []
    with anyio.fail_after(_LIST_TIMEOUT):
        return await connection.list_tools(session)


def _first_in_group(error: BaseException) -> BaseException:
    """Return the first error inside nested exception groups, or else the error itself."""
    members = getattr(error, "exceptions", ())
    if members:
        return _first_in_group(members[0])
    return error


def _describe(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        location = ".".join(map(str, first["loc"]))
        return f"It does not keep to MCP, at {location}: {first['msg']}"
    if isinstance(error, TimeoutError):
        return "It gave no answer in time"
    return str(error) or type(error).__name__


def _is_connection_closed(error: BaseException) -> bool:
    """Return whether this is the SDK's own error for a lost connection.

    Servers use its code for their errors too, and the SDK for Python 3.10 has no class for it.
    """
    return (
        isinstance(error, MCPError)
        and error.code == types.CONNECTION_CLOSED
        and error.message == "Connection closed"
    )
