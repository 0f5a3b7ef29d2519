"""Mending links to a file that was moved by hand, and the list of files in `MEMORY.md`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from afterwit.dream.plan import REPAIR, Operation
from afterwit.memory.batch import FileEdits
from afterwit.memory.snapshot import Snapshot
from afterwit.notes import units
from afterwit.notes.document import Document
from afterwit.notes.folder import entry_point, walk
from afterwit.notes.note import LINK, Note
from afterwit.notes.units import Key, Unit


def stage(edits: FileEdits, snapshot: Snapshot, spared: Collection[str]) -> list[Operation]:
    """Write all repairs into `edits`, and return an operation for each mended file."""
    repairs = list(_repair_links(edits, spared))
    repairs.extend(_repair_index(edits, snapshot, spared))
    return repairs


def file_id(file: str) -> str:
    """Return the id by which a revert names a file whose repair it took back."""
    return Note(file).id_in("file")


def _repair_links(edits: FileEdits, spared: Collection[str]) -> Iterator[Operation]:
    """Point each broken link at the file of the same name, if there is exactly one."""
    targets_by_name = defaultdict(list)
    for file, _ in walk(edits.root):
        targets_by_name[PurePosixPath(file).stem].append(file.removesuffix(".md"))
    for file, broken_targets in edits.broken_links():
        new_targets = {}
        for target in broken_targets:
            candidates = targets_by_name[PurePosixPath(target).stem]
            if len(candidates) == 1:
                new_targets[target] = candidates[0]
        if not new_targets or file_id(file) in spared:
            continue
        document = edits.read(file)
        text = _relinked(document, new_targets)
        if text != document.text:
            edits.write(file, Document(document.name, text))
            reason = f"links follow {', '.join(new_targets)} to their new place"
            yield Operation(REPAIR, (), reason, file=file)


def _repair_index(
    edits: FileEdits, snapshot: Snapshot, spared: Collection[str]
) -> Iterator[Operation]:
    index = entry_point(edits.root).name
    lists_all = file_id(index) not in spared
    # Listing the dream's own new files is no repair, so a trial on the untouched drive decides.
    trial = FileEdits(snapshot)
    trial.update_index(lists_all=lists_all)
    edits.update_index(lists_all=lists_all)
    if trial.written:
        yield Operation(REPAIR, (), "its index lists the files that there are", file=index)


def _relinked(document: Document, new_targets: dict[str, str]) -> str:
    """Return a document's text with its links changed, except in a person's entries."""

    def relink(_: Key, unit: Unit) -> Unit:
        is_a_persons = unit.note and not unit.note.is_an_agents
        if is_a_persons or unit.kind == "other":
            return unit
        text = LINK.sub(lambda link: f"[[{new_targets.get(link[1], link[1])}{link[2]}]]", unit.text)
        return unit._replace(text=text)

    return units.rewritten(document, relink)
