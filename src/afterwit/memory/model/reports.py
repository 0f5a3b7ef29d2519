"""Small results of the memory's operations."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from afterwit.memory.model.entry import Entry

if TYPE_CHECKING:
    from afterwit.notes.file_merge import Clash


class Conflict(NamedTuple):
    """Two active entries that contradict each other."""

    newer: Entry
    older: Entry

    def as_json(self) -> dict[str, object]:
        return {"newer": self.newer.as_json(), "older": self.older.as_json()}


class Digest(NamedTuple):
    """How many entries are quarantined, and a hash that changes whenever they do."""

    entries: int
    digest: str

    def as_json(self) -> dict[str, object]:
        return {"count": self.entries, "digest": self.digest}


class Merge(NamedTuple):
    """What became of a session's edits."""

    revision: str
    added: Sequence[Entry] = ()
    held: Sequence[Entry] = ()
    kept: Sequence[str] = ()  # The ids of the user's entries that an agent had deleted.
    clashes: "Sequence[Clash]" = ()


class Purge(NamedTuple):
    """What was purged, and what is left for the user to do."""

    id: str
    tombstones: frozenset[str]
    steps: Sequence[str] = ()
    push_commands: Sequence[str] = ()  # One for each remote that still has the text.
    similar: Sequence[str] = ()  # The ids of other entries that have the text, or a code from it.
    signs: Collection[str] = ()  # The texts and codes that would give it away elsewhere.
    sources: Sequence[str] = ()  # Where it came from, as its `source` says.

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "status": "purged",
            "steps": list(self.steps),
            "push_commands": list(self.push_commands),
            "similar": list(self.similar),
        }
