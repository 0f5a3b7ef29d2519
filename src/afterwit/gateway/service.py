"""What a person can ask of the gateway: how the servers stand, and to trust one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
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

_LOCK_TIMEOUT = 10.0


class ServerStatus(NamedTuple):
    name: str
    origin: Path
    state: str
    tools: Sequence[str] = ()
    withheld: Sequence[ScreenedTool] = ()
    error: str = ""

    def as_json(self) -> dict[str, object]:
        withheld = [
            {"name": offer.tool.name, "reasons": [*offer.reasons]} for offer in self.withheld
        ]
        extras: Mapping[str, object] = {"withheld": withheld, "error": self.error}
        always = {
            "name": self.name,
            "origin": str(self.origin),
            "state": self.state,
            "tools": [*self.tools],
        }
        return always | {key: value for key, value in extras.items() if value}


class Request(NamedTuple):
    """Something that waits for the user's yes."""

    name: str
    origin: Path
    what: str
    digest: str

    def as_json(self) -> dict[str, object]:
        return {"name": self.name, "origin": str(self.origin), "what": self.what}


class Servers:
    def __init__(self, settings: Settings, project: Workspace | None, actor: Actor) -> None:
        self.notices: list[str] = []
        self._settings, self._project, self._actor = settings, project, actor

    def standings(self) -> list[ServerStatus]:
        """Starts those that may run, to see what they offer."""

        async def look() -> list[ServerStatus]:
            async with router.opened(self._settings.home, self._project, lambda: None) as board:
                await board.tools(_LOCK_TIMEOUT)
                self.notices += board.config.problems
                return [*_standings(board)]

        return [
            each._replace(name=self._seen(each.name), error=self._seen(each.error))
            for each in anyio.run(look)
        ]

    def requests(self, name: str = "") -> list[Request]:
        """Without a name, the project's servers. A withheld tool is trusted only by its own name."""
        policy.require(self._actor, Restricted.TRUST_SERVERS, promotion=self._settings.promotion)
        loaded = config.load(self._settings.home, self._project)
        self.notices += loaded.problems
        waiting = [each for each in loaded.waiting if name in ("", each.name)]
        if waiting or not name or any(each.name == name for each in loaded.servers):
            return [
                Request(each.name, each.origin, _described(each), each.digest) for each in waiting
            ]
        for standing in self.standings():
            for offer in (
                each
                for each in standing.withheld
                if name in (each.tool.name, f"{standing.name}__{each.own_name}")
            ):
                says = mask(
                    offer.tool.model_dump_json(
                        by_alias=True, exclude_none=True, exclude={"icons", "name"}
                    )
                )
                return [
                    Request(
                        offer.tool.name, standing.origin, f"tells the agent {says}", offer.digest
                    )
                ]
        raise BadInput(
            f"No server or withheld tool is named {name!r}. `afterwit servers` shows them."
        )

    def trust(self, requests: Sequence[Request]) -> None:
        """Exactly what was shown, whatever the files say by now."""
        for request in requests:
            Trust(self._settings.home).give(request.digest, request.origin, request.name)

    def distrust(self, name: str = "") -> list[str]:
        origins = (
            path
            for path, project in config.paths(self._settings.home, self._project)
            if project or name
        )
        return [
            each for origin in origins for each in Trust(self._settings.home).withdraw(origin, name)
        ]

    def _seen(self, text: str) -> str:
        return mask(text) if not self._actor.is_agent or screen(mask(text)).ok else "(withheld)"


def _standings(board: Router) -> Iterator[ServerStatus]:
    for listed in board.config.servers:
        if not (server := board.servers.get(listed.name)):
            yield ServerStatus(listed.name, listed.origin, "disabled")
            continue
        withheld, file = board.withheld(server), server.last_error_file
        tools = [offer.tool.name for offer in server.offers if offer not in withheld]
        if server.state == STARTING:
            yield ServerStatus(
                listed.name,
                listed.origin,
                FAILED,
                error=f"It gave no answer in {_LOCK_TIMEOUT:.0f} seconds.",
            )
        else:
            error = server.error or (file.read_text("utf-8") if file.exists() else "")
            yield ServerStatus(listed.name, listed.origin, server.state, tools, withheld, error)
    yield from (
        ServerStatus(listed.name, listed.origin, "untrusted") for listed in board.config.waiting
    )


def _described(listed: ServerEntry) -> str:
    return Launch(listed, listed.project or Path.home()).description()
