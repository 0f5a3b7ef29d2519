"""The one way to change many entries or files at once.

Edit copies of the files in a `FileEdits`, which takes no lock. Then commit them in a `Batch`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from afterwit.memory.model.entry import Entry
from afterwit.memory.model.location import Location
from afterwit.memory.model.reports import Merge
from afterwit.memory.snapshot import Snapshot
from afterwit.memory.storage import drive, links
from afterwit.memory.storage.drive import Edits
from afterwit.memory.write import merge_files, placement
from afterwit.memory.write.edited_files import EditedFiles
from afterwit.memory.write.writer import Writer
from afterwit.notes.folder import is_notes_name, walk
from afterwit.notes.note import Note
from afterwit.system.errors import ConcurrentWrite


class FileEdits(Edits):
    """New versions of the files of one's own drive, in memory."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot.settings.drive)
        self._files = snapshot.drive_files

    def add(self, entry: Entry) -> Location:
        """Add an active entry to the file that `retain` would choose, and return where it is."""
        return placement.place(self, self._files, entry)

    def append(self, location: Location, notes: Sequence[Note]) -> None:
        """Add notes to that file, or to a numbered one beside it if it is full."""
        placement.append(self, location, notes)

    def broken_links(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each file that has `[[links]]` to nothing, with their targets."""
        for file in links.readable(self, dict(walk(self.root))):
            document = self.read(file)
            broken = links.broken_links(document, self.root) if "[[" in document.text else []
            if broken:
                yield file, [link.strip("[]") for link in broken]

    def update_index(self, *, lists_all: bool = False) -> None:
        """List the new files in `MEMORY.md`, or with `lists_all` every file."""
        links.update(self, *filter(is_notes_name, self.written), lists_all=lists_all)


class NewHold(NamedTuple):
    entry: Entry
    replacing: str = ""  # The id that goes when this one is approved.


class Batch:
    """Get one from `Memory.batch`. It exists only while the memory is locked."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._view = writer.view
        self.snapshot = Snapshot(writer.view)

    def init_drive(self) -> str:
        """Make the drive if there is none, and return its revision."""
        return placement.init_drive(self._view)

    def commit(
        self, edits: FileEdits, message: str, holds: Sequence[NewHold] = (), by: str = ""
    ) -> str:
        """Make one commit of the edits, which a crash cannot leave half done. Returns its revision.

        Raises `ConcurrentWrite` if a file has changed since it was read, but for new last bullets.
        """
        with drive.change(edits.root) as change:
            if not change.adopt(edits):
                raise ConcurrentWrite(f"A file in {edits.root} has just changed. Try again.")
            # Holds come first: a line that is still there after a crash is hidden by its hold.
            for hold in holds:
                self._view.holds.put(hold.entry, by, replacing=hold.replacing)
            return change.commit_atomically(message)

    def merge(
        self,
        edits: EditedFiles,
        given: Mapping[str, str],
        had_before: Collection[str],
        read_given: Callable[[list[str]], dict[str, bytes]],
    ) -> Merge:
        """Merge a session's edits into the drive, and hold the entries that must wait.

        `given` has the signature of each file when the session got it, and `read_given` returns
        those versions. `had_before` are the ids of the entries that it once had.
        """
        versions = edits.admitted(self._writer, had_before)
        revision, clashes = merge_files.merge(
            self._view.settings.drive, versions, given, read_given
        )
        self._view.refresh()
        stored = self._view.with_ids([entry.id for entry in edits.added], everywhere=True)
        active = {entry.id for entry in stored}
        added = [entry for entry in edits.added if entry.id in active]
        return Merge(revision, added, edits.held, edits.kept, clashes)

    def hold_of(self, entry_id: str) -> Entry | None:
        """Return the held entry with this id. It is retracted if a person has rejected it."""
        hold = self._writer.lookup.hold(entry_id)
        return hold.current if hold else None

    def drop_hold(self, entry: Entry) -> None:
        self._view.holds.drop(entry)

    def reject(self, proposed: Entry) -> None:
        self._writer.retract(proposed.id)
