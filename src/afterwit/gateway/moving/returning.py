"""Giving the hosts their servers back, when afterwit is taken out of them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.gateway import config, editing
from afterwit.gateway.config import ListFile
from afterwit.gateway.moving import entries, host_lists
from afterwit.gateway.moving.host_lists import HostList
from afterwit.gateway.moving.ledger import Ledger, Move
from afterwit.hosts.install.setup import FileChange
from afterwit.system.errors import BadFile


class Returned(NamedTuple):
    """The changes to the hosts' files, and what the user should know of them."""

    changes: Sequence[FileChange] = ()
    notices: Sequence[str] = ()


def give_back(home: Path, host_names: Collection[str], *, dry_run: bool) -> Returned:
    """Put back what was moved from these hosts, with the edits that it has had since.

    The moves from a file that cannot be read stay on record. Set-up names that file itself.
    """
    if not Ledger(home).moves:
        return Returned()
    with editing.lock(home):
        giving = _Giving(home)
        for host_list in dict.fromkeys(move.host_list for move in giving.ledger.moves):
            if host_list.host in host_names:
                with suppress(BadFile):
                    giving.give(host_list, dry_run=dry_run)
    return giving.result()


class _Giving:
    def __init__(self, home: Path) -> None:
        self.ledger = Ledger(home)
        self._path = home / "mcp.json"
        self._changes: list[FileChange] = []
        self._given: list[str] = []
        self._notices: list[str] = []
        self._listed = {}
        try:
            ours = config.entries_in(ListFile(self._path, None))
            self._listed = {listed.name: dict(listed.entry) for listed in ours}
        except BadFile as error:
            self._notices.append(f"The servers go back as they were when they moved: {error}")

    def give(self, host_list: HostList, *, dry_run: bool) -> None:
        before = host_list.text()
        after = before
        for move in reversed(self.ledger.moves):
            if move.host_list == host_list:
                after = self._with(move, after)
        if after != before:
            self._changes.append(FileChange(host_list.host, host_list.file, before, after))
            if not dry_run:
                editing.save(host_list.file, after)
        if not dry_run:
            self.ledger.moves = [move for move in self.ledger.moves if move.host_list != host_list]
            self.ledger.save()

    def result(self) -> Returned:
        names = ", ".join(sorted(set(self._given)))
        given = [f"Servers that go back to their hosts: {names}."] if names else []
        return Returned(self._changes, [*given, *dict.fromkeys(self._notices)])

    def _with(self, move: Move, text: str) -> str:
        """Return a host's text with one entry back in it."""
        now = self._listed.get(move.listed_as)
        written = entries.with_edits(move.written, now) if now else move.written
        present = move.host_list.servers(text).get(move.name)
        if present in (written, move.written):
            return text
        if present is not None:
            self.ledger.added.pop(move.listed_as, None)  # So that its last copy stays.
            self._notices.append(
                f"{move.host_list.file} has another {move.name} by now, "
                f"so the one that moved stays in {self._path}."
            )
            return text
        self._given.append(move.name)
        if written == move.written:
            return _undone(move, text)
        return move.host_list.with_entry(text, move.name, written)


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


def _undone(move: Move, text: str) -> str:
    """Return the text with the entry back: byte for byte, unless the text around it has changed."""
    host_list = move.host_list
    servers = host_list.servers(text)
    if text.count(move.after) == 1:
        exact = text.replace(move.after, move.before)
        with suppress(BadFile):
            if host_list.servers(exact) == {**servers, move.name: move.written}:
                return exact
    return host_list.with_entry(text, move.name, move.written)
