"""Giving the hosts their servers back, when afterwit is taken out of them."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from afterwit.gateway import config, editing
from afterwit.gateway.config import ListFile
from afterwit.gateway.moving import host_lists
from afterwit.gateway.moving.host_lists import HostList
from afterwit.gateway.moving.ledger import Ledger, Move
from afterwit.hosts.install.setup import FileChange
from afterwit.system.errors import BadFile


def give_back(home: Path, host_names: Collection[str], *, dry_run: bool) -> list[FileChange]:
    """Put back what was moved from these hosts, and return the changes.

    The moves from a file that cannot be read stay on record. Set-up names that file itself.
    """
    ledger = Ledger(home)
    changes = []
    for host_list in dict.fromkeys(move.host_list for move in ledger.moves):
        if host_list.host not in host_names:
            continue
        with suppress(BadFile):
            change = _change(host_list, ledger.moves)
            if change.after and change.after != change.before:
                changes.append(change)
                if not dry_run:
                    editing.save(change.path, change.after)
            if not dry_run:
                ledger.moves = [move for move in ledger.moves if move.host_list != host_list]
                ledger.save()
    return changes


def drop_copies(home: Path) -> None:
    """Once no host has afterwit, take the moved servers off its list, but for any that was edited.

    A later set-up would otherwise offer their tools twice.
    """
    ledger = Ledger(home)
    if not ledger.added or ledger.moves or host_lists.of_hosts_with_afterwit():
        return
    path = home / "mcp.json"
    with editing.lock(home), suppress(BadFile):
        for listed in list(config.entries_in(ListFile(path, None))):
            if ledger.added.get(listed.name) == listed.entry:
                editing.remove_from(path, listed.name)
        ledger.added = {}
        ledger.save()


def _change(host_list: HostList, moves: list[Move]) -> FileChange:
    before = host_list.text()
    after = before
    for move in reversed(moves):
        if move.host_list == host_list:
            after = _undone(move, after)
    return FileChange(host_list.host, host_list.file, before, after)


def _undone(move: Move, text: str) -> str:
    """Return the text with the entry back: byte for byte, unless the text around it has changed."""
    host_list = move.host_list
    servers = host_list.servers(text)
    if move.name in servers:
        return text
    if text.count(move.after) == 1:
        exact = text.replace(move.after, move.before)
        with suppress(BadFile):
            if host_list.servers(exact) == {**servers, move.name: move.written}:
                return exact
    return host_list.with_entry(text, move.name, move.written)
