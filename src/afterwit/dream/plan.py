"""What a dream may do, and the drive as it found it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from afterwit.memory.model.entry import Entry
from afterwit.memory.snapshot import Snapshot
from afterwit.screen.gate import has_secret_reason
from afterwit.system.git import Git

MERGE, OUTDATE, REMOVE, ADD, FLAG = (
    "merge",
    "outdate",
    "remove",
    "add",
    "flag",
)  # What a model can ask for.
ARCHIVE, UNARCHIVE, MOVE, REPAIR = "archive", "unarchive", "move", "repair"


class Operation(NamedTuple):
    """One change. A merge keeps its first entry, or with `text` writes a new one in that one's place.

    The first entry of an `add` is the lesson, and the others are those that it replaces.
    """

    kind: str
    entries: Sequence[Entry]
    reason: str
    text: str = ""
    file: str = ""  # Where entries move to, or what a repair is of.
    successor: Entry | None = None  # The entry that outdates this one.
    position: int | None = None  # In the model's answer.
    is_a_removal: bool = False  # Nothing that code can relate to its entries takes their place.

    @property
    def survivor(self) -> str:
        """The id of the entry that a merge leaves."""
        first = self.entries[0]
        return (
            first.location.id_of(first.note._replace(content=self.text)) if self.text else first.id
        )

    @property
    def taken(self) -> Sequence[Entry]:
        """The entries whose lines it removes, rewrites or moves."""
        if self.kind == ADD:
            return self.entries[1:] if self.entries[0].is_active else ()
        return self.entries

    def as_json(self) -> dict[str, object]:
        about: dict[str, object] = {
            "text": self.text,
            "file": self.file,
            "by": self.successor and self.successor.id,
        }
        if self.kind != MOVE:
            about["entries"] = [entry.as_json() for entry in self.entries]
        ids = [entry.id for entry in self.entries]
        return {
            "kind": self.kind,
            "ids": ids,
            "reason": self.reason,
            **{k: v for k, v in about.items() if v},
        }


class Refusal(NamedTuple):
    position: int
    reason: str

    def as_json(self) -> dict[str, object]:
        return {"index": self.position, "reason": self.reason}


class DriveEntries:
    """The active entries of one's own drive, in every project and profile, oldest first.

    Nothing is locked while a dream thinks about it. An operation whose entries have changed by then is dropped.
    """

    def __init__(self, snapshot: Snapshot, spared: Collection[str] = ()) -> None:
        root = snapshot.settings.drive
        lines = [entry for entry in snapshot.lines() if entry.location.store == root]
        # Such a file cannot be committed, or must not be copied about.
        unfit = {entry.location.file for entry in lines if has_secret_reason(entry.reasons)}
        if (root / ".git" / "HEAD").exists():
            unfit.update({*Git(root).uncommitted(ignored_too=True)} - {*Git(root).uncommitted()})
        self.count = len(
            {entry.id for entry in lines if entry.is_active and not entry.location.is_archived}
        )
        self.lines = [
            e
            for e in lines
            if e.is_active and e.id not in snapshot.hidden_ids and e.location.file not in unfit
        ]
        self.lines.sort(key=lambda entry: (entry.note.added, entry.location.file, entry.id))
        ids = {entry.id for entry in self.lines}
        released = {entry.id for entry in self.lines if snapshot.is_released(entry.note)}
        parents = {(entry.location.file, text) for entry in self.lines for text in entry.context}
        with_children = {
            entry.id for entry in self.lines if (entry.location.file, entry.note.content) in parents
        }
        contexts = {entry.id: entry.context for entry in self.lines}
        ambiguous = {entry.id for entry in self.lines if entry.context != contexts[entry.id]}
        self.fixed = {*spared, *released, *with_children, *ambiguous}  # No dream changes these.
        self._in_conflict = {
            each
            for e in self.lines
            for old in e.note.conflicts
            if old in ids
            for each in (e.id, old)
        }
        self._a_persons = {entry.id for entry in self.lines if not entry.note.is_an_agents}

    def is_settled(self, entry: Entry) -> bool:
        """Whether a rule may move it. One side of a conflict is left for a model or a person to judge."""
        return entry.id not in self.fixed and entry.id not in self._in_conflict

    def is_free(self, entry: Entry) -> bool:
        """Whether a rule may fold it into another, or archive it."""
        return entry.id not in self._a_persons and self.is_settled(entry)

    def by_setting(self) -> list[list[Entry]]:
        groups = defaultdict(list)
        for entry in self.lines:
            groups[setting_of(entry)].append(entry)
        return list(groups.values())


def setting_of(entry: Entry) -> tuple[object, ...]:
    """Entries can only be merged within one project and profile, and under the same headings."""
    return entry.location.scope.workspace, entry.note.profile, entry.context


def ids_of(operations: Iterable[Operation]) -> set[str]:
    return {entry.id for operation in operations for entry in operation.entries}
