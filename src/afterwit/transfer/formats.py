"""Telling which format a path holds, and reading it."""

from __future__ import annotations

from pathlib import Path

from afterwit.memory.model.scope import Scope
from afterwit.notes.markdown import split_lines
from afterwit.notes.note import is_notes_name
from afterwit.system import files
from afterwit.system.errors import BadFile, BadInput
from afterwit.transfer import (
    claude_memory,
    devin_database,
    devin_export,
    json_lines,
    markdown_notes,
    server_memory,
)
from afterwit.transfer.reading import Reading

_JSON_ENDINGS = (".jsonl", ".ndjson", ".json")
_PLAIN_ENDINGS = ("", ".txt", ".mdc", ".mdx")
_KNOWN = "Give devin-memory's database or export, server-memory's JSONL, Claude Code's memory folder, or Markdown."


def read(path: Path, here: Scope, chosen: Scope | None) -> Reading:
    """Where the source names no workspace, `chosen` does. Without one, Markdown is for `here` and the rest global."""
    if path.is_dir():
        if folders := claude_memory.folders_in(path):
            return claude_memory.read(folders, chosen)
        if not (paths := markdown_notes.files_in(path)):
            raise BadInput(f"{path} holds no Markdown files. {_KNOWN}")
        return markdown_notes.read(paths, chosen or here)
    if not path.is_file():
        raise BadInput(f"There is no file or folder at {path}. {_KNOWN}")
    if is_notes_name(path.name):
        return markdown_notes.read([path], chosen or here)
    with path.open("rb") as file:
        if file.read(len(devin_database.MAGIC)) == devin_database.MAGIC:
            return devin_database.read(path)
    text, ending = (
        files.decode(path.read_bytes(), path).removeprefix(files.BOM),
        path.suffix.lower(),
    )
    if ending in _JSON_ENDINGS or json_lines.title_length(split_lines(text)) is not None:
        return _json_lines(path, text, chosen or Scope())
    if ending in _PLAIN_ENDINGS:
        return markdown_notes.read([path], chosen or here)
    raise BadFile(f"{path} is in no format that afterwit knows. {_KNOWN}")


def _json_lines(path: Path, text: str, scope: Scope) -> Reading:
    lines, notices = json_lines.read(path, text)
    if not lines or lines[0].has("content"):
        name, records = "devin-memory-export", devin_export.records(lines)
    elif lines[0].has("type"):
        name, records = "server-memory", server_memory.records(lines)
    else:
        raise lines[0].refusal(
            "this has neither devin-memory's `content` nor server-memory's `type`"
        )
    return Reading(name, [record._replace(scope=scope) for record in records], notices)
