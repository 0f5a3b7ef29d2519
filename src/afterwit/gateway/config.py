"""Reading the lists of servers, and deciding which entry of each name counts."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.gateway.trust import Trust
from afterwit.system import files
from afterwit.system.errors import AfterwitError, BadFile, as_afterwit_error
from afterwit.system.jsonc import JsonText

_LARGEST_FILE = 1_000_000
_LISTS = ("mcpservers", "servers")  # The second is VS Code's word.


class Listed(NamedTuple):
    """One entry of one file, as it was written."""

    name: str
    origin: Path
    entry: Mapping[str, Any]  # With its keys in lower case.
    project: Path | None = None  # If the file is a project's.

    @property
    def is_disabled(self) -> bool:
        said = {key: str(self.entry.get(key)).lower() for key in ("disabled", "enabled")}
        return said["disabled"] in ("true", "1", "yes") or said["enabled"] in ("false", "0", "no")

    @property
    def digest(self) -> str:
        """Changes with the entry and with its place, and not with the file's layout."""
        whole = json.dumps([str(self.origin), self.name, self.entry], sort_keys=True)
        return hashlib.sha256(whole.encode()).hexdigest()


class Config(NamedTuple):
    servers: list[Listed]  # One of each name.
    waiting: list[Listed]  # A project's, which count only once they are trusted.
    problems: list[str]


def paths(home: Path, project: Workspace | None) -> list[tuple[Path, Path | None]]:
    """The nearest first, each with its project."""
    own = [home / "mcp.json", Path.home() / ".devstation" / "mcp.json"]
    folders = (".afterwit", ".devstation") if project else ()
    of_the_project = [
        (project.root / folder / "mcp.json", project.root) for folder in folders if project
    ]
    return [
        *(each for each in of_the_project if each[0] not in own),
        *((path, None) for path in own),
    ]


def load(home: Path, project: Workspace | None) -> Config:
    """A broken file costs only its own servers."""
    chosen, waiting, problems = dict[str, Listed](), dict[str, Listed](), []
    for path, root in paths(home, project):
        try:
            for listed in _read(path, root):
                if listed.name in chosen or (root and listed.name in waiting):
                    continue
                is_in_force = not root or Trust(home).has(listed.digest)
                (chosen if is_in_force else waiting)[listed.name] = listed
        except (AfterwitError, OSError) as error:
            problems.append(str(as_afterwit_error(error)))
    return Config([*chosen.values()], [*waiting.values()], problems)


def _read(path: Path, project: Path | None) -> Iterator[Listed]:
    if not path.is_file():
        return
    if path.stat().st_size > _LARGEST_FILE:
        raise BadFile(f"{path} is past the limit of 1 MB for a list of servers.")
    text = files.decode(path.read_bytes(), path)
    whole = JsonText(str(path), text).get(()) if text.strip(f"{files.BOM} \t\r\n") else {}
    lists = (
        [value for key, value in whole.items() if key.lower() in _LISTS]
        if isinstance(whole, dict)
        else []
    )
    if (whole != {} and not lists) or not all(isinstance(each, dict) for each in lists):
        raise BadFile(
            f'{path}:1: expected {{"mcpServers": {{"NAME": {{"command": …}}}}}}. Correct it in an editor.'
        )
    for name, entry in (each for servers in lists for each in servers.items()):
        fields = (
            {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}
        )
        yield Listed(name, path, fields, project)
