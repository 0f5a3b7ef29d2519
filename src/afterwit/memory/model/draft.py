"""What someone asks to have remembered, and how it becomes an entry."""

from __future__ import annotations

import re
from typing import NamedTuple

from afterwit.memory.model.entry import MAX_CHARACTERS, MAX_SCREENED, Entry, Location, Status
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.model.screening import path_reasons, screened
from afterwit.memory.read.view import View
from afterwit.memory.storage import file_names, mounts, sources
from afterwit.notes.dates import today
from afterwit.notes.note import Note, one_line, parse_tags
from afterwit.screen.gate import Verdict, screen
from afterwit.system.errors import BadInput, NoProject, NotAllowed, TooLarge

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
        content, tags = (
            screen(text),
            screen(_checked(", ".join(self.tags), _MAX_TAGS_LENGTH, "The list of tags")),
        )
        origin = (
            self.origin if self.origin.session else Origin(self.source_session, self.source_rowid)
        )
        source = f"{origin.session.strip()}#{origin.row.strip()}".removesuffix("#")
        source = one_line(_checked(source, _MAX_FIELD_LENGTH, "The source"))
        note, reasons = screened(
            Note(one_line(content.masked)).with_fields(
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
        return Entry(
            location.id_of(note),
            note,
            location,
            Status.QUARANTINED if reasons else Status.ACTIVE,
            reasons,
        )

    def location(self, view: View, *, needs_a_project: bool) -> Location:
        """The shared notes file if the project has one, else the project's part of the drive."""
        to = self.to.strip().lower()
        root = drive_named(view, to)
        if to == "project" and (self.is_global or self.file):
            raise BadInput(
                "Project notes are one file of one project. Leave out the global scope and the file."
            )
        if not view.project and (to == "project" or (needs_a_project and not self.is_global)):
            raise NoProject(
                "This folder is no project. Name a workspace, or ask for the global scope (--global)."
            )
        if self.file:
            return self._in_file(view, root)
        if self.is_global or not view.project:
            return root
        shared, private = view.project_notes[:2]
        has_shared = shared.store.is_file() and not sources.is_linked(shared)
        if to == "project" or (has_shared and not to):
            return shared if has_shared else private
        return root._replace(scope=_own_scope(view, root))

    def _in_file(self, view: View, root: Location) -> Location:
        if reasons := path_reasons(_checked(self.file, _MAX_FIELD_LENGTH, "A file's name")):
            raise BadInput(
                f"That file name does not pass the gate ({', '.join(reasons)}). Choose another."
            )
        file = file_names.checked_file(root.store, self.file)
        known = next(
            (f for f in view.files_in(root.store) if f.location.file == file and f.size), None
        )
        if not known:
            is_global = self.is_global or sources.is_entry_point(file)
            return root._replace(file=file, scope=GLOBAL if is_global else _own_scope(view, root))
        scope = known.location.scope
        if scope != GLOBAL and (self.is_global or scope not in view.scopes):
            raise BadInput(
                f"{file} belongs to another scope, as its `workspace` says. Choose another file."
            )
        return known.location


def screen_only(text: str) -> Verdict:
    """The gate alone, for a text of any use."""
    return screen(_checked(text, MAX_SCREENED, "A text to screen"))


def drive_named(view: View, to: str) -> Location:
    """The root of the drive that takes a write."""
    if to.strip().lower() in ("", "project", "drive"):
        return Location(view.settings.drive)
    if not (link := mounts.named(view.settings.home, to)).is_writable:
        raise NotAllowed(
            f"The drive {link.owner} is mounted read-only. The user can mount it again with --write."
        )
    return Location(link.root, owner=link.owner)


def _own_scope(view: View, root: Location) -> Scope:
    if not (project := view.project):
        return GLOBAL
    there = {file.location.scope for file in view.files_in(root.store)} & view.scopes - {GLOBAL}
    return next(
        (scope for scope in sorted(there) if scope.kept_up_with(project)), None
    ) or Scope.of(project)


def _checked(text: str, limit: int, what: str) -> str:
    if len(text) > MAX_SCREENED or len(one_line(text)) > limit:
        raise TooLarge(
            f"{what} may have {limit:,} characters at most. Nothing was stored: shorten or split it."
        )
    if re.search("[\0\ud800-\udfff]", text):
        raise BadInput(
            f"{what} must be UTF-8 text, and this has bytes that are not. Nothing was stored."
        )
    return text
