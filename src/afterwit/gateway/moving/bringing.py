"""Taking servers over from the hosts, once each has shown that it works behind the gateway."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import anyio
from mcp import types

from afterwit.config.workspace import Workspace
from afterwit.gateway import editing
from afterwit.gateway.config import ListFile, ServerEntry
from afterwit.gateway.downstream import RUNNING, Downstream
from afterwit.gateway.moving.candidates import Candidate, Listing
from afterwit.gateway.moving.ledger import Ledger, Move
from afterwit.memory import policy
from afterwit.memory.model.actor import Actor
from afterwit.memory.policy import Restricted
from afterwit.system.errors import Busy

_START_TIMEOUT = 30.0


def bring(
    home: Path, project: Workspace | None, actor: Actor, candidates: Sequence[Candidate]
) -> list[Candidate]:
    """Move the candidates that can move. Return them all, each that stays with its obstacle."""
    policy.require(actor, Restricted.CHANGE_SERVERS)
    folder = project.root if project else Path.home()
    tried = anyio.run(_tried, home, folder, candidates)
    with editing.lock(home):
        ledger = Ledger(home)
        for candidate in tried:
            if not candidate.obstacle:
                _move(home, candidate, ledger)
    return tried


async def _tried(home: Path, folder: Path, candidates: Sequence[Candidate]) -> list[Candidate]:
    tried = []
    asked_for_roots: set[str] = set()

    async def list_roots(name: str, context: object) -> types.ListRootsResult:
        asked_for_roots.add(name)
        return types.ListRootsResult(roots=[])

    async with anyio.create_task_group() as tasks:
        servers = {}
        for candidate in candidates:
            if not candidate.obstacle:
                listed = ServerEntry(candidate.name, home / "mcp.json", candidate.entry)
                roots = partial(list_roots, candidate.name)
                servers[candidate.name] = Downstream(
                    listed, folder, home, tasks, lambda: None, roots
                )
        for candidate in candidates:
            if not candidate.obstacle:
                server = servers[candidate.name]
                await server.wait_until_fully_listed(_START_TIMEOUT)
                obstacle = _obstacle(server).replace(f" (in {server.listed.origin})", "")
                if candidate.name in asked_for_roots:
                    obstacle = "it asks the host for its folders, which afterwit does not pass on"
                candidate = candidate._replace(obstacle=obstacle)
            tried.append(candidate)
        tasks.cancel_scope.cancel()
    return tried


def _obstacle(server: Downstream) -> str:
    if server.needs_a_login:
        return "it needs a login, which only the host has"
    if server.state != RUNNING:
        return f"it did not start. {server.error}".strip(". ")
    if server.left_out or any(offer.reasons for offer in server.offers):
        return "some of what it offers would be withheld"
    if not server.offers:
        return "it offers nothing here"
    return ""


def _move(home: Path, candidate: Candidate, ledger: Ledger) -> None:
    """List it here first, and record each cut before it is made, so that a kill loses nothing."""
    if not candidate.is_listed:
        ledger.added[candidate.name] = candidate.entry
        ledger.save()
        editing.add_to(ListFile(home / "mcp.json", None), candidate.name, candidate.entry)
    for listing in candidate.listings:
        _cut(listing, candidate.name, ledger)


def _cut(listing: Listing, listed_as: str, ledger: Ledger) -> None:
    host_list = listing.host_list
    before = host_list.text()
    is_as_tried = host_list.servers(before).get(listing.name) == listing.written
    if is_as_tried:
        after = host_list.without(before, listing.name)
        ledger.moves.append(Move.of(host_list, listing.name, listed_as, before, after))
        ledger.save()
    if not is_as_tried or host_list.text() != before:
        raise Busy(
            f"{host_list.file} was saved by another program just now. "
            "Run `afterwit servers import` again."
        )
    editing.save(host_list.file, after)
