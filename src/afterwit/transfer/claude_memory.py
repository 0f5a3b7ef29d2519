"""Claude Code's memory folders: `~/.claude/projects/NAME/memory`, where NAME spells the project's path."""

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

_SPELLED_PATH = re.compile(r"(?:([A-Za-z])-)?-([A-Za-z0-9-]*)")
_POINTER = re.compile(r"(?:^| › )\[[^\[\]]*\]\((?:\./)?([^()]+)\)")
_TYPE = re.compile(
    r"^[ \t]*type:[ \t]*[\"']?(\w+)", re.IGNORECASE | re.MULTILINE
)  # It may be nested.
_OPENING_HEADINGS = re.compile(r"\A(?:\s*# [^\r\n]*)+")


def folders_in(path: Path) -> list[Path]:
    """The memory folders at or below `~/.claude`, its `projects`, or one project. Transcripts are not opened."""
    path = path.resolve()
    found = [path, path / "memory", *path.glob("*/memory"), *path.glob("projects/*/memory")]
    return sorted(
        f
        for f in found
        if f.name == "memory" and _SPELLED_PATH.fullmatch(f.parent.name) and f.is_dir()
    )


def read(folders: list[Path], chosen: Scope | None) -> Reading:
    found: list[Record] = []
    notices: list[str] = []
    for folder in folders:
        paths = markdown_notes.files_in(folder)
        scope = chosen or (_scope(folder) if paths else Scope())
        names = {path.relative_to(folder).as_posix() for path in paths}
        for path in paths:
            document = markdown_notes.load(path)
            if not is_entry_point(path.name) and (whole := _as_one(document, scope)):
                found.append(whole)
                continue
            notices += markdown_notes.left_out(document)
            for record in markdown_notes.records(document, scope):
                pointer = _POINTER.search(record.draft.content)
                if not (is_entry_point(path.name) and pointer and pointer[1] in names):
                    found.append(record)
    return Reading(
        "claude-code",
        [r._replace(metadata={**r.metadata, "source": "claude-code"}) for r in found],
        (*notices,),
    )


def _as_one(document: Document, scope: Scope) -> Record | None:
    """A file with a `type` is one memory, whose "Why" and "How to apply" mean nothing apart from it."""
    text = _OPENING_HEADINGS.sub("", document.body).strip() or document.fields.get(
        "description", ""
    )
    if not (kind := _TYPE.search(document.head)) or not 0 < len(one_line(text)) <= MAX_CHARACTERS:
        return None
    # What the gate finds in one paragraph must not be lost among the others.
    reasons = tuple(reason for note in document.notes() for reason in screen(note.content).reasons)
    return Record(document.name, Draft(text, (kind[1],)), scope=scope, reasons=reasons)


def _scope(folder: Path) -> Scope:
    """Every mark in the path became a dash, so only the disk can say which it was. Failing that, each is a slash."""
    drive, _, rest = folder.parent.name.partition("--" if folder.parent.name[0] != "-" else "-")
    root = f"{drive}:/" if drive else "/"
    found = list(_spelled(Path(root), rest)) if Path(root).is_absolute() else []
    if len({path.resolve() for path in found}) > 1:
        raise BadInput(
            f"{folder} may belong to {found[0]} or to {found[1]}. Import it alone, with --workspace PATH."
        )
    return Scope.read(
        {"workspace": str(found[0]) if found else root + rest.replace("--", "/.").replace("-", "/")}
    )


def _spelled(parent: Path, rest: str) -> Iterator[Path]:
    with suppress(OSError):
        for child in sorted(parent.iterdir()):
            name = re.sub(r"[^A-Za-z0-9]", "-", child.name)
            if name == rest and child.is_dir():
                yield child
            elif rest.startswith(f"{name}-"):
                yield from _spelled(child, rest[len(name) + 1 :])
