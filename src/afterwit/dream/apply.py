"""Writing operations into the drive's files, as those are by then."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from afterwit.dream.plan import ADD, ARCHIVE, MERGE, MOVE, REPAIR, UNARCHIVE, Operation
from afterwit.memory.batch import FileEdits
from afterwit.memory.model.entry import Entry, Location
from afterwit.memory.snapshot import Snapshot
from afterwit.notes import units
from afterwit.notes.document import Document
from afterwit.notes.folder import entry_point, walk
from afterwit.notes.note import LINK, Note, parse_tags
from afterwit.notes.units import Key, Unit

_Line = tuple[str, str]  # A file, and an entry's line in it.


def staged(edits: FileEdits, operations: Sequence[Operation]) -> list[Operation]:
    """Write them into the change. Returns those whose entries were still as the dream had found them."""
    files = {entry.location.file for operation in operations for entry in _needed(operation)}
    present = Counter(
        (file, note.render()) for file in files for note in _plain_notes(edits.read(file))
    )
    done = [each for each in operations if Counter(map(_line, _needed(each))) <= present]
    rewritten: dict[_Line, list[Note | None]] = defaultdict(list)
    arriving: dict[Location, list[Note]] = defaultdict(list)
    for operation in done:
        for at, entry in enumerate(operation.taken):
            rewritten[_line(entry)].append(
                merged(operation) if operation.kind == MERGE and at == 0 else None
            )
        if operation.kind in (MOVE, ARCHIVE, UNARCHIVE):
            place = operation.entries[0].location._replace(file=operation.file)
            arriving[place] += (entry.note for entry in operation.entries)
    for file in {file for file, _ in rewritten}:
        edits.write(file, _edited(edits.read(file), file, rewritten))
    for place, notes in arriving.items():
        edits.append(place, notes)
    return [_with_its_lesson_placed(edits, each) for each in done]


def merged(operation: Operation) -> Note:
    """The first entry with all that the others add to it: code carries the sources over, whoever chose the words."""
    notes = [entry.note for entry in operation.entries]
    kept = notes[0]
    cited = [*dict.fromkeys(source for note in notes for source in note.sources)]
    tags = parse_tags(tag for note in notes for tag in note.tags)
    if not operation.text and (tuple(cited), tags) == (kept.sources, kept.tags):
        return kept
    metadata = {
        key: value
        for note in reversed(notes)
        for key, value in note.metadata.items()
        if key != "by"
    }
    anchors = dict.fromkeys(
        a.strip() for note in notes for a in note.metadata.get("anchor", "").split(",") if a
    )
    ids = {entry.id for entry in operation.entries}
    rivals = dict.fromkeys(rival for note in notes for rival in note.conflicts if rival not in ids)
    whole = Note(operation.text or kept.content, {**kept.metadata, **metadata}).with_fields(
        source=cited[0] if cited else "",
        also=" | ".join(cited[1:]),
        tags=", ".join(tags),
        anchor=", ".join(anchors),
        conflicts=", ".join(rivals),
        said=kept.said,
    )
    if not operation.text:
        return whole
    said = [note.said for note in notes]
    return whole.with_fields(
        by="dream",
        added=max(note.added for note in notes),
        said=max(said) if all(said) else "",
        supersedes=operation.entries[0].id,
    )


def repairs(edits: FileEdits, snapshot: Snapshot, spared: Collection[str]) -> Iterator[Operation]:
    """Mend links to a file that was moved by hand, and the list of files in `MEMORY.md`."""
    by_name = defaultdict(list)
    for file, _ in walk(edits.root):
        by_name[PurePosixPath(file).stem].append(file.removesuffix(".md"))
    for file, broken in edits.broken_links():
        candidates = {target: by_name[PurePosixPath(target).stem] for target in broken}
        moved = {target: places[0] for target, places in candidates.items() if len(places) == 1}
        if not moved or file_id(file) in spared:
            continue
        document = edits.read(file)
        text = _relinked(document, moved)
        if text != document.text:
            edits.write(file, Document(document.name, text))
            reason = f"links follow {', '.join(moved)} to their new place"
            yield Operation(REPAIR, (), reason, file=file)
    name = entry_point(edits.root).name
    untouched = FileEdits(snapshot)  # To list the dream's own new files is no repair.
    for each in (untouched, edits):
        each.update_index(lists_all=file_id(name) not in spared)
    if untouched.written:
        yield Operation(REPAIR, (), "its index lists the files that there are", file=name)


def file_id(file: str) -> str:
    """By which a revert names a file whose repair it took back."""
    return Note(file).id_in("file")


def _needed(operation: Operation) -> list[Entry]:
    """The lines that must still be there. An entry that outdates another may have been withdrawn meanwhile."""
    successor = operation.successor
    is_a_plain_line = successor and successor.note.by and not successor.location.in_project_notes
    return [*operation.taken, successor] if successor and is_a_plain_line else [*operation.taken]


def _with_its_lesson_placed(edits: FileEdits, operation: Operation) -> Operation:
    lesson, *replaced = operation.entries
    if operation.kind != ADD or not lesson.is_active:
        return operation
    return operation._replace(entries=[lesson._replace(location=edits.add(lesson)), *replaced])


def _line(entry: Entry) -> _Line:
    return entry.location.file, entry.note.render()


def _plain_notes(document: Document) -> Iterator[Note]:
    """Bullets with nothing below them that belongs to them."""
    pieces = [*units.split(document.body).values(), Unit("")]
    for unit, following in itertools.pairwise(pieces):
        indent, next_indent = (
            len(each.text) - len(each.text.lstrip()) for each in (unit, following)
        )
        if unit.note and unit.kind != "row" and next_indent <= indent:
            yield unit.note


def _edited(document: Document, file: str, edits: dict[_Line, list[Note | None]]) -> Document:
    def change(_: Key, unit: Unit) -> Unit | None:
        waiting = edits.get((file, unit.note.render())) if unit.note else None
        note = waiting.pop(0) if waiting else unit.note
        return unit if note == unit.note else note and unit.with_note(note)

    return Document(document.name, units.rewritten(document, change))


def _relinked(document: Document, targets: dict[str, str]) -> str:
    """A person's entries are left as they are."""

    def change(_: Key, unit: Unit) -> Unit:
        if (unit.note and not unit.note.is_an_agents) or unit.kind == "other":
            return unit
        return unit._replace(
            text=LINK.sub(lambda link: f"[[{targets.get(link[1], link[1])}{link[2]}]]", unit.text)
        )

    return units.rewritten(document, change)
