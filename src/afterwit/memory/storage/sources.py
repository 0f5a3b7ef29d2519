"""Which files hold notes, and whether each has changed."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import NOTES_NAME, Workspace
from afterwit.memory.model.entry import Location
from afterwit.memory.model.scope import Scope
from afterwit.memory.storage import mounts
from afterwit.notes.note import is_notes_name
from afterwit.system.errors import BadDrive

FORMAT = 1
FORMAT_FILE = ".afterwit-format"
ENTRY_POINT = "MEMORY.md"
PRIVATE_NOTES = f".agent/{NOTES_NAME}"
WORK_FOLDER = ".git/afterwit"
ARRIVAL = f"{WORK_FOLDER}/arrival"  # The plan of a change to many files, for as long as that is under way.
_UNUSABLE_IN_A_NAME = re.compile(
    "[\x00-\x1f\ud800-\udfff]"
)  # Control characters, and bytes that are not UTF-8.
_LITTER = {".git", ".DS_Store", "Thumbs.db", "desktop.ini"}


class Source(NamedTuple):
    location: Location
    signature: str

    @property
    def size(self) -> int:
        return size_in(self.signature)


def size_in(signature: str) -> int:
    return int(signature.partition(" ")[0] or 0)


def check_drive(root: Path) -> None:
    """Refuse a folder that holds something other than a memory, and a format from the future."""
    advice = "Name an empty or new folder with `afterwit config drive PATH`."
    if not root.exists():
        return
    if not root.is_dir():
        raise BadDrive(f"The drive {root} is a file, not a folder. {advice}")
    names = {child.name for child in root.iterdir()} - _LITTER
    if names and not entry_point(root).is_file() and not (root / WORK_FOLDER).is_dir():
        raise BadDrive(
            f"{root} is not a memory drive: it holds other files and no {ENTRY_POINT}. {advice}"
        )
    if FORMAT_FILE in names:
        check_format((root / FORMAT_FILE).read_bytes(), root / FORMAT_FILE)


def check_format(stated: bytes, place: object) -> None:
    if stated.decode("utf-8-sig", "replace").strip() != str(FORMAT):
        raise BadDrive(
            f"{place} names a format other than {FORMAT}. Upgrade afterwit to use this drive."
        )


def entry_point(root: Path) -> Path:
    """`MEMORY.md`, in whichever letter case it was saved."""
    return min(
        (child for child in root.iterdir() if is_entry_point(child.name)),
        default=root / ENTRY_POINT,
    )


def is_entry_point(file: str) -> bool:
    return file.lower() == ENTRY_POINT.lower()


def project_notes(project: Workspace | None) -> list[Location]:
    """Where a project's notes may be: the shared file, then the private one that outlives a worktree."""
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


def is_linked(notes: Location) -> bool:
    """A cloned project could otherwise have any file on this machine read into a prompt, or appended to."""
    return notes.store.is_symlink() or notes.store.parent.is_symlink()


def drives(home: Path, own: Path) -> list[Location]:
    return [
        Location(own),
        *(
            Location(link.root, owner=link.owner)
            for link in mounts.mounted(home)
            if link.root != own
        ),
    ]


def scan(roots: list[Location], notes: list[Location]) -> list[Source]:
    found = [
        Source(root._replace(file=file), stamp)
        for root in roots
        for file, stamp in walk(root.store)
    ]
    found += [Source(place, signature(place.store)) for place in notes if not is_linked(place)]
    return [source for source in found if source.signature]


def walk(folder: Path, prefix: str = "", *, every_file: bool = False) -> Iterator[tuple[str, str]]:
    """The Markdown files below a folder, with their signatures. No link is followed."""
    try:
        children = sorted(os.scandir(folder), key=lambda child: child.name)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    for child in children:
        if child.name.startswith(".") or _UNUSABLE_IN_A_NAME.search(child.name):
            continue
        if child.is_dir(follow_symlinks=False):
            yield from walk(Path(child), f"{prefix}{child.name}/", every_file=every_file)
        elif (every_file or is_notes_name(child.name)) and (stamp := signature(child)):
            yield prefix + child.name, stamp


def signature(path: os.PathLike[str]) -> str:
    """Empty for all but a regular file. The inode and ctime catch an edit that keeps the size and the mtime."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    is_file = stat.S_ISREG(status.st_mode)
    return (
        f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        if is_file
        else ""
    )
