"""One step in an entry's history."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.memory.model.entry import Entry
from afterwit.notes.document import Document

_ENTRY_KEYS = frozenset({"id", "content", "file", "workspace", "supersedes", "superseded_by"})


class Event(NamedTuple):
    """The addition or removal of one entry."""

    time: str
    action: str
    by: str
    entry: Entry
    is_removal: bool
    revision: str = ""
    author: str = ""
    # The entry's file before and after, if nothing else changed in it.
    versions: tuple[Document, Document] | None = None

    def as_json(self) -> dict[str, object]:
        event_fields = {
            "time": self.time,
            "action": self.action,
            "change": "removed" if self.is_removal else "added",
            "by": self.by,
            "author": self.author,
            "revision": self.revision,
        }
        filled = {key: value for key, value in event_fields.items() if value}
        of_entry = {key: value for key, value in self.entry.as_json().items() if key in _ENTRY_KEYS}
        return filled | of_entry
