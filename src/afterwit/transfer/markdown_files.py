"""Reading Markdown files, each in the way of the tool that wrote it."""

from __future__ import annotations

import re
from pathlib import Path

from afterwit.config.workspace import Workspace
from afterwit.memory.model import file_faults
from afterwit.memory.model.imports import Record
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.notes.document import Document
from afterwit.notes.folder import is_entry_point, walk
from afterwit.transfer import limits, markdown_notes, tool_folders, whole_file
from afterwit.transfer.reading import Reading

_IN_EVERY_DRIVE = ".afterwit-format"
_FOR_ITS_PROJECT = (
    "The Markdown in {} is for that project. --workspace or --global puts it elsewhere."
)
_LEADING_LINK = re.compile(r"(?:^| › )\[[^\[\]]*\]\((?:\./)?([^()]+)\)")


def read(
    paths: list[Path], here: Scope, chosen: Scope | None, tool: str = "", top: Path | None = None
) -> Reading:
    """Return the records of these files, which are `tool`'s if that is known.

    A file that names no project is for `chosen`, or else for the project that its tool keeps it
    in, or else for the project that it was found in at or below the folder `top`, or for `here`.
    """
    all_records: list[Record] = []
    tools = set()
    notices = []
    for path in paths:
        document = markdown_notes.load(path)
        problem = _why_left_out(path, document, chosen)
        if problem:
            notices.append(f"Left out: {problem}")
            continue
        folder = tool_folders.around(path)
        writer = tool or (folder.tool if folder else _tool_by_shape(path, document))
        scope = Scope.read(document.fields)
        owner = _project_below(top, path) if top and not chosen else None
        if scope == GLOBAL and not chosen and folder and folder.project:
            scope = Scope.read({"workspace": str(folder.project)})
        elif scope == GLOBAL and owner:
            scope = Scope.read({"workspace": str(owner)})
            if scope != here:
                notices.append(_FOR_ITS_PROJECT.format(owner))
        elif scope == GLOBAL:
            scope = chosen or here
        all_records += _records(path, document, scope, writer)
        limits.check_count(path.parent, len(all_records))
        tools.add(writer)
    format_name = tools.pop() if len(tools) == 1 else "markdown"
    return Reading(format_name, all_records, tuple(dict.fromkeys(notices)))


def _project_below(top: Path, file: Path) -> Path | None:
    """Return the root of the nearest project around a file, if that is `top` or lies below it."""
    for relative in file.relative_to(top).parents:
        folder = (top / relative).resolve()
        # Either may be a git repository, and neither is a project.
        if folder == Path.home().resolve() or _is_a_drive(folder):
            return None
        if Workspace(folder).is_marked:
            return folder
    return None


def _is_a_drive(folder: Path) -> bool:
    return (folder / _IN_EVERY_DRIVE).is_file()


def _why_left_out(path: Path, document: Document, chosen: Scope | None) -> str:
    """Return why a file would spread a project's notes or revive old ones, or "" if it would not.

    A file that its own drive does not read must not be read in a copy of that drive.
    """
    problem = file_faults.why_skipped(path.name, document)
    if problem or chosen:
        return problem
    path = path.resolve()
    drive = next(filter(_is_a_drive, path.parents), None)
    if drive and file_faults.is_unclaimed(path.relative_to(drive).as_posix(), document):
        return f"{document.name} names no project. Import it alone, with --workspace or --global."
    return ""


def _tool_by_shape(path: Path, document: Document) -> str:
    """Return whose a file is that has been copied out of its tool's folder."""
    if path.suffix.lower() == ".mdc":
        return "cursor"
    if whole_file.type_of(document) and {"name", "description"} <= document.fields.keys():
        return "claude-code"
    return "markdown"


def _records(path: Path, document: Document, scope: Scope, tool: str) -> list[Record]:
    if _is_one_memory(path, document, tool):
        records = list(filter(None, [whole_file.record(document, scope)]))
    else:
        records = list(markdown_notes.records(document, scope))
    if tool == "markdown":
        return records
    if is_entry_point(path.name):
        names = {name for name, _ in walk(path.parent)}
        records = [record for record in records if not _only_points(record, names)]
    return [record._replace(metadata={**record.metadata, "source": tool}) for record in records]


def _is_one_memory(path: Path, document: Document, tool: str) -> bool:
    if tool == "markdown" or is_entry_point(path.name):
        return False
    if tool != "claude-code" or document.head:
        return True
    # Without front matter, a file of Claude Code's is either a list on one topic, or one memory.
    return not any(block.startswith(("- ", "* ", "+ ")) for block in document.blocks)


def _only_points(record: Record, names: set[str]) -> bool:
    """Return whether a line of an index only points to one of these files."""
    link = _LEADING_LINK.search(record.draft.content)
    return link is not None and link[1] in names
