"""What someone asks to have remembered, and how it becomes an entry."""

from __future__ import annotations

import re
from typing import NamedTuple

from afterwit.errors import BadInput, NoProject, TooLarge
from afterwit.memory import drive, sources
from afterwit.memory.entry import MAX_CHARACTERS, MAX_SCREENED, Entry, Location, Status
from afterwit.memory.scope import GLOBAL, Scope
from afterwit.memory.screening import path_reasons, screened
from afterwit.memory.view import View
from afterwit.notes.dates import today
from afterwit.notes.note import Note, one_line, parse_tags
from afterwit.screen.gate import Verdict, screen

_MAX_TAGS_LENGTH = 500
_MAX_FIELD_LENGTH = 200


class Origin(NamedTuple):
    """Where a transcript shows a text to have come from. `hold` is the reason for a person to look at it first."""

    session: str = ""
    row: str = ""
    by_user: bool = False
    hold: str = ""
    unsettled_in: tuple[str, ...] = ()  # The sessions whose transcripts may not have caught up yet.


class Draft(NamedTuple):
    content: str
    tags: tuple[str, ...] = ()
    is_global: bool = False
    file: str = ""
    to: str = ""
    source_session: str = ""
    source_rowid: str = ""
    origin: Origin = Origin()  # It outranks the source that the writer gave.

    def entry(self, location: Location, by: str, profile: str, supersedes: str = "") -> Entry:
        """Screened and masked: the text as it was given goes no further than this."""
        text = _checked(self.content, MAX_CHARACTERS, "An entry")
        if not text.strip():
            raise BadInput("There is no text to remember. Give the note as one sentence.")
        # Each field is screened as it was typed, since joining lines or lowering case can hide a secret's shape.
        content, tags = screen(text), screen(_checked(", ".join(self.tags), _MAX_TAGS_LENGTH, "The list of tags"))
        origin = self.origin if self.origin.session else Origin(self.source_session, self.source_rowid)
        source = f"{origin.session.strip()}#{origin.row.strip()}".removesuffix("#")
        source = one_line(_checked(source, _MAX_FIELD_LENGTH, "The source"))
        note, reasons = screened(
            Note(one_line(content.masked)).having(
                source=f"session:{source}" if source else "",
                added=today(),
                by="user" if origin.by_user else by,
                tags=", ".join(parse_tags([tags.masked])),
                profile=profile,
                supersedes=supersedes,
            )
        )
        reasons = tuple(dict.fromkeys(content.reasons + tags.reasons + reasons))
        if origin.hold and not reasons:
            return Entry(location.id_of(note), note, location, Status.PROPOSED, (origin.hold,))
        return Entry(location.id_of(note), note, location, Status.QUARANTINED if reasons else Status.ACTIVE, reasons)

    def location(self, view: View, *, needs_a_project: bool) -> Location:
        """The shared notes file if the project has one, else the project's part of the drive."""
        to = self.to.strip().lower()
        if to not in ("", "project", "drive"):
            raise BadInput(f"There is no drive named {self.to!r}. An entry can go to `project` or to `drive`.")
        if to == "project" and (self.is_global or self.file):
            raise BadInput("Project notes are one file of one project. Leave out the global scope and the file.")
        if not view.project and (to == "project" or (needs_a_project and not self.is_global)):
            raise NoProject("This folder is no project. Name a workspace, or ask for the global scope.")
        if self.file:
            return self._in_file(view)
        if self.is_global or not view.project:
            return Location(view.settings.drive)
        shared, private = view.project_notes[:2]
        has_shared = shared.store.is_file() and not sources.is_linked(shared)
        if to == "project" or (has_shared and not to):
            return shared if has_shared else private
        return Location(view.settings.drive, scope=_own_scope(view))

    def _in_file(self, view: View) -> Location:
        root = view.settings.drive
        if reasons := path_reasons(_checked(self.file, _MAX_FIELD_LENGTH, "A file's name")):
            raise BadInput(f"That file name does not pass the gate ({', '.join(reasons)}). Choose another.")
        file = drive.checked_file(root, self.file)
        known = next((f for f in view.files if (f.location.store, f.location.file) == (root, file) and f.size), None)
        if not known:
            return Location(root, file, GLOBAL if self.is_global or sources.is_entry_point(file) else _own_scope(view))
        scope = known.location.scope
        if scope != GLOBAL and (self.is_global or scope not in view.scopes):
            raise BadInput(f"{file} belongs to another scope, as its `workspace` says. Choose another file.")
        return known.location


def screen_only(text: str) -> Verdict:
    """The gate alone, for a text of any use."""
    return screen(_checked(text, MAX_SCREENED, "A text to screen"))


def _own_scope(view: View) -> Scope:
    if not (project := view.project):
        return GLOBAL
    return next((scope for scope in sorted(view.scopes - {GLOBAL}) if scope.kept_up_with(project)), None) or Scope.of(
        project
    )


def _checked(text: str, limit: int, what: str) -> str:
    if len(text) > MAX_SCREENED or len(one_line(text)) > limit:
        raise TooLarge(f"{what} may have {limit:,} characters at most. Nothing was stored: shorten or split it.")
    if re.search("[\0\ud800-\udfff]", text):
        raise BadInput(f"{what} must be UTF-8 text, and this has bytes that are not. Nothing was stored.")
    return text
