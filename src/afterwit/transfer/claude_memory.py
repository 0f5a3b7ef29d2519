"""Reading Claude Code's memory folders.

Each is `~/.claude/projects/NAME/memory`, where NAME is the project's path with a dash for every
character that is not a letter or a digit.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import MAX_CHARACTERS
from afterwit.memory.model.imports import Record
from afterwit.memory.model.scope import Scope
from afterwit.notes.document import Document
from afterwit.notes.folder import is_entry_point
from afterwit.notes.note import one_line
from afterwit.screen.gate import screen
from afterwit.system.errors import BadInput
from afterwit.transfer import markdown_notes
from afterwit.transfer.reading import Reading

_DASHED_PATH = re.compile(r"(?:([A-Za-z])-)?-([A-Za-z0-9-]*)")
_LEADING_LINK = re.compile(r"(?:^| › )\[[^\[\]]*\]\((?:\./)?([^()]+)\)")
# In the front matter, `type` may be nested under another key.
_TYPE = re.compile(r"^[ \t]*type:[ \t]*[\"']?(\w+)", re.IGNORECASE | re.MULTILINE)
_OPENING_HEADINGS = re.compile(r"\A(?:\s*# [^\r\n]*)+")


def folders_in(path: Path) -> list[Path]:
    """Return the memory folders at or below `~/.claude`, its `projects`, or one project.

    Transcripts are not opened.
    """
    path = path.resolve()
    candidates = [path, path / "memory", *path.glob("*/memory"), *path.glob("projects/*/memory")]
    return sorted(folder for folder in candidates if _is_memory_folder(folder))


def read(folders: list[Path], chosen: Scope | None) -> Reading:
    """Return the memories in these folders, each for its folder's project or for `chosen`."""
    records: list[Record] = []
    notices: list[str] = []
    for folder in folders:
        paths = markdown_notes.files_in(folder)
        if not paths:
            continue
        scope = chosen or _project_scope(folder)
        file_names = {path.relative_to(folder).as_posix() for path in paths}
        for path in paths:
            document = markdown_notes.load(path)
            is_index = is_entry_point(path.name)
            whole_file = None if is_index else _as_one_record(document, scope)
            if whole_file:
                records.append(whole_file)
                continue
            notices += markdown_notes.left_out(document)
            notes = list(markdown_notes.records(document, scope))
            if is_index:
                notes = [record for record in notes if not _links_to(record, file_names)]
            records += notes
    return Reading("claude-code", [_with_source(record) for record in records], tuple(notices))


def _is_memory_folder(folder: Path) -> bool:
    if folder.name != "memory" or not _DASHED_PATH.fullmatch(folder.parent.name):
        return False
    return folder.is_dir()


def _links_to(record: Record, file_names: set[str]) -> bool:
    """Return whether a line of the index only points to one of these files."""
    link = _LEADING_LINK.search(record.draft.content)
    return link is not None and link[1] in file_names


def _with_source(record: Record) -> Record:
    return record._replace(metadata={**record.metadata, "source": "claude-code"})


def _as_one_record(document: Document, scope: Scope) -> Record | None:
    """Return a file with a `type` as one record. None if it has no type, or does not fit.

    Such a file is one memory, whose "Why" and "How to apply" mean nothing apart from it.
    """
    body = _OPENING_HEADINGS.sub("", document.body).strip()
    text = body or document.fields.get("description", "")
    type_field = _TYPE.search(document.head)
    if not type_field or not 0 < len(one_line(text)) <= MAX_CHARACTERS:
        return None
    # What the gate finds in one paragraph must not be lost among the others.
    reasons: list[str] = []
    for note in document.notes():
        reasons += screen(note.content).reasons
    draft = Draft(text, tags=(type_field[1],))
    return Record(document.name, draft, scope=scope, reasons=tuple(reasons))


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
