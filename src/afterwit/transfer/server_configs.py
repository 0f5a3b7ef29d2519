"""Finding the files that hosts' configs give to other memory servers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from afterwit.hosts import config_files
from afterwit.system.errors import BadFile
from afterwit.transfer.store import Store, Tool

_IN_A_PROJECT = (
    ".mcp.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".cursor/mcp.json",
    ".vscode/mcp.json",
    "opencode.json",
    "opencode.jsonc",
)
_TOOL_BY_VARIABLE = {"MEMORY_FILE_PATH": Tool.SERVER_MEMORY, "DEVIN_MEMORY_DB": Tool.DEVIN_MEMORY}
_SIGNS = (*_TOOL_BY_VARIABLE, "--db")
_TAKE_A_DATABASE = (Tool.DEVIN_MEMORY.value, "afterwit-mcp")


def stores(roots: Iterable[Path]) -> Iterator[Store]:
    """Yield the stores that are named in the user's configs, and then in these projects'."""
    for _, place in config_files.server_places():
        yield from _stores_in(place.file, None)
    for root in roots:
        for name in _IN_A_PROJECT:
            # It may have come with a clone, and must not choose among the user's files.
            named = _stores_in(root / name, root)
            yield from (store for store in named if store.path.resolve().is_relative_to(root))


def _stores_in(file: Path, project: Path | None) -> list[Store]:
    with suppress(BadFile, OSError, ValueError, RecursionError):  # Its host will complain of it.
        text = config_files.text_of(file)
        if any(sign in text for sign in _SIGNS):
            return list(_stores_below(config_files.parsed(file, text), project))
    return []


def _stores_below(config: object, project: Path | None) -> Iterator[Store]:
    """Yield the stores of the servers at any depth, since each host nests them in its own way."""
    if not isinstance(config, dict):
        return
    for tool, name in _named_files(config):
        path = _expanded(name, project)
        if path.is_absolute():  # Any other depends on where the server is installed or started.
            yield Store(tool, path, project)
    for key, value in config.items():
        # Claude Code keeps a project's servers in the user's file, under the project's path.
        is_a_project = not project and Path(key).is_absolute()
        yield from _stores_below(value, Path(key) if is_a_project else project)


def _named_files(table: Mapping[str, Any]) -> Iterator[tuple[Tool, str]]:
    """Yield the files that a server's environment or its command line names."""
    for variable, tool in _TOOL_BY_VARIABLE.items():
        if isinstance(table.get(variable), str):
            yield tool, table[variable]
    words = [*_words(table.get("command")), *_words(table.get("args"))]
    if any(program in word for word in words for program in _TAKE_A_DATABASE):
        for option, value in pairwise(words):
            if option == "--db":
                yield Tool.DEVIN_MEMORY, value


def _words(value: object) -> list[str]:
    if isinstance(value, list):
        return [str(word) for word in value]
    return [str(value)]


def _expanded(name: str, project: Path | None) -> Path:
    name = name.replace("${userHome}", "~")
    if project:
        name = name.replace("${workspaceFolder}", str(project))
    if name.startswith("~/"):
        return Path.home() / name.removeprefix("~/")
    return Path(os.path.expandvars(name))
