"""Writing operations into the drive's files, which may have changed since the dream read them."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afterwit.dream.plan import ADD, ARCHIVE, MERGE, MOVE, UNARCHIVE, Operation
from afterwit.memory.batch import FileEdits
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.location import Location
from afterwit.notes import units
from afterwit.notes.document import Document
from afterwit.notes.note import Note, parse_tags
from afterwit.notes.units import Key, Unit


class _Line(NamedTuple):
    """An entry's line, and the file that it is in."""

    file: str
    text: str


# For each occurrence of a line, in order, the note that takes its place. None deletes it.
_Replacements = dict[_Line, list[Note | None]]


def stage(edits: FileEdits, operations: Sequence[Operation]) -> list[Operation]:
    """Write operations into `edits`, and return those that were written.

    One whose entries are no longer as the dream found them is dropped.
    """
    applicable = _still_applicable(edits, operations)
    replacements = _replacements(applicable)
    for file in {line.file for line in replacements}:
        edits.write(file, _with_replacements(edits.read(file), file, replacements))
    for destination, notes in _moved_notes(applicable).items():
        edits.append(destination, notes)
    return [_place_lesson(edits, operation) for operation in applicable]


def merged_note(merge: Operation) -> Note:
    """Return the note that a merge leaves: its first entry, with all that the others add to it.

    Code carries the sources over, whoever chose the words.
    """
    notes = [entry.note for entry in merge.entries]
    kept = notes[0]
    sources = tuple(dict.fromkeys(source for note in notes for source in note.sources))
    tags = parse_tags(tag for note in notes for tag in note.tags)
    if not merge.text and sources == kept.sources and tags == kept.tags:
        return kept
    merged = Note(merge.text or kept.content, _merged_metadata(notes)).with_fields(
        source=sources[0] if sources else "",
        also=" | ".join(sources[1:]),
        tags=", ".join(tags),
        anchor=_joined_lists(notes, "anchor"),
        # With every note's hashes, the merge is stale if one of them was.
        anchor_hash=_joined_lists(notes, "anchor_hash"),
        conflicts=", ".join(_conflicts_with_others(merge.entries)),
        said=kept.said,
    )
    if not merge.text:
        return merged
    days_said = [note.said for note in notes]
    return merged.with_fields(
        by="dream",
        added=max(note.added for note in notes),
        said=max(days_said) if all(days_said) else "",
        supersedes=merge.entries[0].id,
    )


def _merged_metadata(notes: Sequence[Note]) -> dict[str, str]:
    """Return each field from the first note that has it, but `by` only from the first of all."""
    fields: dict[str, str] = {}
    for note in reversed(notes):
        fields.update(note.metadata)
    fields.pop("by", None)
    return {**notes[0].metadata, **fields}


def _joined_lists(notes: Sequence[Note], key: str) -> str:
    """Return the distinct items of a comma-separated field of the notes, as one such field."""
    items: list[str] = []
    for note in notes:
        listed = note.metadata.get(key, "").split(",")
        items.extend(item.strip() for item in listed if item)
    return ", ".join(dict.fromkeys(items))


def _conflicts_with_others(entries: Sequence[Entry]) -> list[str]:
    """Return the ids that the entries conflict with, apart from each other's."""
    own_ids = {entry.id for entry in entries}
    conflicts = dict.fromkeys(other for entry in entries for other in entry.note.conflicts)
    return [other for other in conflicts if other not in own_ids]


def _still_applicable(edits: FileEdits, operations: Sequence[Operation]) -> list[Operation]:
    required = [_required_lines(operation) for operation in operations]
    present: Counter[_Line] = Counter()
    for file in {line.file for lines in required for line in lines}:
        present.update(_Line(file, note.render()) for note in _plain_notes(edits.read(file)))
    pairs = zip(operations, required, strict=True)
    return [operation for operation, lines in pairs if lines <= present]


def _required_lines(operation: Operation) -> Counter[_Line]:
    """Count the lines that must still be there for an operation to apply.

    They include an entry that outdates another, since it may have been withdrawn meanwhile.
    """
    entries = list(operation.taken)
    successor = operation.successor
    # Only a line that afterwit wrote into the drive is sure to be a plain bullet there.
    if successor and successor.note.by and not successor.location.in_project_notes:
        entries.append(successor)
    return Counter(map(_line_of, entries))


def _replacements(operations: Sequence[Operation]) -> _Replacements:
    replacements: _Replacements = defaultdict(list)
    for operation in operations:
        for index, entry in enumerate(operation.taken):
            if operation.kind == MERGE and index == 0:
                replacements[_line_of(entry)].append(merged_note(operation))
            else:
                replacements[_line_of(entry)].append(None)
    return replacements


def _moved_notes(operations: Sequence[Operation]) -> dict[Location, list[Note]]:
    """Return the notes that move to another file, by their destination."""
    moved: dict[Location, list[Note]] = defaultdict(list)
    for operation in operations:
        if operation.kind in (MOVE, ARCHIVE, UNARCHIVE):
            destination = operation.entries[0].location._replace(file=operation.file)
            moved[destination].extend(entry.note for entry in operation.entries)
    return moved


def _place_lesson(edits: FileEdits, operation: Operation) -> Operation:
    """Write the active lesson of an `add`, and return the operation with the lesson's location."""
    lesson, *replaced = operation.entries
    if operation.kind != ADD or not lesson.is_active:
        return operation
    placed = lesson._replace(location=edits.add(lesson))
    return operation._replace(entries=[placed, *replaced])


def _line_of(entry: Entry) -> _Line:
    return _Line(entry.location.file, entry.note.render())


def _plain_notes(document: Document) -> Iterator[Note]:
    """Yield the bullets that have nothing indented below them."""
    pieces = [*units.split(document.body).values(), Unit("")]
    for unit, following in itertools.pairwise(pieces):
        if unit.note and unit.kind != "row" and _indent(following) <= _indent(unit):
            yield unit.note


def _indent(unit: Unit) -> int:
    return len(unit.text) - len(unit.text.lstrip())


def _with_replacements(document: Document, file: str, replacements: _Replacements) -> Document:
    """Return a document with its lines replaced. Each replacement is used up."""

    def replace(_: Key, unit: Unit) -> Unit | None:
        if not unit.note:
            return unit
        waiting = replacements.get(_Line(file, unit.note.render()))
        if not waiting:
            return unit
        note = waiting.pop(0)
        if note is None:
            return None
        if note == unit.note:
            return unit
        return unit.with_note(note)

    return Document(document.name, units.rewritten(document, replace))
