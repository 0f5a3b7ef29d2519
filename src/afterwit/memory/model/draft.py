"""What someone asks to have remembered, and how it becomes an entry."""

from __future__ import annotations

import re
from typing import NamedTuple

from afterwit.memory.model.entry import MAX_CHARACTERS, MAX_PROCEDURE, MAX_SCREENED, Entry, Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.origin import Origin, Source
from afterwit.memory.model.revision import Place
from afterwit.memory.model.screening import screened, screened_lines
from afterwit.notes import procedure
from afterwit.notes.dates import today
from afterwit.notes.note import Note, one_line, parse_tags
from afterwit.screen.gate import Verdict, screen
from afterwit.system.errors import BadInput, TooLarge

_MAX_TAGS_LENGTH = 500
MAX_FIELD_LENGTH = 200


class Draft(NamedTuple):
    """A note as its writer gave it, not yet screened."""

    content: str
    tags: tuple[str, ...] = ()
    is_global: bool = False
    file: str = ""
    to: str = ""
    source_session: str = ""
    source_rowid: str = ""
    origin: Origin = Origin()  # If it has a session, that outranks the two fields above.
    workspace: str = ""  # A project of the drives, if not the present one. Only a person names it.

    @classmethod
    def at(cls, place: Place, content: str, tags: tuple[str, ...] = ()) -> Draft:
        """Return a draft for that place."""
        return cls(content, tags, place.is_global, to=place.to, workspace=place.workspace)

    def screened(self, location: Location, by: str, profile: str, supersedes: str = "") -> Entry:
        """Return the entry with its secrets masked, and the gate's findings as its reasons.

        The text as it was given goes no further. The entry is proposed until the policy decides.
        """
        # Each field is screened as it was typed, since joining lines or lowering the case can hide
        # a secret's shape.
        content = self._screened_content()
        tags = screen(checked_text(", ".join(self.tags), _MAX_TAGS_LENGTH, "The list of tags"))
        if self.origin.source is Source.USER:
            by = "user"
        note = Note(procedure.content_for(content.masked)).with_fields(
            source=self._source_field(),
            added=today(),
            by=by,
            tags=", ".join(parse_tags([tags.masked])),
            profile=profile,
            supersedes=supersedes,
        )
        note, reasons = screened(note)
        reasons = tuple(dict.fromkeys(content.reasons + tags.reasons + reasons))
        text = ""
        if procedure.has_several_lines(content.masked):
            text = procedure.normalised(content.masked)
        return Entry(location.id_of(note), note, location, Status.PROPOSED, reasons, text=text)

    def _screened_content(self) -> Verdict:
        if not self.content.strip():
            raise BadInput("There is no text to remember. Give the note as one sentence.")
        if not procedure.has_several_lines(self.content):
            return screen(checked_text(self.content, MAX_CHARACTERS, "An entry"))
        text = checked_text(self.content, MAX_PROCEDURE, "A text of several lines")
        return screened_lines(procedure.normalised(text))

    def _source_field(self) -> str:
        """Return the note's `source` field, as `session:ID#ROW`. It is empty if that is unknown."""
        origin = self.origin
        if not origin.session:
            origin = Origin(self.source_session, self.source_rowid)
        row = f"{origin.session.strip()}#{origin.row.strip()}".removesuffix("#")
        row = one_line(checked_text(row, MAX_FIELD_LENGTH, "The source"))
        return f"session:{row}" if row else ""


def screen_only(text: str) -> Verdict:
    """Return the gate's verdict on any text, without making an entry of it."""
    return screen(checked_text(text, MAX_SCREENED, "A text to screen"))


def checked_text(text: str, limit: int, what: str) -> str:
    """Return the text, or raise if it is too long or not UTF-8. `what` names it in the error."""
    if len(text) > MAX_SCREENED or len(one_line(text)) > limit:
        raise TooLarge(
            f"{what} may have {limit:,} characters at most. "
            "Nothing was stored: shorten or split it."
        )
    if re.search("[\0\ud800-\udfff]", text):
        raise BadInput(
            f"{what} must be UTF-8 text, and this has bytes that are not. Nothing was stored."
        )
    return text
