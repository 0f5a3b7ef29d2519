"""What a person can ask of the gateway: to see the servers, to trust one, and to log in."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import anyio

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.gateway import browser_login, config, router
from afterwit.gateway.config import ServerEntry
from afterwit.gateway.downstream import FAILED, STARTING
from afterwit.gateway.kinds import Kind
from afterwit.gateway.launch import Endpoint, Launch
from afterwit.gateway.logins import LoginFile
from afterwit.gateway.router import Router
from afterwit.gateway.screening import Offer
from afterwit.gateway.trust import Trust
from afterwit.memory import policy
from afterwit.memory.model.actor import Actor
from afterwit.memory.policy import Restricted
from afterwit.screen.gate import screen
from afterwit.screen.masking import mask
from afterwit.system.errors import AfterwitError, BadInput, NotAllowed

_START_TIMEOUT = 10.0  # Seconds for the servers to start and list their tools.


class ServerStatus(NamedTuple):
    """One server's state, and its tools. `origin` is the file that lists it."""

    name: str
    origin: Path
    state: str
    tools: Sequence[str] = ()
    withheld: Sequence[Offer] = ()
    error: str = ""
    prompts: Sequence[Offer] = ()
    resource_count: int = 0
    left_out: Sequence[str] = ()  # What breaks MCP's schema, and how.

    def as_json(self) -> dict[str, object]:
        data: dict[str, object] = {
            "name": self.name,
            "origin": str(self.origin),
            "state": self.state,
            "tools": list(self.tools),
        }
        if self.withheld:
            data["withheld"] = [
                {"name": offer.name, "kind": offer.kind.value, "reasons": list(offer.reasons)}
                for offer in self.withheld
            ]
        if self.prompts:
            data["prompts"] = [offer.name for offer in self.prompts]
        if self.resource_count:
            data["resources"] = self.resource_count
        if self.left_out:
            data["left_out"] = list(self.left_out)
        if self.error:
            data["error"] = self.error
        return data


class TrustRequest(NamedTuple):
    """What waits for the user's trust: a server, or an offer. `what` says what it would do."""

    name: str
    origin: Path
    what: str
    digest: str
    guest_of: Path | None = None  # As in `ServerEntry`.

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
            left_out = [self._screened(cause) for cause in status.left_out]
            statuses.append(status._replace(name=name, error=error, left_out=left_out))
        return statuses

    def requests(self, name: str = "") -> list[TrustRequest]:
        """Return what waits for trust under this name, or without one, the project's servers.

        What is withheld, and a prompt's text, is trusted only by its own name.
        """
        policy.require(self._actor, Restricted.TRUST_SERVERS, promotion=self._settings.promotion)
        loaded = config.load(self._settings.home, self._project)
        self.notices += loaded.problems
        waiting = [entry for entry in loaded.waiting if name in ("", entry.name)]
        is_trusted_server = any(entry.name == name for entry in loaded.servers)
        if waiting or not name or is_trusted_server:
            return [_server_request(entry) for entry in waiting]
        requests = [
            _offer_request(offer, status.origin)
            for status in self.statuses()
            for offer in (*status.withheld, *status.prompts)
            if name in (offer.name, f"{status.name}__{offer.own_name}")
        ]
        if not requests:
            raise BadInput(
                f"No server, prompt or withheld tool is named {name!r}. "
                "`afterwit servers` shows them."
            )
        return requests

    def trust(self, requests: Sequence[TrustRequest]) -> None:
        """Trust exactly what was shown, even if the files have changed since."""
        for request in requests:
            place = request.guest_of or request.origin
            Trust(self._settings.home).give(request.digest, place, request.name)

    def distrust(self, name: str = "") -> list[str]:
        """Withdraw the trust in a name, or in the project's servers. Return the names."""
        withdrawn: list[str] = []
        for path, project in config.paths(self._settings.home, self._project):
            if project or name:
                withdrawn += Trust(self._settings.home).withdraw(path, name)
        if self._project:
            withdrawn += Trust(self._settings.home).withdraw(self._project.root, name)
        return withdrawn

    def log_in(self, name: str, show: Callable[[str], None]) -> None:
        """Log in to an HTTP server. `show` is given the page that the person has to open."""
        launch, endpoint = self._endpoint(name)
        if endpoint.has_its_own_credentials:
            raise BadInput(f"{name} has credentials in its entry. Take them out to log in instead.")
        try:
            browser_login.log_in(endpoint, self._settings.home, show)
        except AfterwitError as error:
            raise type(error)(launch.masked(str(error))[:1000]) from None

    def log_out(self, name: str) -> bool:
        """Forget the login to an HTTP server. Return whether there was one."""
        _, endpoint = self._endpoint(name)
        return LoginFile(self._settings.home, endpoint.url).delete()

    def _endpoint(self, name: str) -> tuple[Launch, Endpoint]:
        policy.require(self._actor, Restricted.LOG_IN)
        loaded = config.load(self._settings.home, self._project)
        listed = next((entry for entry in loaded.servers if entry.name == name), None)
        if not listed and any(entry.name == name for entry in loaded.waiting):
            raise NotAllowed(f"{name} waits for `afterwit servers trust`.")
        if not listed:
            raise BadInput(" ".join([f"No server is named {name!r}.", *loaded.problems]))
        launch = Launch(listed, self._project.root if self._project else Path.home())
        target = launch.target()
        if not isinstance(target, Endpoint):
            raise BadInput(f"{name} is a program. Only a server with a `url` has a login.")
        return launch, target

    async def _start_and_inspect(self) -> list[ServerStatus]:
        async with router.opened(self._settings.home, self._project, lambda: None) as gateway:
            await gateway.wait_for_items(Kind.TOOL, _START_TIMEOUT)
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
    offered = [offer for offer in server.offers if offer not in withheld]
    tools = [offer.name for offer in offered if offer.kind is Kind.TOOL]
    prompts = [offer for offer in offered if offer.kind is Kind.PROMPT]
    resource_count = sum(offer.kind in (Kind.RESOURCE, Kind.TEMPLATE) for offer in offered)
    left_out = [f"{what}. {why}." for what, why in server.left_out.items()]
    error = server.error
    if not error and server.last_error_file.exists():
        error = server.last_error_file.read_text("utf-8")
    return ServerStatus(
        entry.name,
        entry.origin,
        server.state,
        tools,
        withheld,
        error,
        prompts,
        resource_count,
        left_out,
    )


def _server_request(entry: ServerEntry) -> TrustRequest:
    description = Launch(entry, entry.project or Path.home()).description()
    return TrustRequest(entry.name, entry.origin, description, entry.digest, entry.guest_of)


def _offer_request(offer: Offer, origin: Path) -> TrustRequest:
    schema = offer.item.model_dump_json(by_alias=True, exclude_none=True, exclude={"icons", "name"})
    what = f"tells the agent {mask(schema)}"
    if offer.kind is Kind.PROMPT:
        what += ", and whatever text the server gives for this prompt"
    return TrustRequest(offer.name, origin, what, offer.digest)
