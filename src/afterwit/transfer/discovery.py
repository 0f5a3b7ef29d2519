"""Finding other tools' memories in their usual places, and reading them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from afterwit import hosts
from afterwit.memory.model.imports import Record
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.system.errors import BadFile
from afterwit.transfer import (
    claude_memory,
    devin_database,
    formats,
    limits,
    markdown_files,
    markdown_notes,
    server_configs,
    tool_folders,
)
from afterwit.transfer.store import Store, Tool

_DEVIN_DATABASE = "memory.db"
# `.claude/rules`, `.clinerules` and `.cursorrules` are not here: their tools load them anyway.
_IN_A_PROJECT = {
    ".claude/memory": Tool.CLAUDE,
    ".claude/agent-memory": Tool.CLAUDE,
    ".serena/memories": Tool.SERENA,
    "memory-bank": Tool.CLINE,
    ".cursor/rules": Tool.CURSOR,
    ".devin/memory/memories.jsonl": Tool.DEVIN_MEMORY,
    _DEVIN_DATABASE: Tool.DEVIN_MEMORY,
}
_INSTRUCTION_FILES = ("claude.md", "agents.md", "gemini.md")


def find(roots: Sequence[Path]) -> list[Store]:
    """Return the user's own stores and those of these projects, each once."""
    candidates = chain(_of_claude(), server_configs.stores(roots), *map(_in_project, roots))
    by_path: dict[Path, Store] = {}
    for store in candidates:
        with suppress(OSError, ValueError):
            if store.path.exists():
                by_path.setdefault(store.path.resolve(), store)
    return list(by_path.values())


def read(store: Store) -> list[Record]:
    """Return a store's records.

    Those of a project's store are for that project, whatever they say: it may have come with a
    clone, and the user has not named it.
    """
    records = _read_folder(store.path) if store.path.is_dir() else _read_file(store)
    records = [record._replace(profile="") for record in records]
    if not store.project:
        return records
    scope = Scope.read({"workspace": str(store.project)})
    return [record._replace(scope=scope, has_lost_its_scope=False) for record in records]


def _of_claude() -> Iterator[Store]:
    config = hosts.named("claude").config_path()
    for folder in (config / "memory", config / "agent-memory"):
        yield Store(Tool.CLAUDE, folder)
    with suppress(OSError):
        for project_folder in sorted((config / "projects").iterdir()):
            yield Store(Tool.CLAUDE, project_folder / "memory")


def _in_project(root: Path) -> Iterator[Store]:
    for name, tool in _IN_A_PROJECT.items():
        path = root / name
        with suppress(OSError):
            if not path.exists() or path.resolve() != path:  # A link could lead to any folder.
                continue
            if name != _DEVIN_DATABASE or devin_database.is_one(path):
                yield Store(tool, path, root)


def _read_file(store: Store) -> list[Record]:
    reading = formats.read(store.path, GLOBAL, chosen=None)
    if reading.format == "markdown" and reading.records:
        raise BadFile(f"{store.path} is not a store of {store.tool.value}.")
    return reading.records


def _read_folder(folder: Path) -> list[Record]:
    if claude_memory.folders_in(folder) == [folder.resolve()]:
        return claude_memory.read(folder, [folder], chosen=None).records
    paths = tool_folders.files_in(folder)
    limits.check_size(folder, paths)
    paths = [path for path in paths if not _is_loaded_anyway(path)]
    return markdown_files.read(paths, GLOBAL, chosen=GLOBAL).records


def _is_loaded_anyway(file: Path) -> bool:
    """Return whether a host on this machine puts a file into every session by itself."""
    if file.name.lower() in _INSTRUCTION_FILES:
        return True
    if file.suffix != ".mdc" or not hosts.named("cursor").is_installed():
        return False
    fields = markdown_notes.load(file).fields
    return fields.get("alwaysapply", "").lower() == "true"
