"""Reading Claude Code's memory folders.

Each is `~/.claude/projects/NAME/memory`, where NAME is the project's path with a dash for every
character that is not a letter or a digit.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from afterwit.memory.model.imports import Record
from afterwit.memory.model.scope import Scope
from afterwit.system.errors import BadInput
from afterwit.transfer import limits, markdown_files, tool_folders
from afterwit.transfer.reading import Reading

_DASHED_PATH = re.compile(r"(?:([A-Za-z])-)?-([A-Za-z0-9-]*)")


def folders_in(path: Path) -> list[Path]:
    """Return the memory folders at or below `~/.claude`, its `projects`, or one project.

    Transcripts are not opened.
    """
    path = path.resolve()
    candidates = [path, path / "memory", *path.glob("*/memory"), *path.glob("projects/*/memory")]
    return sorted(folder for folder in candidates if _is_memory_folder(folder))


def read(source: Path, folders: list[Path], chosen: Scope | None) -> Reading:
    """Return the memories in these folders, each for its folder's project or for `chosen`."""
    paths_by_folder = {folder: tool_folders.files_in(folder) for folder in folders}
    limits.check_size(source, chain.from_iterable(paths_by_folder.values()))
    records: list[Record] = []
    notices: tuple[str, ...] = ()
    for folder, paths in paths_by_folder.items():
        if paths:
            scope = chosen or _project_scope(folder)
            reading = markdown_files.read(paths, scope, scope, "claude-code")
            records += reading.records
            notices += reading.notices
    return Reading("claude-code", records, notices)


def read_file(file: Path, chosen: Scope | None) -> Reading | None:
    """Return what one file of such a folder holds, or None if it is in no such folder."""
    folder = next(filter(_is_memory_folder, file.resolve().parents), None)
    if not folder:
        return None
    scope = chosen or _project_scope(folder)
    return markdown_files.read([file], scope, scope, "claude-code")


def _is_memory_folder(folder: Path) -> bool:
    if folder.name != "memory" or not _DASHED_PATH.fullmatch(folder.parent.name):
        return False
    return folder.is_dir()


def _project_scope(folder: Path) -> Scope:
    """Return the scope of the project that a memory folder is named for.

    Only the disk can say which character each dash stands for. If no folder there matches, each
    is taken for a slash.
    """
    name = folder.parent.name
    if name.startswith("-"):
        root = "/"
        dashed_path = name.removeprefix("-")
    else:
        drive_letter, _, dashed_path = name.partition("--")
        root = f"{drive_letter}:/"

    matches = []
    if Path(root).is_absolute():
        matches = list(_matching_folders(Path(root), dashed_path))
    if len({path.resolve() for path in matches}) > 1:
        raise BadInput(
            f"{folder} may belong to {matches[0]} or to {matches[1]}. "
            "Import it alone, with --workspace PATH."
        )
    if matches:
        return Scope.read({"workspace": str(matches[0])})
    guess = root + dashed_path.replace("--", "/.").replace("-", "/")
    return Scope.read({"workspace": guess})


def _matching_folders(parent: Path, dashed_path: str) -> Iterator[Path]:
    """Yield the folders below `parent` whose path from there, with dashes, is `dashed_path`."""
    with suppress(OSError):
        for child in sorted(parent.iterdir()):
            name = re.sub(r"[^A-Za-z0-9]", "-", child.name)
            if name == dashed_path and child.is_dir():
                yield child
            elif dashed_path.startswith(f"{name}-"):
                yield from _matching_folders(child, dashed_path.removeprefix(f"{name}-"))
