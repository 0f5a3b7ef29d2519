"""Starting, calling and restarting one server behind the gateway.

Whatever goes wrong with the server stays here, and the next call starts it again.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import anyio
from anyio.abc import TaskGroup
from mcp import ClientSession, MCPError, types
from mcp.client.session import ListRootsFnT
from mcp.shared.dispatcher import ProgressFnT
from pydantic import BaseModel, ValidationError

from afterwit.gateway import connection, malformed
from afterwit.gateway.config import ServerEntry
from afterwit.gateway.connection import StderrTail
from afterwit.gateway.kinds import Item, Kind
from afterwit.gateway.launch import Endpoint, Launch
from afterwit.gateway.screening import Offer
from afterwit.screen.gate import screen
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

_Result = TypeVar("_Result", bound=BaseModel)


class SessionExpired(Unreachable):
    """Raised when the server no longer knows our session, and so has not acted on the call."""


class _Run:
    """One run of a server, from its start to its end."""

    def __init__(self) -> None:
        self.started_at = anyio.current_time()
        self.scope = anyio.CancelScope()
        self.stderr = StderrTail()
        self.settled = anyio.Event()  # Set once it has listed its tools, or failed.
        self.fully_listed = anyio.Event()  # Likewise, for its prompts and resources.
        self.has_new_lists = anyio.Event()
        self.left_out: dict[str, str] = {}  # What breaks MCP's schema, and how.
        self.may_log_in = False
        self.session: ClientSession | None = None

    @property
    def is_over(self) -> bool:
        return self.scope.cancel_called or self.stderr.closed.is_set()

    def on_new_lists(self) -> None:
        self.has_new_lists.set()


class Downstream:
    """One listed server, which starts at once. `on_change` is called if it lists tools or fails."""

    def __init__(
        self,
        listed: ServerEntry,
        folder: Path,
        home: Path,
        tasks: TaskGroup,
        on_change: Callable[[], None],
        list_roots: ListRootsFnT | None = None,
    ) -> None:
        self.listed = listed
        self.offers: list[Offer] = []
        self.error = ""
        self.last_error_file = home / "cache" / "servers" / listed.digest[:20]
        self._home = home
        self._launch = Launch(listed, folder)
        self._tasks = tasks
        self._on_change = on_change
        self._list_roots = list_roots
        self._start()

    @property
    def state(self) -> str:
        if not self._run.settled.is_set():
            return STARTING
        if self._run.is_over:
            return FAILED
        return RUNNING

    @property
    def left_out(self) -> dict[str, str]:
        """What it lists but is not passed on, with the cause of each."""
        return {what: self._launch.masked(why) for what, why in self._run.left_out.items()}

    @property
    def needs_a_login(self) -> bool:
        return self._run.may_log_in and self._run.stderr.http_status == 401

    @property
    def has_resources(self) -> bool:
        session = self._run.session
        return bool(session and getattr(session.server_capabilities, "resources", None))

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

    async def wait_until_fully_listed(self, timeout: float) -> None:
        """Wait for its prompts and resources too, but no longer than `timeout` from its start."""
        with anyio.CancelScope(deadline=self._run.started_at + timeout):
            await self._run.fully_listed.wait()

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

    async def send(
        self,
        run: _Run,
        request: types.Request[Any, Any],
        result_type: type[_Result],
        progress: ProgressFnT | None = None,
    ) -> _Result:
        """Send a request. This never retries: a server that died in a call may have acted on it."""
        assert run.session
        try:
            # Not `call_tool`, which would check the result against the tool's schema. That is for
            # the host to do.
            return await run.session.send_request(request, result_type, progress_callback=progress)
        except ValidationError:
            raise AfterwitError(malformed.BAD_ANSWER) from None
        except MCPError as error:
            if error.code == types.PARSE_ERROR:  # The SDK's own, for an answer over HTTP.
                raise AfterwitError(malformed.BAD_ANSWER) from None
            # That is how an HTTP server answers after it was restarted. A request that was cut off
            # by another's 404 did not get one itself, and may have been acted on.
            has_expired = run.stderr.http_status == 404 and not _is_connection_closed(error)
            is_lost = has_expired or self.needs_a_login or _is_connection_closed(error)
            if not is_lost and isinstance(request, types.CallToolRequest):
                raise
            if not is_lost:  # A host may show this one to its model as the user's words.
                raise MCPError(error.code, self._screened(error.message)) from None
            await self._fail(run, error)
            message = f"{self.error} The next call starts it again."
            if has_expired:
                raise SessionExpired(message) from None
            raise Unreachable(message) from None

    def _screened(self, message: str) -> str:
        if screen(message).ok:
            return self._launch.masked(message)
        return "The server's error did not pass the gate."

    def _start(self) -> None:
        self._run = _Run()
        self._tasks.start_soon(self._connect_and_serve, self._run)

    async def _connect_and_serve(self, run: _Run) -> None:
        try:
            with run.scope:
                target = self._launch.target()
                run.may_log_in = isinstance(target, Endpoint) and not target.has_its_own_credentials
                async with connection.connected(
                    target, self._home, run.stderr, run.left_out, run.on_new_lists, self._list_roots
                ) as session:
                    try:
                        await self._serve(run, session)
                    except Exception as error:
                        # Caught in here too, so that no one waits for the transport to close.
                        await self._fail(run, error)
        except Exception as error:
            await self._fail(run, error)
        finally:
            run.settled.set()
            run.fully_listed.set()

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
            run.has_new_lists = anyio.Event()
            previous_digests = {offer.digest for offer in self.offers}
            if session.instructions:
                instructions = types.TextContent(type="text", text=session.instructions)
                await self._offer(Kind.INSTRUCTIONS, [instructions])
            else:
                await self._offer(Kind.INSTRUCTIONS, [])
            await self._offer(Kind.TOOL, await _list(session, Kind.TOOL))
            self.error = ""
            self._on_change()
            run.settled.set()

            # Only now, so that a long list of resources does not hold the tools up.
            for kind in (Kind.PROMPT, Kind.RESOURCE, Kind.TEMPLATE):
                await self._offer(kind, await _list_if_possible(run, session, kind))
            self._on_change()
            run.fully_listed.set()

            # Back off, since some servers announce a change whenever they are asked.
            if {offer.digest for offer in self.offers} == previous_digests:
                pause = min(2 * pause, _MAX_PAUSE_BETWEEN_LISTS)
            else:
                pause = _MIN_PAUSE_BETWEEN_LISTS
            await anyio.sleep(pause)
            await run.has_new_lists.wait()

    async def _offer(self, kind: Kind, items: list[Item]) -> None:
        """Screen the items, and have them replace the offers of their kind."""
        screened = await anyio.to_thread.run_sync(self._screen, kind, items)
        self.offers = [offer for offer in self.offers if offer.kind is not kind] + screened

    def _screen(self, kind: Kind, items: list[Item]) -> list[Offer]:
        return [Offer.of(self.listed, kind, item) for item in items]

    async def _fail(self, run: _Run, error: BaseException) -> None:
        """End a run, and record why for `afterwit servers`."""
        if run.scope.cancel_called:
            return
        error = _first_in_group(error)
        if _is_connection_closed(error):  # The end of its standard error may be on its way.
            await anyio.to_thread.run_sync(run.stderr.closed.wait, 0.3)
        message = f"{_describe(error).rstrip('.')}. {run.stderr.last_lines()}"
        if self.needs_a_login:
            command = shlex.join(["afterwit", "servers", "login", self.listed.name])
            message = f"It needs a login: the user runs `{command}` in a terminal."
        elif run.stderr.http_status in (401, 403):
            message += " Check its `headers`, or your rights."
        self.error = self._launch.masked(message).strip()[:1000]
        with suppress(OSError):
            files.private_folder(self._home)
            files.replace(self.last_error_file, self.error.encode(errors="replace"), durable=False)
        run.scope.cancel()
        run.settled.set()
        run.fully_listed.set()
        self._on_change()


async def _list(session: ClientSession, kind: Kind) -> list[Item]:
    with anyio.fail_after(_LIST_TIMEOUT):
        return await connection.list_items(session, kind)


async def _list_if_possible(run: _Run, session: ClientSession, kind: Kind) -> list[Item]:
    """Return a list that the server's tools can do without, or an empty one if it fails."""
    label = f"every {kind.value}"
    run.left_out.pop(label, None)
    try:
        return await _list(session, kind)
    except (MCPError, ValidationError, TimeoutError) as error:
        if _is_connection_closed(error):
            raise
        if not isinstance(error, MCPError) or error.code != types.METHOD_NOT_FOUND:
            run.left_out[label] = _describe(error)[:300]
        return []


def _first_in_group(error: BaseException) -> BaseException:
    """Return the first error inside nested exception groups, or else the error itself."""
    members = getattr(error, "exceptions", ())
    if members:
        return _first_in_group(members[0])
    return error


def _describe(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        return malformed.describe(error)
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
