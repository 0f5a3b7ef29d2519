"""Reading the lists of servers, and deciding which entry of each name counts."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.gateway import project_code
from afterwit.gateway.trust import Trust
from afterwit.system import files
from afterwit.system.errors import AfterwitError, BadFile, as_afterwit_error
from afterwit.system.jsonc import JsonText

_MAX_FILE_BYTES = 1_000_000
_LIST_KEYS = ("mcpservers", "servers")  # The second is VS Code's word.


class ServerEntry(NamedTuple):
    """One server's entry in one file, as it was written."""

    name: str
    origin: Path  # The file.
    entry: Mapping[str, Any]  # With its keys in lower case.
    project: Path | None = None  # The project's root, if the file is a project's.
    # The project's root, if the entry is the user's but may run that project's code.
    guest_of: Path | None = None

    @property
    def is_disabled(self) -> bool:
        disabled = str(self.entry.get("disabled")).lower()
        enabled = str(self.entry.get("enabled")).lower()
        return disabled in ("true", "1", "yes") or enabled in ("false", "0", "no")

    @property
    def digest(self) -> str:
        """A hash that changes with the entry, its name and its file, but not with the layout."""
        parts = [str(self.origin), self.name, self.entry]
        if self.guest_of:
            parts.append(str(self.guest_of))
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    @property
    def needs_trust(self) -> bool:
        return bool(self.project or self.guest_of)


class Config(NamedTuple):
    """What all the lists of servers come to."""

    servers: list[ServerEntry]  # Those in force, one of each name.
    waiting: list[ServerEntry]  # Those that count only once they are trusted in this project.
    problems: list[str]  # What is wrong with each file that could not be read.


class ListFile(NamedTuple):
    """A place where a list of servers may be."""

    path: Path
    project: Path | None  # The project's root, if the file is a project's.


def paths(home: Path, project: Workspace | None) -> list[ListFile]:
    """Return the files that may list servers, the project's before the user's."""
    user_paths = [home / "mcp.json", Path.home() / ".devstation" / "mcp.json"]
    list_files = []
    if project:
        for folder in (".afterwit", ".devstation"):
            path = project.root / folder / "mcp.json"
            if path not in user_paths:
                list_files.append(ListFile(path, project.root))
    return list_files + [ListFile(path, None) for path in user_paths]


def load(home: Path, project: Workspace | None) -> Config:
    """Read every list. The nearest entry of a name wins, and a broken file costs only its own."""
    in_force: dict[str, ServerEntry] = {}
    waiting: dict[str, ServerEntry] = {}
    problems = []
    for list_file in paths(home, project):
        try:
            for listed in _read(list_file, project):
                if listed.name in in_force or (listed.project and listed.name in waiting):
                    continue
                if listed.needs_trust and not Trust(home).has(listed.digest):
                    waiting.setdefault(listed.name, listed)
                else:
                    in_force[listed.name] = listed
        except (AfterwitError, OSError) as error:
            problems.append(str(as_afterwit_error(error)))
    return Config(list(in_force.values()), list(waiting.values()), problems)


def read_document(path: Path) -> JsonText | None:
    """Return a list of servers as it is written, or None if the file is missing or empty."""
    if not path.is_file():
        return None
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise BadFile(f"{path} is past the limit of 1 MB for a list of servers.")
    text = files.decode(path.read_bytes(), path)
    if not text.strip(f"{files.BOM} \t\r\n"):
        return None
    return JsonText(str(path), text)


def server_tables(document: JsonText) -> dict[str, dict[str, object]]:
    """Return the objects that map names to servers, each under its key in the file."""
    root = document.get(())
    if root == {}:
        return {}
    tables = {}
    if isinstance(root, dict):
        tables = {key: value for key, value in root.items() if key.lower() in _LIST_KEYS}
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        example = '{"mcpServers": {"NAME": {"command": …}}}'
        raise BadFile(f"{document.name}:1: expected {example}. Correct it in an editor.")
    return tables


def entries_in(list_file: ListFile) -> Iterator[ServerEntry]:
    """Yield the entries of one file."""
    document = read_document(list_file.path)
    if not document:
        return
    for servers in server_tables(document).values():
        for name, entry in servers.items():
            fields = {}
            if isinstance(entry, dict):
                fields = {key.lower(): value for key, value in entry.items()}
            yield ServerEntry(name, list_file.path, fields, list_file.project)


def _read(list_file: ListFile, project: Workspace | None) -> Iterator[ServerEntry]:
    for listed in entries_in(list_file):
        is_the_users = not listed.project and not listed.is_disabled
        if project and is_the_users and project_code.may_run_it(listed.entry):
            yield listed._replace(guest_of=project.root)
        else:
            yield listed
