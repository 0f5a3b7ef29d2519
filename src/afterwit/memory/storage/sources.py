"""Which files hold notes, and whether each has changed."""

from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import NOTES_NAME, Workspace
from afterwit.memory.model.location import Location
from afterwit.memory.model.scope import Scope
from afterwit.memory.storage import backup_paths, mounts
from afterwit.notes.folder import ENTRY_POINT, entry_point, signature, walk
from afterwit.system.errors import BadDrive

FORMAT = 1
FORMAT_FILE = ".afterwit-format"
PRIVATE_NOTES = f".agent/{NOTES_NAME}"
WORK_FOLDER = ".git/afterwit"
# The plan of a change to many files. It exists for as long as that change is under way.
FAST_FORWARD_PLAN = f"{WORK_FOLDER}/arrival"
_ALLOWED_IN_AN_EMPTY_DRIVE = {".git", ".DS_Store", "Thumbs.db", "desktop.ini"}


class Source(NamedTuple):
    """A notes file as it is on disk."""

    location: Location
    signature: str  # It changes whenever the file does.

    @property
    def size(self) -> int:
        return size_in(self.signature)


def size_in(signature: str) -> int:
    """Return the file size that a signature records, or 0 if it is empty."""
    return int(signature.partition(" ")[0] or 0)


def check_drive(root: Path) -> None:
    """Refuse a folder that holds something other than a memory, and a format from the future."""
    advice = "Name an empty or new folder with `afterwit config drive PATH`."
    if not root.exists():
        return
    if not root.is_dir():
        raise BadDrive(f"The drive {root} is a file, not a folder. {advice}")
    names = {child.name for child in root.iterdir()} - _ALLOWED_IN_AN_EMPTY_DRIVE
    if names and not entry_point(root).is_file() and not (root / WORK_FOLDER).is_dir():
        raise BadDrive(
            f"{root} is not a memory drive: it holds other files and no {ENTRY_POINT}. {advice}"
        )
    if FORMAT_FILE in names:
        check_format((root / FORMAT_FILE).read_bytes(), root / FORMAT_FILE)


def check_format(stated: bytes, place: object) -> None:
    """Raise `BadDrive` unless the contents of a format file name the format that we know."""
    if stated.decode("utf-8-sig", "replace").strip() != str(FORMAT):
        raise BadDrive(
            f"{place} names a format other than {FORMAT}. Upgrade afterwit to use this drive."
        )


def project_notes(project: Workspace | None) -> list[Location]:
    """Return where a project's notes may be.

    The shared file comes first, then the private one that outlives a worktree.
    """
    if not project:
        return []
    scope = Scope(str(project.main_folder))
    places = [
        (project.root, NOTES_NAME),
        (project.main_folder, PRIVATE_NOTES),
        (project.root, PRIVATE_NOTES),
    ]
    return [
        Location(folder / file, file, scope, in_project_notes=True)
        for folder, file in dict.fromkeys(places)
    ]


def is_behind_symlink(notes: Location) -> bool:
    """Return whether a project notes file is behind a symbolic link, and so must not be used.

    Through a link, a cloned project could have any file on this machine read into a prompt, or
    appended to.
    """
    return notes.store.is_symlink() or notes.store.parent.is_symlink()


def drives(home: Path, own: Path) -> list[Location]:
    """Return the root of one's own drive, and then of each mounted one."""
    links = [link for link in mounts.mounted(home) if link.root != own]
    return [Location(own)] + [Location(link.root, owner=link.owner) for link in links]


def scan(roots: list[Location], notes: list[Location]) -> list[Source]:
    """Return the notes files in these drives, and those of the project notes that exist."""
    found = [
        Source(root._replace(file=file), file_signature)
        for root in roots
        for file, file_signature in walk(root.store)
    ]
    found += [
        Source(place, _signature_of(place)) for place in notes if not is_behind_symlink(place)
    ]
    return [source for source in found if source.signature]


def _signature_of(notes: Location) -> str:
    """Return a signature of a project notes file, and of the copies that stand in for its lines."""
    own = signature(notes.store)
    if own and not notes.is_shared:
        return own
    return " ".join(filter(None, [own, *map(signature, backup_paths.copies(notes))]))
