"""What a dream may do, and the drive as it found it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from afterwit.git import Git
from afterwit.memory.entry import Entry
from afterwit.memory.view import View
from afterwit.screen.gate import names_secret

MERGE, REMOVE, MOVE, ADD, REPAIR = "merge", "remove", "move", "add", "repair"


class Operation(NamedTuple):
    """A merge keeps its first entry, or with `text` writes a new one in that one's place."""

    kind: str
    entries: Sequence[Entry]
    reason: str
    text: str = ""
    file: str = ""  # Where a move goes, or what a repair is of.

    @property
    def survivor(self) -> str:
        """The id of the entry that a merge leaves."""
        first = self.entries[0]
        return first.location.id_of(first.note._replace(content=self.text)) if self.text else first.id

    def as_json(self) -> dict[str, object]:
        about: dict[str, object] = {"text": self.text, "file": self.file}
        if self.kind != MOVE:
            about["entries"] = [entry.as_json() for entry in self.entries]
        ids = [entry.id for entry in self.entries]
        return {"kind": self.kind, "ids": ids, "reason": self.reason, **{k: v for k, v in about.items() if v}}


class Snapshot:
    """The active entries of one's own drive, in every project and profile, oldest first.

    Nothing is locked while a dream thinks about it. An operation whose entries have changed by then is dropped.
    """

    def __init__(self, view: View, spared: Collection[str] = ()) -> None:
        root = view.settings.drive
        lines = [entry for entry in view.copies("") if entry.location.store == root]
        # Such a file cannot be committed, or must not be copied about.
        unfit = {entry.location.file for entry in lines if names_secret(entry.reasons)}
        if (root / ".git" / "HEAD").exists():
            unfit.update({*Git(root).unsaved(ignored_too=True)} - {*Git(root).unsaved()})
        self.count = len({entry.id for entry in lines if entry.is_active})
        self.lines = [e for e in lines if e.is_active and e.id not in view.quarantined and e.location.file not in unfit]
        self.lines.sort(key=lambda entry: (entry.note.added, entry.location.file, entry.id))
        ids = {entry.id for entry in self.lines}
        linked = {each for e in self.lines for old in e.note.conflicts if old in ids for each in (e.id, old)}
        released = {entry.id for entry in self.lines if view.released and entry.note.digest in view.released}
        parents = {(entry.location.file, text) for entry in self.lines for text in entry.context}
        with_children = {entry.id for entry in self.lines if (entry.location.file, entry.note.content) in parents}
        contexts = {entry.id: entry.context for entry in self.lines}
        ambiguous = {entry.id for entry in self.lines if entry.context != contexts[entry.id]}
        self.fixed = {*spared, *linked, *released, *with_children, *ambiguous}
        self._a_persons = {entry.id for entry in self.lines if not entry.note.is_an_agents}

    def is_free(self, entry: Entry) -> bool:
        """Whether a dream may change or remove it."""
        return entry.id not in self._a_persons and entry.id not in self.fixed

    def by_setting(self) -> list[list[Entry]]:
        """Entries can only be compared within one project and profile, and under the same headings."""
        groups = defaultdict(list)
        for entry in self.lines:
            groups[setting_of(entry)].append(entry)
        return list(groups.values())


def setting_of(entry: Entry) -> tuple[object, ...]:
    return entry.location.scope.workspace, entry.note.profile, entry.context
