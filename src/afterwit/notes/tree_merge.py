"""A three-way merge of a drive's files, in which files may be renamed and entries moved."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from afterwit.notes import line_merge, procedure, units
from afterwit.notes.document import Document
from afterwit.notes.file_merge import Clash, FileMerge
from afterwit.notes.folder import is_notes_name
from afterwit.notes.note import Note
from afterwit.notes.units import Key, Unit

# Past this many pairs of files, only a file that is unchanged counts as renamed.
_MAX_PAIRS_COMPARED = 100_000

Files = Mapping[str, bytes]


class Merged(NamedTuple):
    files: dict[str, bytes]
    clashes: list[Clash]
    renamed: dict[str, str]  # The files that their side renamed: the new name by the old.


class _Versions(NamedTuple):
    """The three versions of one file. None means that it does not exist there."""

    name: str
    base: bytes | None
    ours: bytes | None
    theirs: bytes | None


class _Tree:
    """The notes files among a set of files."""

    def __init__(self, files: Files) -> None:
        self.documents: dict[str, Document] = {}
        for name, data in files.items():
            document = _document(name, data)
            if document:
                self.documents[name] = document

    @cached_property
    def notes(self) -> dict[str, dict[str, Note]]:
        """Every note, by id and then by the name of each file that has it."""
        notes: dict[str, dict[str, Note]] = defaultdict(dict)
        for name, document in self.documents.items():
            for note in document.notes():
                notes[note.id_in(document.workspace)][name] = note
        return dict(notes)


class _Result:
    """Collects the merged files one by one."""

    def __init__(self, *, is_live: bool) -> None:
        self.clashes: list[Clash] = []
        self._is_live = is_live
        self._files: dict[str, bytes] = {}
        self._displaced: list[tuple[str, bytes]] = []  # Files to be kept under another name.

    def add(self, file: _Versions) -> None:
        data = self._merge(file)
        if data is not None:
            self._files[file.name] = data

    def files(self) -> dict[str, bytes]:
        """Return all files, with a new name for each whose own is taken by a file or a folder."""
        files = dict(self._files)
        folders = {str(folder) for name in files for folder in PurePosixPath(name).parents}
        in_the_way = [(name, files.pop(name)) for name in folders & files.keys()]
        for name, data in self._displaced + in_the_way:
            files[_name_with_hash(name, data)] = data
        return files

    def _merge(self, file: _Versions) -> bytes | None:
        """Return the file's merged contents, or None if it is deleted."""
        if file.ours == file.base:
            return file.theirs
        if file.theirs in (file.base, file.ours):
            return file.ours
        combined = self._combine(file)
        if combined is not None:
            return combined

        if self._is_live and not _are_of_different_projects(file):
            current = "(the whole file)" if file.ours else ""
            self.clashes.append(Clash(file.name, current, "(your version of the file)"))
        elif file.ours is not None and file.theirs is not None:
            self._displaced.append((file.name, file.theirs))
        if file.ours is None and not self._is_live:
            return file.theirs
        return file.ours

    def _combine(self, file: _Versions) -> bytes | None:
        """Combine the changes of both sides. Return None if that cannot be done."""
        base = _document(file.name, file.base or b"")
        ours = _document(file.name, file.ours or b"")
        theirs = _document(file.name, file.theirs or b"")
        if not (base and ours and theirs):
            return _merge_plain_text(file)
        if _are_of_different_projects(file):
            return None
        # A file that one side deleted keeps its scope and title, for what the other side added.
        if file.ours is None:
            ours = _front_matter_and_title(base)
        if file.theirs is None:
            theirs = _front_matter_and_title(base)
        merge = FileMerge(base, ours, theirs, is_live=self._is_live)
        text = merge.text()
        self.clashes += merge.clashes
        return text.encode()


def merged(base: Files, ours: Files, theirs: Files, *, is_live: bool) -> Merged:
    """Merge two sets of files that both began as `base`. See `FileMerge` for `is_live`.

    The three need to hold only the files that either side has changed. A file that is left out
    of one counts as not existing there.
    """
    our_renames = renames(base, ours)
    their_renames = renames(base, theirs)
    our_renames = _without_collisions(our_renames, theirs, their_renames)
    their_renames = _without_collisions(their_renames, ours, our_renames)
    new_names = {*our_renames.values(), *their_renames.values()}

    result = _Result(is_live=is_live)
    for name in sorted({*base, *ours, *theirs} - new_names):
        versions = _Versions(
            name=our_renames.get(name) or their_renames.get(name) or name,
            base=base.get(name),
            ours=ours.get(our_renames.get(name, name)),
            theirs=theirs.get(their_renames.get(name, name)),
        )
        result.add(versions)

    files = result.files()
    files.update(_follow_moved_entries(_Tree(files), _Tree(base), _Tree(ours), _Tree(theirs)))
    if not is_live:
        files |= dict(_texts_linked_anew(files, base, ours, theirs))
    return Merged(files, result.clashes, their_renames)


def _texts_linked_anew(
    result: Files, base: Files, ours: Files, theirs: Files
) -> Iterator[tuple[str, bytes]]:
    """Yield each text of several lines that one side removed while the other gave it an entry."""
    for name in filter(procedure.is_file_name, base.keys() - result.keys()):
        text = ours.get(name) or theirs.get(name)
        link = f"[[{name}]]".encode()
        if text and any(link in data for data in result.values()):
            yield name, text


def renames(before: Files, after: Files) -> dict[str, str]:
    """Map the old name of each renamed file to its new one.

    A removed file counts as renamed if an added file has at least half of its lines.
    """
    # A text of several lines is named by its contents, so one that is like it is another text.
    removed = {name for name in before if name not in after and not procedure.is_file_name(name)}
    added = [name for name in after if name not in before]
    if len(removed) * len(added) > _MAX_PAIRS_COMPARED:
        return _exact_renames(before, after)

    added_lines = {name: set(after[name].splitlines()) for name in added}
    found = {}
    for old in sorted(removed):
        lines = {line for line in before[old].splitlines() if line.strip() not in (b"", b"---")}
        candidates = [name for name in added_lines if is_notes_name(name) == is_notes_name(old)]
        new = max(candidates, key=lambda name: len(added_lines[name] & lines), default=None)
        if not new or not lines:
            continue
        has_half = 2 * len(added_lines[new] & lines) >= len(lines)
        if has_half and _workspace(old, before[old]) == _workspace(new, after[new]):
            found[old] = new
            del added_lines[new]
    return found


def _exact_renames(before: Files, after: Files) -> dict[str, str]:
    added_by_contents = {data: name for name, data in after.items() if name not in before}
    found = {}
    for old, data in before.items():
        if old not in after and data in added_by_contents:
            found[old] = added_by_contents.pop(data)
    return found


def _without_collisions(
    own_renames: Mapping[str, str], other_files: Files, other_renames: Mapping[str, str]
) -> dict[str, str]:
    """Drop each rename to a name that the other side uses for a different file."""
    return {
        old: new
        for old, new in own_renames.items()
        if new not in other_files or other_renames.get(old) == new
    }


def _merge_plain_text(file: _Versions) -> bytes | None:
    """Merge line by line. Return None for a conflict, a binary file or a missing version."""
    if file.base is None or file.ours is None or file.theirs is None:
        return None
    if b"\0" in file.base + file.ours + file.theirs:
        return None
    try:
        text = line_merge.merged(file.base.decode(), file.ours.decode(), file.theirs.decode())
    except UnicodeDecodeError:
        return None
    if text is None:
        return None
    return text.encode()


def _are_of_different_projects(file: _Versions) -> bool:
    """Return whether each side began this file for another project of the same name."""
    if file.base is not None:
        return False
    return _workspace(file.name, file.ours or b"") != _workspace(file.name, file.theirs or b"")


def _follow_moved_entries(
    result: _Tree, base: _Tree, ours: _Tree, theirs: _Tree
) -> Iterator[tuple[str, bytes]]:
    """Apply to each entry that one side moved to another file what the other side did to it.

    Yields the name and the new contents of every file that this changes.
    """
    edits: dict[str, dict[str, Note | None]] = defaultdict(dict)  # By file, then by id.
    for entry_id, copies in result.notes.items():
        in_base = base.notes.get(entry_id, {})
        in_ours = ours.notes.get(entry_id, {})
        in_theirs = theirs.notes.get(entry_id, {})
        if not in_base:
            continue

        copies_to_keep = 0  # If either side removed it.
        if in_ours and in_theirs:
            copies_to_keep = max(len(in_ours), len(in_theirs))
        our_files_first = sorted(copies, key=lambda name: name not in in_ours)
        for name in our_files_first[copies_to_keep:]:
            edits[name][entry_id] = None

        versions = [*in_ours.values(), *in_theirs.values()]
        amended = [note for note in versions if note not in in_base.values()]
        if amended and len(in_base) == 1:
            for name, note in copies.items():
                if note in in_base.values():
                    edits[name].setdefault(entry_id, amended[0])

    for name, changes in edits.items():
        yield name, _edited(result.documents[name], changes).encode()


def _edited(document: Document, changes: Mapping[str, Note | None]) -> str:
    """Return a document's text with these notes replaced, by id. None removes a note."""

    def change(_: Key, unit: Unit) -> Unit | None:
        if not unit.note:
            return unit
        note = changes.get(unit.note.id_in(document.workspace), unit.note)
        if note is None:
            return None
        if note == unit.note:
            return unit
        return unit.with_note(note)

    return units.rewritten(document, change)


def _front_matter_and_title(document: Document) -> Document:
    first = next(iter(units.split(document.body).values()), None)
    if first and first.text.startswith("# "):
        return Document(document.name, document.head + first.text)
    return Document(document.name, document.head)


def _name_with_hash(name: str, data: bytes) -> str:
    path = PurePosixPath(name)
    digest = hashlib.sha256(data).hexdigest()[:6]
    return str(path.with_name(f"{path.stem}-{digest}{path.suffix}"))


def _workspace(name: str, data: bytes) -> str:
    document = _document(name, data)
    return document.workspace if document else ""


def _document(name: str, data: bytes) -> Document | None:
    """Return a file as a document, or None if it is not Markdown in UTF-8."""
    if not is_notes_name(name):
        return None
    try:
        return Document(name, data.decode())
    except UnicodeDecodeError:
        return None
