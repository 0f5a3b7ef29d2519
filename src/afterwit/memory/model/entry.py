"""An entry: a note, where it lives, and its status."""

from __future__ import annotations

import os
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.notes.note import LINK, LOGBOOK_SCOPE, Note

MAX_CHARACTERS = 2000
MAX_SCREENED = 1_000_000
ARCHIVE = "archive/"  # Below it, each file has the path that its entries had in the drive.


class Status(str, Enum):
    ACTIVE = "active"
    PROPOSED = "proposed"
    QUARANTINED = "quarantined"
    RETRACTED = "retracted"


class Location(NamedTuple):
    """`store` is the drive's folder or a project notes file. An empty `file` leaves the choice to the drive."""

    store: Path
    file: str = ""
    scope: Scope = GLOBAL
    in_project_notes: bool = False
    owner: str = ""  # The name of the mounted drive that it is in.

    @property
    def path(self) -> Path:
        return self.store if self.in_project_notes else self.store / self.file

    @property
    def is_shared(self) -> bool:
        """A mounted drive, or the notes file at a project's root, which travels with its code."""
        return bool(self.owner) or (self.in_project_notes and self.file == LOGBOOK_SCOPE)

    @property
    def is_archived(self) -> bool:
        return self.file.startswith(ARCHIVE)

    def archived(self) -> Location:
        return self._replace(file=ARCHIVE + self.file)

    def unarchived(self) -> Location:
        return self._replace(file=self.file.removeprefix(ARCHIVE))

    def id_of(self, note: Note) -> str:
        return note.id_in(LOGBOOK_SCOPE if self.in_project_notes else self.scope.workspace)


class Entry(NamedTuple):
    """`note` has its secrets masked. `reasons` say why it is, or was, held. `context` is what it stands under."""

    id: str
    note: Note
    location: Location
    status: Status = Status.ACTIVE
    reasons: tuple[str, ...] = ()
    superseded_by: str = ""
    context: tuple[str, ...] = ()
    conflicts_with: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()  # Its anchors that are gone from the project.

    @property
    def is_active(self) -> bool:
        return self.status is Status.ACTIVE

    @property
    def is_held(self) -> bool:
        return self.status in (Status.PROPOSED, Status.QUARANTINED)

    @property
    def is_the_users(self) -> bool:
        """In a file that others write too, "the user" may be anyone."""
        return self.note.by == "user" and not self.location.is_shared

    @property
    def links(self) -> list[Path]:
        """The files that its `[[links]]` name, which start at its drive's root and stay inside."""
        if "[[" not in self.note.content or self.location.in_project_notes:
            return []
        root = self.location.store
        targets = dict.fromkeys(link[1].strip() for link in LINK.finditer(self.note.content))
        paths = (root / f"{target}{ending}" for target in targets for ending in (".md", ""))
        # Unlike `Path.is_file`, this does not raise for a name that is too long.
        existing = filter(os.path.isfile, paths)
        return [path for path in existing if root in path.resolve().parents]

    def as_json(self) -> dict[str, object]:
        note = self.note
        source = note.metadata.get("source", "")
        session, row = note.source
        optional = {
            "content": note.content,
            "context": " › ".join(self.context),
            "workspace": self.location.scope.workspace,
            "file": self.location.file,
            "owner": self.location.owner,
            "source": "" if session or row else source,
            "source_session": session,
            "source_rowid": int(row)
            if row.isascii() and row.isdigit() and len(row) < 16 and str(int(row)) == row
            else row,
            "added": note.added,
            "by": note.by,
            "said": note.said,
            "profile": note.profile,
            "anchor": note.metadata.get("anchor", ""),
            "supersedes": note.supersedes,
            "superseded_by": self.superseded_by,
        }
        present = {key: value for key, value in optional.items() if value != ""}
        lists = {"tags": [*note.tags], "reasons": [*self.reasons]}
        if links := self.links:
            lists["links"] = [*map(str, links)]
        if self.conflicts_with:
            lists["conflicts_with"] = [*self.conflicts_with]
        if len(note.sources) > 1:
            lists["sources"] = [*note.sources]
        return {
            "id": self.id,
            "status": self.status.value,
            **present,
            **lists,
            **({"stale": True} if self.stale else {}),
            **({"archived": True} if self.location.is_archived else {}),
        }


class Outcome(NamedTuple):
    """The entry that an operation left, and what its caller should be told."""

    entry: Entry
    notice: str = ""
    related: tuple[Entry, ...] | None = None  # Only `retain` looks for them.

    def as_json(self) -> dict[str, object]:
        data = self.entry.as_json()
        if self.related is not None:
            data["related"] = [
                {"id": entry.id, "content": entry.note.content} for entry in self.related
            ]
        if self.notice:
            data["notice"] = self.notice
        return data


class Edit(NamedTuple):
    """One change to a store: `new` is added, in the place of `old` if there is one. `old` has every copy of one id."""

    action: str
    by: str
    new: Entry | None = None
    old: tuple[Entry, ...] = ()
