"""One server's life behind the gateway. Whatever goes wrong with it stays here, and the next call starts it again."""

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
from afterwit.gateway.config import Listed
from afterwit.gateway.connection import StderrTail
from afterwit.gateway.launch import Launch
from afterwit.gateway.tool_screening import Offer
from afterwit.system import files
from afterwit.system.errors import AfterwitError, Unreachable

STARTING, RUNNING, FAILED = "starting", "running", "failed"
_SECONDS_TO_START = 120  # `npx` and `uvx` may have to download it.
_SECONDS_TO_LIST = 30
_WAIT_OF_A_CALL = 30
_WAIT_AFTER_A_FAILURE = 1.0  # Of a list.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 10.0


class Forgotten(Unreachable):
    """The server no longer knows our session, so it has not acted on the call."""


class _Run:
    """From one start to its end."""

    def __init__(self) -> None:
        self.began, self.scope, self.complaints = (
            anyio.current_time(),
            anyio.CancelScope(),
            StderrTail(),
        )
        self.settled, self.has_new_tools = anyio.Event(), anyio.Event()
        self.session: ClientSession | None = None

    @property
    def is_over(self) -> bool:
        return self.scope.cancel_called or self.complaints.have_ended.is_set()


class Downstream:
    def __init__(
        self,
        listed: Listed,
        folder: Path,
        home: Path,
        tasks: TaskGroup,
        on_change: Callable[[], None],
    ) -> None:
        self.listed, self.offers, self.error = listed, list[Offer](), ""
        self.last_error_file = home / "cache" / "servers" / listed.digest[:20]
        self._launch, self._tasks, self._on_change = Launch(listed, folder), tasks, on_change
        self._start()

    @property
    def state(self) -> str:
        return (
            STARTING if not self._run.settled.is_set() else FAILED if self._run.is_over else RUNNING
        )

    def revive(self) -> None:
        if self.state == FAILED:
            self.stop()
            self._start()

    def stop(self) -> None:
        self._run.scope.cancel()

    async def settled(self, seconds: float) -> None:
        """Wait for it to run or fail, until that long after its start."""
        with anyio.CancelScope(
            deadline=self._run.began + (_WAIT_AFTER_A_FAILURE if self.error else seconds)
        ):
            await self._run.settled.wait()

    async def running(self) -> _Run:
        self.revive()
        if not (run := self._run).settled.is_set():
            with anyio.move_on_after(_WAIT_OF_A_CALL):
                await run.settled.wait()
        if not run.session or run.is_over:
            raise Unreachable(self.error if run.settled.is_set() else "It is still starting.")
        return run

    async def call(
        self, run: _Run, tool: str, arguments: dict[str, Any] | None, progress: ProgressFnT | None
    ) -> types.CallToolResult:
        """Never twice: a server that died in a call may have acted on it."""
        assert run.session
        try:
            request = types.CallToolRequest(
                params=types.CallToolRequestParams(name=tool, arguments=arguments)
            )
            # Not `call_tool`, which would judge the result by the tool's schema. That is for the host to do.
            return await run.session.send_request(
                request, types.CallToolResult, progress_callback=progress
            )
        except ValidationError:
            raise AfterwitError(
                f"The answer of {tool!r} is not a result that MCP allows."
            ) from None
        except MCPError as error:
            is_forgotten = (
                run.complaints.status == 404
            )  # As an HTTP server answers after it was restarted.
            if not (is_forgotten or _is_closed(error)):
                raise
            await self._fail(run, error)
            raise (Forgotten if is_forgotten else Unreachable)(
                f"{self.error} The next call starts it again."
            ) from None

    def _start(self) -> None:
        self._run = _Run()
        self._tasks.start_soon(self._live, self._run)

    async def _live(self, run: _Run) -> None:
        try:
            with run.scope:
                target = self._launch.target()
                async with connection.connected(
                    target, run.complaints, lambda: run.has_new_tools.set()
                ) as session:
                    try:
                        await self._serve(run, session)
                    except (
                        Exception
                    ) as error:  # Here, so that no one waits for the transport to be wound down.
                        await self._fail(run, error)
        except Exception as error:
            await self._fail(run, error)
        finally:
            run.settled.set()

    async def _serve(self, run: _Run, session: ClientSession) -> None:
        with anyio.fail_after(_SECONDS_TO_START):
            await connection.greet(session)
        if session.server_info and session.server_info.name == "afterwit":
            raise AfterwitError(
                "It is afterwit itself, whose tools the agent has already. Take it off the list."
            )
        run.session, pause = session, _SHORTEST_PAUSE
        while True:
            run.has_new_tools = anyio.Event()
            with anyio.fail_after(_SECONDS_TO_LIST):
                has_tools = session.server_capabilities and session.server_capabilities.tools
                tools = await connection.tools_of(session) if has_tools else []
            before, self.offers, self.error = (
                self.offers,
                await anyio.to_thread.run_sync(self._offered, tools),
                "",
            )
            self._on_change()
            run.settled.set()
            pause = min(2 * pause, _LONGEST_PAUSE) if self.offers == before else _SHORTEST_PAUSE
            await anyio.sleep(pause)  # Some announce a change whenever they are asked.
            await run.has_new_tools.wait()

    def _offered(self, tools: list[types.Tool]) -> list[Offer]:
        return [Offer.of(self.listed, tool) for tool in tools]

    async def _fail(self, run: _Run, error: BaseException) -> None:
        if run.scope.cancel_called:
            return
        while causes := getattr(error, "exceptions", ()):
            error = causes[0]
        if _is_closed(error):  # Its last words may still be on their way.
            await anyio.to_thread.run_sync(run.complaints.have_ended.wait, 0.3)
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            error = AfterwitError(
                f"It does not keep to MCP, at {'.'.join(map(str, first['loc']))}: {first['msg']}"
            )
        cause = (
            "It gave no answer in time"
            if isinstance(error, TimeoutError)
            else str(error) or type(error).__name__
        )
        self.error = self._launch.masked(
            f"{cause.rstrip('.')}. {run.complaints.last_lines()}"
        ).strip()[:1000]
        with suppress(OSError):
            files.private_folder(self.last_error_file.parents[2])
            files.replace(self.last_error_file, self.error.encode(errors="replace"), durable=False)
        run.scope.cancel()
        run.settled.set()
        self._on_change()


def _is_closed(error: BaseException) -> bool:
    """Servers use that code for errors of their own too, and the SDK for Python 3.10 has no class for this one."""
    return isinstance(error, MCPError) and (error.code, error.message) == (
        types.CONNECTION_CLOSED,
        "Connection closed",
    )
