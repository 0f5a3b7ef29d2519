"""One step in an entry's history."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.memory.model.entry import Entry
from afterwit.notes.document import Document


class Event(NamedTuple):
    """One entry came or went. `versions` is its file before and after, if it was the only thing that changed there."""

    time: str
    action: str
    by: str
    entry: Entry
    is_removal: bool
    revision: str = ""
    author: str = ""
    versions: tuple[Document, Document] | None = None

    def as_json(self) -> dict[str, object]:
        shown = {"id", "content", "file", "workspace", "supersedes", "superseded_by"}
        about = {key: value for key, value in self.entry.as_json().items() if key in shown}
        change = "removed" if self.is_removal else "added"
        own = {
            "time": self.time,
            "action": self.action,
            "change": change,
            "by": self.by,
            "author": self.author,
            "revision": self.revision,
        }
        return {key: value for key, value in own.items() if value} | about
