"""An entry: a note, where it lives, and its status."""

import os
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.model.location import Location
from afterwit.notes import procedure
from afterwit.notes.note import LINK, Note
from afterwit.system.fingerprint import fingerprint

MAX_CHARACTERS = 2000  # The longest entry that can be written.
MAX_PROCEDURE = 100_000  # The longest text of several lines.
MAX_SCREENED = 1_000_000  # The longest text that is given to the gate, in characters.
KEPT_HIDDEN = "review:kept-hidden"
_LABEL_LENGTH = 80
_MAX_EXACT_DIGITS = 15  # A longer number may lose digits in a reader of JSON.


class Status(str, Enum):
    ACTIVE = "active"
    PROPOSED = "proposed"
    QUARANTINED = "quarantined"
    RETRACTED = "retracted"


class StaleAnchor(NamedTuple):
    """A file or symbol that an entry names, and that is no longer as it was."""

    anchor: str
    is_gone: bool  # Otherwise its definition has changed.

    def __str__(self) -> str:
        if self.is_gone:
            return f"{self.anchor} is gone"
        return f"{self.anchor} has changed"


class Entry(NamedTuple):
    """A note with its id, location and status."""

    id: str
    note: Note  # With its secrets masked.
    location: Location
    status: Status = Status.ACTIVE
    reasons: tuple[str, ...] = ()  # Why it is, or was, held.
    superseded_by: str = ""
    context: tuple[str, ...] = ()  # The headings and bullets that it stands under.
    conflicts_with: tuple[str, ...] = ()
    stale: tuple[StaleAnchor, ...] = ()
    text: str = ""  # All its lines, masked, if it has several. The note is then the first.
    text_file: Path | None = None  # The file that has those lines, once they are in a drive.
    replaces: str = ""  # The text of the entry that goes if this held one is let in.

    @property
    def state(self) -> str:
        """A fingerprint of all that a person is shown of it, by which they say what they saw."""
        if self.status is Status.RETRACTED:
            return fingerprint(self.id, self.status, self.superseded_by)
        place = (self.location.owner, self.location.scope.workspace)
        words = (self.note.digest, self.text, self.context, self.replaces)
        return fingerprint(self.id, self.status, self.reasons, self.stale, place, words)

    @property
    def whole_text(self) -> str:
        return self.text or self.note.content

    @property
    def label(self) -> str:
        """The start of its text in quotes, for a message. Its id, if the text is withheld."""
        headline = procedure.headline(self.note)
        if len(headline) > _LABEL_LENGTH:
            headline = headline[: _LABEL_LENGTH - 1] + "…"
        return f"“{headline}”" if headline else self.id

    @property
    def is_kept_hidden(self) -> bool:
        """Whether it is a mounted drive's line that a person has turned down."""
        return self.is_held and KEPT_HIDDEN in self.reasons

    @property
    def is_active(self) -> bool:
        return self.status is Status.ACTIVE

    @property
    def is_held(self) -> bool:
        return self.status in (Status.PROPOSED, Status.QUARANTINED)

    @property
    def is_the_users(self) -> bool:
        """Whether this user wrote it. In a shared file, `by: user` may mean anyone."""
        return self.note.by == "user" and not self.location.is_shared

    @property
    def stale_reason(self) -> str:
        """What became of the code that it names, in words. Empty unless it is stale."""
        return ", ".join(map(str, self.stale))

    @property
    def links(self) -> list[Path]:
        """The files that its `[[links]]` name, which start at its drive's root and stay inside."""
        if "[[" not in self.note.content or self.location.in_project_notes:
            return [self.text_file] if self.text_file else []
        root = self.location.store
        targets = dict.fromkeys(link[1].strip() for link in LINK.finditer(self.note.content))
        paths = (root / f"{target}{ending}" for target in targets for ending in (".md", ""))
        # Unlike `Path.is_file`, this does not raise for a name that is too long.
        existing = filter(os.path.isfile, paths)
        return [path for path in existing if root in path.resolve().parents]

    def as_json(self) -> dict[str, object]:
        data: dict[str, object] = {"id": self.id, "status": self.status.value}
        data.update(self._filled_fields())
        data["tags"] = list(self.note.tags)
        data["reasons"] = list(self.reasons)
        links = self.links
        if links:
            data["links"] = [str(path) for path in links]
        if self.conflicts_with:
            data["conflicts_with"] = list(self.conflicts_with)
        if len(self.note.sources) > 1:
            data["sources"] = list(self.note.sources)
        if self.stale:
            data["stale"] = True
        if self.location.is_archived:
            data["archived"] = True
        return data

    def _filled_fields(self) -> dict[str, object]:
        """Return the single-valued fields for JSON, without those that are empty."""
        note = self.note
        session, row = note.source
        other_source = "" if session or row else note.metadata.get("source", "")
        fields = {
            "content": procedure.headline(note),
            "text": self.text,
            "context": " › ".join(self.context),
            "workspace": self.location.scope.workspace,
            "file": self.location.file,
            "owner": self.location.owner,
            "source": other_source,
            "source_session": session,
            "source_rowid": _as_number_if_exact(row),
            "added": note.added,
            "by": note.by,
            "said": note.said,
            "profile": note.profile,
            "anchor": note.metadata.get("anchor", ""),
            "stale_reason": self.stale_reason,
            "supersedes": note.supersedes,
            "superseded_by": self.superseded_by,
        }
        return {key: value for key, value in fields.items() if value != ""}


def _as_number_if_exact(text: str) -> int | str:
    """Return the text as a number if that loses nothing, such as a leading zero."""
    is_short_number = text.isascii() and text.isdigit() and len(text) <= _MAX_EXACT_DIGITS
    if is_short_number and str(int(text)) == text:
        return int(text)
    return text


class Outcome(NamedTuple):
    """The entry that an operation left, and what its caller should be told."""

    entry: Entry
    notice: str = ""
    related: tuple[Entry, ...] | None = None  # Only `retain` looks for them.

    def as_json(self) -> dict[str, object]:
        data = self.entry.as_json()
        if self.related is not None:
            data["related"] = [
                {"id": entry.id, "content": procedure.headline(entry.note)}
                for entry in self.related
            ]
        if self.notice:
            data["notice"] = self.notice
        return data


class Edit(NamedTuple):
    """One change to a store: an entry is added, removed, or put in the place of another."""

    action: str
    by: str
    new: Entry | None = None  # The entry to add.
    old: tuple[Entry, ...] = ()  # Every copy of the one id to remove.
