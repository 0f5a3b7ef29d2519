"""The folders in which agents keep one memory or rule in each file, inside a project."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.notes.folder import walk

_TOOL_BY_FOLDER = {
    ".claude/memory": "claude-code",
    ".claude/agent-memory": "claude-code",
    ".claude/rules": "claude-code",
    ".serena/memories": "serena",
    "memory-bank": "cline",
    ".clinerules": "cline",
    ".cursor/rules": "cursor",
}
_SINGLE_FILES = (".clinerules", ".cursorrules")  # The older forms, with all rules in one file.
_ENDINGS = (".md", ".markdown", ".mdc")


class ToolFolder(NamedTuple):
    """Whose such a folder is, and the folder that it is kept in."""

    tool: str
    project: Path | None  # None for one that has been copied out of its project.


def around(file: Path) -> ToolFolder | None:
    """Return the nearest such folder above a file, if there is one."""
    if file.name in _SINGLE_FILES:  # It has many rules, which are read one by one.
        project = file.resolve().parent
        return ToolFolder("markdown", project if Workspace(project).is_marked else None)
    for parent in file.resolve().parents:
        for name, tool in _TOOL_BY_FOLDER.items():
            if parent.as_posix().lower().endswith(f"/{name}"):
                project = parent.parents[name.count("/")]
                is_in_place = name.startswith(".") or Workspace(project).is_marked
                return ToolFolder(tool, project if is_in_place else None)
    return None


def files_in(folder: Path) -> list[Path]:
    """Return the Markdown files below a folder. Of what is hidden, only agents' rules count."""
    hidden = [folder / name for name in _TOOL_BY_FOLDER if name.startswith(".")]
    found = [path for each in (folder, *hidden) for path in _markdown_in(each, folder)]
    single_files = (folder / name for name in _SINGLE_FILES)
    return found + [path for path in single_files if path.is_file() and not path.is_symlink()]


def _markdown_in(folder: Path, top: Path) -> Iterator[Path]:
    if folder.resolve() != top.resolve() / folder.relative_to(top):  # It is behind a link.
        return
    for file, _ in walk(folder, every_file=True):
        if file.lower().endswith(_ENDINGS):
            yield folder / file
