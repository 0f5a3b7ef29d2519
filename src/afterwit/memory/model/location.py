"""Where an entry lives. Every hook lists the notes files, so this loads little."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from afterwit.config.workspace import NOTES_NAME
from afterwit.memory.model.scope import GLOBAL, Scope

if TYPE_CHECKING:
    from afterwit.notes.note import Note

ARCHIVE = "archive/"  # Below it, each file has the path that its entries had in the drive.


class Location(NamedTuple):
    """The file that an entry is in, or is meant for."""

    store: Path  # The drive's folder, or a project notes file.
    file: str = ""  # Empty leaves the choice to the drive.
    scope: Scope = GLOBAL
    in_project_notes: bool = False
    owner: str = ""  # The name of the mounted drive that it is in.

    @property
    def path(self) -> Path:
        if self.in_project_notes:
            return self.store
        return self.store / self.file

    @property
    def is_shared(self) -> bool:
        """Whether others have the file too.

        That is so in a mounted drive, and for the notes file at a project's root, which travels
        with its code.
        """
        return bool(self.owner) or (self.in_project_notes and self.file == NOTES_NAME)

    @property
    def is_archived(self) -> bool:
        return self.file.startswith(ARCHIVE)

    def archived(self) -> "Location":
        """Return the matching location in the archive."""
        return self._replace(file=ARCHIVE + self.file)

    def unarchived(self) -> "Location":
        """Return the matching location outside the archive."""
        return self._replace(file=self.file.removeprefix(ARCHIVE))

    def id_of(self, note: "Note") -> str:
        """Return the id that a note has in this location."""
        if self.in_project_notes:
            return note.id_in(NOTES_NAME)
        return note.id_in(self.scope.workspace)
