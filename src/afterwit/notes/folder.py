"""Listing the notes files of a folder, each with a signature that changes when it does."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

ENTRY_POINT = "MEMORY.md"
_UNUSABLE_IN_A_NAME = re.compile(
    "[\x00-\x1f\ud800-\udfff]"
)  # Control characters, and bytes that are not UTF-8.


def entry_point(root: Path) -> Path:
    """`MEMORY.md`, in whichever letter case it was saved."""
    return min(
        (child for child in root.iterdir() if is_entry_point(child.name)),
        default=root / ENTRY_POINT,
    )


def is_entry_point(file: str) -> bool:
    return file.lower() == ENTRY_POINT.lower()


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
    """Return a string that changes when a regular file does. It is empty for anything else.

    The inode and the ctime catch an edit that keeps the size and the mtime.
    """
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


def is_notes_name(name: str) -> bool:
    """Return whether a file of this name is Markdown, and so may hold notes."""
    return name.lower().endswith((".md", ".markdown"))


def are_unchanged(signatures: Mapping[str, str]) -> bool:
    """Return whether the files at these paths still have these signatures."""
    return all(signature(Path(path)) == known for path, known in signatures.items())
