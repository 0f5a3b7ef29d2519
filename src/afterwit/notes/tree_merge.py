"""A three-way merge of a drive's files, in which a file may have been renamed and an entry moved."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from afterwit.notes import line_merge, units
from afterwit.notes.document import Document
from afterwit.notes.file_merge import Clash, FileMerge
from afterwit.notes.note import Note, is_notes_name
from afterwit.notes.units import Key, Unit

_MOST_COMPARED = (
    100_000  # Pairs of files. Past that, only a file that is unchanged counts as renamed.
)
Files = Mapping[str, bytes]


class Merged(NamedTuple):
    files: dict[str, bytes]
    clashes: list[Clash]
    renamed: dict[str, str]  # By them.


class _Tree:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.documents = {
            name: each for name, data in files.items() if (each := _document(name, data))
        }

    @cached_property
    def notes(self) -> dict[str, dict[str, Note]]:
        """By id, then by file."""
        notes: dict[str, dict[str, Note]] = defaultdict(dict)
        for name, document in self.documents.items():
            for note in document.notes():
                notes[note.id_in(document.workspace)][name] = note
        return dict(notes)


def merged(base: Files, ours: Files, theirs: Files, *, is_live: bool) -> Merged:
    """Each side needs only the files that either has changed. One that is left out does not exist there."""
    trees = _Tree(base), _Tree(ours), _Tree(theirs)
    by_us, by_them = renames(base, ours), renames(base, theirs)
    by_us = {old: new for old, new in by_us.items() if new not in theirs or by_them.get(old) == new}
    by_them = {old: new for old, new in by_them.items() if new not in ours or by_us.get(old) == new}
    result, clashes, aside = {}, list[Clash](), []
    for name in sorted({*base, *ours, *theirs} - {*by_us.values(), *by_them.values()}):
        target = by_us.get(name) or by_them.get(name) or name
        old, our, their = (
            base.get(name),
            ours.get(by_us.get(name, name)),
            theirs.get(by_them.get(name, name)),
        )
        if our == old or their in (old, our):
            data = their if our == old else our
        elif (data := _both(target, old, our, their, clashes, is_live=is_live)) is None:
            data = their if our is None and not is_live else our
            if is_live and not _are_strangers(target, old, our, their):
                clashes.append(
                    Clash(target, "(the whole file)" if our else "", "(your version of the file)")
                )
            elif our is not None and their is not None:
                aside.append((target, their))
        if data is not None:
            result[target] = data
    folders = {str(folder) for name in result for folder in PurePosixPath(name).parents}
    aside += [(name, result.pop(name)) for name in folders & result.keys()]
    result |= {_beside(name, data): data for name, data in aside}
    return Merged(result | dict(_followed(_Tree(result), *trees)), clashes, by_them)


def renames(before: Files, after: Files) -> dict[str, str]:
    """A file that went is one that came, if that has at least half of its lines."""
    if len(before.keys() - after.keys()) * len(after.keys() - before.keys()) > _MOST_COMPARED:
        by_contents = {data: name for name, data in after.items() if name not in before}
        return {
            old: by_contents.pop(data)
            for old, data in before.items()
            if old not in after and data in by_contents
        }
    came = {name: set(data.splitlines()) for name, data in after.items() if name not in before}
    found = {}
    for old in sorted(before.keys() - after.keys()):
        lines = {line for line in before[old].splitlines() if line.strip() not in (b"", b"---")}
        same_kind = (new for new in came if is_notes_name(new) == is_notes_name(old))
        new = max(same_kind, key=lambda name: len(came[name] & lines), default=None)
        if (
            new
            and lines
            and 2 * len(came[new] & lines) >= len(lines)
            and _workspace(old, before) == _workspace(new, after)
        ):
            found[old] = new
            del came[new]
    return found


def _both(
    name: str,
    base: bytes | None,
    ours: bytes | None,
    theirs: bytes | None,
    clashes: list[Clash],
    *,
    is_live: bool,
) -> bytes | None:
    """None if they cannot be made one."""
    old, our, their = (_document(name, data or b"") for data in (base, ours, theirs))
    if old and our and their:
        if _are_strangers(name, base, ours, theirs):
            return None
        # A file that one side deleted keeps its scope and title, for what the other side added.
        our, their = (
            _shell(old) if data is None else each for data, each in ((ours, our), (theirs, their))
        )
        merge = FileMerge(old, our, their, is_live=is_live)
        text = merge.text()
        clashes += merge.clashes
        return text.encode()
    with suppress(UnicodeDecodeError):
        if (
            base is not None
            and ours is not None
            and theirs is not None
            and b"\0" not in base + ours + theirs
        ):
            lines = line_merge.merged(base.decode(), ours.decode(), theirs.decode())
            return None if lines is None else lines.encode()
    return None


def _are_strangers(name: str, base: bytes | None, ours: bytes | None, theirs: bytes | None) -> bool:
    """Two projects of one name may each have begun a file."""
    our, their = (_workspace(name, {name: data or b""}) for data in (ours, theirs))
    return base is None and our != their


def _followed(
    result: _Tree, base: _Tree, ours: _Tree, theirs: _Tree
) -> Iterator[tuple[str, bytes]]:
    """The files in which an entry that one side moved has yet to take what the other side did to it."""
    edits: dict[str, dict[str, Note | None]] = defaultdict(dict)
    for entry_id, places in result.notes.items():
        old, our, their = (tree.notes.get(entry_id, {}) for tree in (base, ours, theirs))
        most = (
            0 if old and not (our and their) else max(len(our), len(their)) if old else len(places)
        )
        for name in sorted(places, key=lambda name: name not in our)[most:]:
            edits[name][entry_id] = None
        amended = next(
            (note for note in (*our.values(), *their.values()) if note not in old.values()), None
        )
        for name, note in places.items():
            if amended and note in old.values() and len(old) == 1:
                edits[name].setdefault(entry_id, amended)
    for name, changes in edits.items():
        yield name, _edited(result.documents[name], changes).encode()


def _edited(document: Document, changes: Mapping[str, Note | None]) -> str:
    def change(_: Key, unit: Unit) -> Unit | None:
        note = changes.get(unit.note.id_in(document.workspace), unit.note) if unit.note else None
        return unit if note == unit.note else note and unit.saying(note)

    return units.rewritten(document, change)


def _shell(document: Document) -> Document:
    first = next(iter(units.split(document.body).values()), None)
    return Document(
        document.name, document.head + (first.text if first and first.text.startswith("# ") else "")
    )


def _beside(name: str, data: bytes) -> str:
    path = PurePosixPath(name)
    return str(path.with_name(f"{path.stem}-{hashlib.sha256(data).hexdigest()[:6]}{path.suffix}"))


def _workspace(name: str, files: Files) -> str:
    return document.workspace if (document := _document(name, files[name])) else ""


def _document(name: str, data: bytes) -> Document | None:
    with suppress(UnicodeDecodeError):
        return Document(name, data.decode()) if is_notes_name(name) else None
    return None
