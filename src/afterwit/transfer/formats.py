"""Telling which format a path holds, and reading it."""

from __future__ import annotations

from pathlib import Path

from afterwit.memory.model.scope import Scope
from afterwit.notes.folder import is_notes_name
from afterwit.notes.markdown import split_lines
from afterwit.system import files
from afterwit.system.errors import BadFile, BadInput
from afterwit.transfer import (
    claude_memory,
    devin_database,
    devin_export,
    json_lines,
    limits,
    markdown_files,
    server_memory,
    tool_folders,
)
from afterwit.transfer.reading import Reading

_JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
_PLAIN_ENDINGS = ("", ".txt", ".mdc", ".mdx")
_FORMAT_ADVICE = (
    "Give devin-memory's database or export, server-memory's JSONL, "
    "a memory folder of Claude Code, Serena, Cline or Cursor, or Markdown."
)


def read(path: Path, here: Scope, chosen: Scope | None) -> Reading:
    """Return the records of a file or folder, in whichever format it is.

    A record whose source names no workspace gets the scope `chosen`. If that is None, Markdown is
    for the project `here`, and the rest is global.
    """
    if path.is_dir():
        return _read_folder(path, here, chosen)
    if not path.is_file():
        raise BadInput(f"There is no file or folder at {path}. {_FORMAT_ADVICE}")
    limits.check_size(path, [path])
    if is_notes_name(path.name):
        return claude_memory.read_file(path, chosen) or markdown_files.read([path], here, chosen)
    if _is_sqlite(path):
        return devin_database.read(path)
    text = files.decode(path.read_bytes(), path).removeprefix(files.BOM)
    limits.check_count(path, text.count("\n"))
    ending = path.suffix.lower()
    if ending in _JSON_ENDINGS or json_lines.title_length(split_lines(text)) is not None:
        return _read_json_lines(path, text, chosen)
    if ending in _PLAIN_ENDINGS:
        return markdown_files.read([path], here, chosen)
    raise BadFile(f"{path} is in no format that afterwit knows. {_FORMAT_ADVICE}")


def _read_folder(folder: Path, here: Scope, chosen: Scope | None) -> Reading:
    claude_folders = claude_memory.folders_in(folder)
    if claude_folders:
        beside = tool_folders.files_in(folder / "memory") if folder.name == ".claude" else []
        limits.check_size(folder, beside)
        reading = claude_memory.read(folder, claude_folders, chosen)
        more = markdown_files.read(beside, here, chosen)
        return reading._replace(
            records=reading.records + more.records, notices=reading.notices + more.notices
        )
    paths = tool_folders.files_in(folder)
    if not paths:
        raise BadInput(f"{folder} holds no Markdown files. {_FORMAT_ADVICE}")
    limits.check_size(folder, paths)
    return markdown_files.read(paths, here, chosen, top=folder)


def _is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(devin_database.MAGIC)) == devin_database.MAGIC


def _read_json_lines(path: Path, text: str, chosen: Scope | None) -> Reading:
    lines, notices = json_lines.read(path, text)
    if not lines or lines[0].has("content"):
        reading = devin_export.read(lines, chosen)
    elif lines[0].has("type"):
        reading = server_memory.read(lines, chosen or Scope())
    else:
        raise lines[0].refusal(
            "this has neither devin-memory's `content` nor server-memory's `type`"
        )
    return reading._replace(notices=notices + reading.notices)
