"""The operations that a dream may plan, and the drive's entries as it found them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.snapshot import Snapshot
from afterwit.screen.gate import has_secret_reason
from afterwit.system.git import Git

# What a model can ask for.
MERGE = "merge"
OUTDATE = "outdate"
REMOVE = "remove"
ADD = "add"
FLAG = "flag"

# What only rules do.
ARCHIVE = "archive"
UNARCHIVE = "unarchive"
MOVE = "move"
REPAIR = "repair"
DISAGREE = "disagree"  # It changes nothing, so it never becomes an `Operation`.


class Operation(NamedTuple):
    """One change to the drive.

    A merge keeps its first entry, or with `text` writes a new one in that one's place. The first
    entry of an `add` is the lesson, and the others are those that it replaces.
    """

    kind: str
    entries: Sequence[Entry]
    reason: str
    text: str = ""
    file: str = ""  # Where entries move to, or what a repair is of.
    successor: Entry | None = None  # The entry that outdates this one.
    position: int | None = None  # In the model's answer. None if a rule made it.
    is_a_removal: bool = False  # Nothing that code can relate to its entries takes their place.

    @property
    def survivor(self) -> str:
        """The id of the entry that a merge leaves."""
        first = self.entries[0]
        if self.text:
            return first.location.id_of(first.note._replace(content=self.text))
        return first.id

    @property
    def taken(self) -> Sequence[Entry]:
        """The entries whose lines it removes, rewrites or moves."""
        if self.kind != ADD:
            return self.entries
        if self.entries[0].is_active:
            return self.entries[1:]
        return ()  # A proposed lesson replaces nothing until it is approved.

    def as_json(self) -> dict[str, object]:
        result: dict[str, object] = {
            "kind": self.kind,
            "ids": [entry.id for entry in self.entries],
            "reason": self.reason,
        }
        if self.text:
            result["text"] = self.text
        if self.file:
            result["file"] = self.file
        if self.successor:
            result["by"] = self.successor.id
        if self.entries and self.kind != MOVE:
            result["entries"] = [self._afterwards(entry).as_json() for entry in self.entries]
        return result

    def _afterwards(self, entry: Entry) -> Entry:
        """Return one of its entries with the status and the place that this leaves it in."""
        if self.kind in (ARCHIVE, UNARCHIVE):
            return entry._replace(location=entry.location._replace(file=self.file))
        if self.kind == FLAG or entry not in self.taken:
            return entry
        if self.kind == MERGE and entry.id == self.survivor:
            return entry
        return entry._replace(status=Status.RETRACTED)


class Refusal(NamedTuple):
    """Why the operation at one position of an answer was not applied."""

    position: int
    reason: str
    # For an answer that the caller has not seen, since the configured model gave it:
    kind: str = ""  # Its `op`.
    about: str = ""  # Its text or its ids, screened.

    @property
    def line(self) -> str:
        """The refusal as a report has it."""
        if not self.kind:
            return f"refused operations[{self.position}]: {self.reason}"
        operation = f"{self.kind} {self.about}".strip()
        return f"refused the model's {operation}: {self.reason}"

    def as_json(self) -> dict[str, object]:
        result: dict[str, object] = {"index": self.position, "reason": self.reason}
        if self.kind:
            result["op"] = self.kind
        if self.about:
            result["about"] = self.about
        return result


class DriveEntries:
    """The active entries of one's own drive, in every project and profile.

    Nothing is locked while a dream thinks about them. An operation whose entries have changed by
    the time of the commit is dropped.
    """

    def __init__(self, snapshot: Snapshot, spared: Collection[str] = ()) -> None:
        root = snapshot.settings.drive
        all_lines = [entry for entry in snapshot.lines() if entry.location.store == root]
        active = [entry for entry in all_lines if entry.is_active]
        self.count = len({entry.id for entry in active if not entry.location.is_archived})

        excluded_files = _excluded_files(root, all_lines)
        # Oldest first. An entry that stands in several places has a line for each.
        self.lines = [
            entry
            for entry in active
            if entry.id not in snapshot.hidden_ids and entry.location.file not in excluded_files
        ]
        self.lines.sort(key=lambda entry: (entry.note.added, entry.location.file, entry.id))

        # No dream changes these.
        self.protected_ids = set(spared)
        self.protected_ids |= {entry.id for entry in self.lines if snapshot.is_released(entry.note)}
        self.protected_ids |= _ids_with_children(self.lines)
        self.protected_ids |= _ids_in_several_contexts(self.lines)

        self._conflicting_ids = _conflicting_ids(self.lines)
        self._persons_ids = {entry.id for entry in self.lines if not entry.note.is_an_agents}

    def is_settled(self, entry: Entry) -> bool:
        """Return whether a rule may move an entry.

        One side of a conflict is left for a model or a person to judge.
        """
        return entry.id not in self.protected_ids and entry.id not in self._conflicting_ids

    def is_free(self, entry: Entry) -> bool:
        """Return whether a rule may fold an entry into another, or archive it."""
        return entry.id not in self._persons_ids and self.is_settled(entry)

    def by_merge_key(self) -> list[list[Entry]]:
        """Return the lines in groups within which they could be merged."""
        groups = defaultdict(list)
        for entry in self.lines:
            groups[merge_key(entry)].append(entry)
        return list(groups.values())


def merge_key(entry: Entry) -> tuple[object, ...]:
    """Return what entries must share to be merged: their project, profile and headings."""
    return entry.location.scope.workspace, entry.note.profile, entry.context


def ids_of(operations: Iterable[Operation]) -> set[str]:
    """Return the ids of all entries of these operations."""
    return {entry.id for operation in operations for entry in operation.entries}


def _excluded_files(root: Path, lines: Sequence[Entry]) -> set[str]:
    """Return the files that have a secret or that git ignores.

    Such a file cannot be committed, or must not be copied about.
    """
    excluded = {entry.location.file for entry in lines if has_secret_reason(entry.reasons)}
    if (root / ".git" / "HEAD").exists():
        git = Git(root)
        excluded |= set(git.uncommitted(ignored_too=True)) - set(git.uncommitted())
    return excluded


def _ids_with_children(lines: Sequence[Entry]) -> set[str]:
    parents = {(entry.location.file, text) for entry in lines for text in entry.context}
    return {entry.id for entry in lines if (entry.location.file, entry.note.content) in parents}


def _ids_in_several_contexts(lines: Sequence[Entry]) -> set[str]:
    """Return the ids that stand under different headings, and so mean different things."""
    last_context = {entry.id: entry.context for entry in lines}
    return {entry.id for entry in lines if entry.context != last_context[entry.id]}


def _conflicting_ids(lines: Sequence[Entry]) -> set[str]:
    """Return both sides of each conflict among these lines."""
    ids = {entry.id for entry in lines}
    conflicting: set[str] = set()
    for entry in lines:
        for other in entry.note.conflicts:
            if other in ids:
                conflicting.update((entry.id, other))
    return conflicting
