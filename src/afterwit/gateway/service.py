"""What a person can ask of the gateway: to see the state of the servers, and to trust one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import anyio

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.gateway import config, router
from afterwit.gateway.config import ServerEntry
from afterwit.gateway.downstream import FAILED, STARTING
from afterwit.gateway.launch import Launch
from afterwit.gateway.router import Router
from afterwit.gateway.tool_screening import ScreenedTool
from afterwit.gateway.trust import Trust
from afterwit.memory import policy
from afterwit.memory.model.actor import Actor
from afterwit.memory.policy import Restricted
from afterwit.screen.gate import screen
from afterwit.screen.masking import mask
from afterwit.system.errors import BadInput

_START_TIMEOUT = 10.0  # Seconds for the servers to start and list their tools.


class ServerStatus(NamedTuple):
    """One server's state, and its tools. `origin` is the file that lists it."""

    name: str
    origin: Path
    state: str
    tools: Sequence[str] = ()
    withheld: Sequence[ScreenedTool] = ()
    error: str = ""

    def as_json(self) -> dict[str, object]:
        data: dict[str, object] = {
            "name": self.name,
            "origin": str(self.origin),
            "state": self.state,
            "tools": list(self.tools),
        }
        if self.withheld:
            data["withheld"] = [
                {"name": offer.tool.name, "reasons": list(offer.reasons)} for offer in self.withheld
            ]
        if self.error:
            data["error"] = self.error
        return data


class TrustRequest(NamedTuple):
    """A server or tool that waits for the user's trust. `what` says what it would do."""

    name: str
    origin: Path
    what: str
    digest: str

    def as_json(self) -> dict[str, object]:
        return {"name": self.name, "origin": str(self.origin), "what": self.what}


class Servers:
    """The MCP servers that are listed for the user and for one project."""

    def __init__(self, settings: Settings, project: Workspace | None, actor: Actor) -> None:
        self.notices: list[str] = []
        self._settings = settings
        self._project = project
        self._actor = actor

    def statuses(self) -> list[ServerStatus]:
        """Return each server's status. Those that may run are started, to see what they offer."""
        statuses = []
        for status in anyio.run(self._start_and_inspect):
            name = self._screened(status.name)
            error = self._screened(status.error)
            statuses.append(status._replace(name=name, error=error))
        return statuses

    def requests(self, name: str = "") -> list[TrustRequest]:
        """Return what waits for trust under this name, or without one, the project's servers.

        A withheld tool is trusted only by its own name.
        """
        policy.require(self._actor, Restricted.TRUST_SERVERS, promotion=self._settings.promotion)
        loaded = config.load(self._settings.home, self._project)
        self.notices += loaded.problems
        waiting = [entry for entry in loaded.waiting if name in ("", entry.name)]
        is_trusted_server = any(entry.name == name for entry in loaded.servers)
        if waiting or not name or is_trusted_server:
            return [_server_request(entry) for entry in waiting]
        for status in self.statuses():
            for offer in status.withheld:
                if name in (offer.tool.name, f"{status.name}__{offer.own_name}"):
                    return [_tool_request(offer, status.origin)]
        raise BadInput(
            f"No server or withheld tool is named {name!r}. `afterwit servers` shows them."
        )

    def trust(self, requests: Sequence[TrustRequest]) -> None:
        """Trust exactly what was shown, even if the files have changed since."""
        for request in requests:
            Trust(self._settings.home).give(request.digest, request.origin, request.name)

    def distrust(self, name: str = "") -> list[str]:
        """Withdraw the trust in a name, or in the project's servers. Return the names."""
        withdrawn: list[str] = []
        for path, project in config.paths(self._settings.home, self._project):
            if project or name:
                withdrawn += Trust(self._settings.home).withdraw(path, name)
        return withdrawn

    async def _start_and_inspect(self) -> list[ServerStatus]:
        async with router.opened(self._settings.home, self._project, lambda: None) as gateway:
            await gateway.tools(_START_TIMEOUT)
            self.notices += gateway.config.problems
            return list(_statuses(gateway))

    def _screened(self, text: str) -> str:
        """Return a text with secrets masked. An agent is not shown one that the gate holds."""
        masked = mask(text)
        if self._actor.is_agent and not screen(masked).ok:
            return "(withheld)"
        return masked


def _statuses(gateway: Router) -> Iterator[ServerStatus]:
    for entry in gateway.config.servers:
        yield _status(gateway, entry)
    for entry in gateway.config.waiting:
        yield ServerStatus(entry.name, entry.origin, "untrusted")


def _status(gateway: Router, entry: ServerEntry) -> ServerStatus:
    server = gateway.servers.get(entry.name)
    if not server:
        return ServerStatus(entry.name, entry.origin, "disabled")
    if server.state == STARTING:
        error = f"It gave no answer in {_START_TIMEOUT:.0f} seconds."
        return ServerStatus(entry.name, entry.origin, FAILED, error=error)
    withheld = gateway.withheld(server)
    tools = [offer.tool.name for offer in server.offers if offer not in withheld]
    error = server.error
    if not error and server.last_error_file.exists():
        error = server.last_error_file.read_text("utf-8")
    return ServerStatus(entry.name, entry.origin, server.state, tools, withheld, error)


def _server_request(entry: ServerEntry) -> TrustRequest:
    description = Launch(entry, entry.project or Path.home()).description()
    return TrustRequest(entry.name, entry.origin, description, entry.digest)


def _tool_request(offer: ScreenedTool, origin: Path) -> TrustRequest:
    schema = offer.tool.model_dump_json(by_alias=True, exclude_none=True, exclude={"icons", "name"})
    return TrustRequest(offer.tool.name, origin, f"tells the agent {mask(schema)}", offer.digest)
