"""Which of the hosts' servers can move: those that would mean the same in afterwit's list."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.config.folders import Folders
from afterwit.config.workspace import Workspace
from afterwit.gateway import config, project_code
from afterwit.gateway.config import ServerEntry
from afterwit.gateway.moving import entries, host_lists
from afterwit.gateway.moving.host_lists import HostList

_KEYS_WITHOUT_EFFECT = ("type", "enabled", "disabled", "source", "description")
_VARIABLE = re.compile(r"\$[{\w]|\{(?:env|file):|%\w+%")
# Set-up offers to import these, and finds their files in the hosts' lists.
_MEMORY_SERVER = re.compile("MEMORY_FILE_PATH|DEVIN_MEMORY_DB|devin-memory|afterwit-mcp")


class Listing(NamedTuple):
    """One entry in one host's list."""

    host_list: HostList
    name: str
    written: dict[str, Any]
    entry: dict[str, Any]  # In afterwit's words.
    obstacle: str


class Candidate(NamedTuple):
    """A server, with every place where a host lists it. It moves from all of them, or from none."""

    name: str
    entry: dict[str, Any]
    listings: Sequence[Listing]
    is_listed: bool  # Whether afterwit's list has it already.
    obstacle: str  # Why it stays, or "".

    @property
    def hosts(self) -> list[str]:
        return list(dict.fromkeys(listing.host_list.host for listing in self.listings))

    def as_json(self) -> dict[str, object]:
        data: dict[str, object] = {"name": self.name, "hosts": self.hosts}
        if self.obstacle:
            data["stays"] = self.obstacle
        return data


def find(home: Path, project: Workspace | None) -> list[Candidate]:
    """Return the servers in the lists of the hosts that are set up."""
    roots = {folder.path for folder in Folders(home).all.values()}
    if project:
        roots.add(project.root)
    host_lists_found = host_lists.of_hosts_with_afterwit()
    listings = [each for found in host_lists_found for each in _listings(found, roots)]
    if not listings:
        return []
    by_server: dict[str, list[Listing]] = {}
    for listing in listings:
        by_server.setdefault(_identity(listing.entry), []).append(listing)
    ours = [each for file in config.paths(home, None) for each in config.entries_in(file)]
    return [_candidate(same, listings, ours) for same in by_server.values()]


def _candidate(same: list[Listing], every: list[Listing], ours: list[ServerEntry]) -> Candidate:
    entry = same[0].entry
    names = {listing.name for listing in same}
    obstacles = [listing.obstacle for listing in same if listing.obstacle]
    others = [other for other in every if other not in same]
    if any(other.name in names or _runs_alike(other.entry, entry) for other in others):
        obstacles.append("it is listed more than once, with different settings")

    for listed in ours:
        if not listed.is_disabled and _identity(dict(listed.entry)) == _identity(entry):
            return Candidate(listed.name, dict(listed.entry), same, True, next(iter(obstacles), ""))
    if any(listed.name in names for listed in ours):
        obstacles.append("afterwit has another server of that name")
    obstacle = next(iter(obstacles), "")
    return Candidate(same[0].name, _in_the_hosts_folder(entry), same, False, obstacle)


def _listings(host_list: HostList, roots: Set[Path]) -> Iterator[Listing]:
    servers = host_list.servers(host_list.text())
    others = {name: each for name, each in servers.items() if name != host_lists.OUR_NAME}
    words = host_list.other_words(roots) if others else set()
    for name, written in others.items():
        if isinstance(written, dict):
            entry = entries.translated(written)
            obstacle = _obstacle(host_list.host, written, entry) or _rule_about(name, words)
            yield Listing(host_list, name, written, entry, obstacle)


def _obstacle(host: str, written: dict[str, Any], entry: dict[str, Any]) -> str:
    text = json.dumps(entry, default=str)
    own_keys = sorted(written.keys() - entries.KEYS.keys() - set(_KEYS_WITHOUT_EFFECT))
    if written.get("tools") == ["*"]:  # Copilot's filter, when it lets all through.
        own_keys.remove("tools")
    is_geminis_sse = host == "gemini" and "url" in written and written.get("type") != "http"
    if written.get("disabled") or written.get("enabled") is False:
        return f"it is turned off in {host}"
    if own_keys:
        return f"it has a setting that only {host} knows: {', '.join(own_keys)}"
    if written.get("type") in ("sse", "ws") or is_geminis_sse:
        return "its transport is neither stdio nor Streamable HTTP"
    if _MEMORY_SERVER.search(text):
        return "it is a memory server"
    # Only Claude Code has our syntax for them, and also gives afterwit all of its own.
    if _VARIABLE.search(text) and host != "claude":
        return f"it has variables that {host} fills in"
    if project_code.may_run_it(entry):
        return "it would have to be trusted in each project"
    return ""


def _rule_about(name: str, words: Set[str]) -> str:
    """Return an obstacle if the host has a rule by this name: it would miss the renamed tools."""
    rule = re.compile(rf"(?:mcp__?)?{re.escape(name)}(?:$|[_*/.:])")
    if any(map(rule.match, words)):
        return "the host has other settings that name it"
    return ""


def _in_the_hosts_folder(entry: dict[str, Any]) -> dict[str, Any]:
    """Have a program start in the project as it did, unless it might take code from there."""
    in_the_project = {"cwd": "${workspaceFolder}", **entry}
    if "command" not in entry or project_code.may_run_it(in_the_project):
        return entry
    return {**entry, "cwd": in_the_project["cwd"]}


def _runs_alike(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(one.get(key) == other.get(key) for key in ("command", "args", "url"))


def _identity(entry: dict[str, Any]) -> str:
    entry = _in_the_hosts_folder(entries.translated(entry))
    return json.dumps(entry, sort_keys=True, default=str)
