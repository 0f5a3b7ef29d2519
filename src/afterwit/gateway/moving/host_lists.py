"""Reading and editing the list of servers in a host's own file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.hosts.config_files import parsed, parts_of, server_places, text_of
from afterwit.hosts.wiring import Member
from afterwit.system.errors import BadFile
from afterwit.system.jsonc import JsonText

OUR_NAME = "afterwit"
_APPROVALS = ("permissions", "allow")  # If one of these misses, the host merely asks.
_IN_A_PROJECT = {
    "claude": (".claude/settings.json", ".claude/settings.local.json", ".mcp.json"),
    "codex": (".codex/config.toml",),
    "gemini": (".gemini/settings.json",),
    "opencode": ("opencode.json", "opencode.jsonc"),
    "cursor": (".cursor/cli.json", ".cursor/mcp.json"),
}
_MANAGED = {
    "claude": (
        "/etc/claude-code/managed-settings.json",
        "/Library/Application Support/ClaudeCode/managed-settings.json",
        "C:/Program Files/ClaudeCode/managed-settings.json",
    ),
}


class _UsersEntry(Member):
    """An entry that is to be taken out although set-up did not write it."""

    @staticmethod
    def is_foreign(present: object) -> bool:
        return False


class HostList(NamedTuple):
    """The table in which a host lists the user's servers."""

    host: str
    file: Path
    path: tuple[str, ...]

    def text(self) -> str:
        return text_of(self.file)

    def servers(self, text: str) -> dict[str, Any]:
        table = parsed(self.file, text)
        for key in self.path:
            table = table.get(key) if isinstance(table, dict) else None
        return table if isinstance(table, dict) else {}

    def without(self, text: str, name: str) -> str:
        if self.file.suffix == ".toml":
            from afterwit.hosts.install import toml

            return toml.without_table(text, _UsersEntry(self.file, self.path, name, {}))
        document = JsonText(str(self.file), text)
        while document.has((*self.path, name)):
            document = document.without((*self.path, name))
        return document.text

    def with_entry(self, text: str, name: str, entry: dict[str, Any]) -> str:
        if self.file.suffix == ".toml":
            from afterwit.hosts.install import toml

            return toml.with_table(text, Member(self.file, self.path, name, entry))
        document = JsonText(str(self.file), text if text.strip() else "{}\n")
        return document.with_value((*self.path, name), entry).text

    def other_words(self, roots: Iterable[Path]) -> set[str]:
        """Return the keys and list items in the rest of the host's settings, where rules are."""
        words: set[str] = set()
        for file in {part.file for part in parts_of(self.host)}:
            if file == self.file or file.suffix == ".json":
                own_table = self.path if file == self.file else None
                words.update(_words(parsed(file, text_of(file)), (), own_table))
        in_projects = [root / name for root in roots for name in _IN_A_PROJECT.get(self.host, ())]
        for file in (*in_projects, *map(Path, _MANAGED.get(self.host, ()))):
            with suppress(BadFile, OSError):  # Then the host cannot read it either.
                words.update(_words(parsed(file, text_of(file)), (), None))
        return words


def of_hosts_with_afterwit() -> list[HostList]:
    """Return the lists that name afterwit. Only those hosts would get a moved server back."""
    every = (HostList(host, part.file, part.path) for host, part in server_places())
    return list(filter(_has_afterwit, every))


def _has_afterwit(host_list: HostList) -> bool:
    try:
        ours = host_list.servers(host_list.text()).get(OUR_NAME)
    except (BadFile, OSError):
        return False
    if not isinstance(ours, dict):
        return False
    return not ours.get("disabled") and ours.get("enabled") is not False


def _words(value: object, path: tuple[str, ...], skipped: tuple[str, ...] | None) -> Iterator[str]:
    if path in (skipped, _APPROVALS):
        return
    if isinstance(value, list):
        yield from (item for item in value if isinstance(item, str))
        for item in value:
            yield from _words(item, (*path, ""), skipped)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield key
            yield from _words(inner, (*path, key), skipped)
        if isinstance(value.get("matcher"), str):  # A hook's.
            yield from value["matcher"].split("|")
