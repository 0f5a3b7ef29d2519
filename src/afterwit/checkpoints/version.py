"""What stands at a path, and a change to that.

Paths are from the project's root, with forward slashes. None stands for nothing at a path.
"""

import stat
import unicodedata
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple


class Version(NamedTuple):
    """A file, a link or a folder."""

    mode: int  # As `stat` gives it: git alone would forget that a key was 0600.
    blob: str = ""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def git_mode(self) -> str:
        """The mode of this file or link in a git tree."""
        if self.is_link:
            return "120000"
        if self.mode & stat.S_IXUSR:
            return "100755"
        return "100644"


class Change(NamedTuple):
    """What was at a path before and after."""

    path: str
    before: Version | None
    after: Version | None

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Change":
        path, before, after = stored
        return cls(path, before and Version(*before), after and Version(*after))

    @property
    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before)

    @property
    def verb(self) -> str:
        """What happened to the file, as the user is told."""
        if not as_file(self.after):
            return "deleted"
        if not as_file(self.before):
            return "added"
        return "changed"


def is_folder(version: Version | None) -> bool:
    return version is not None and version.is_folder


def as_file(version: Version | None) -> Version | None:
    """Return a file or link as it is, and None for a folder. To git, a folder is nothing."""
    if version is None or version.is_folder:
        return None
    return version


def file_changes(changes: Iterable[Change]) -> list[Change]:
    """Return what these changes did to files and links, as if there were no folders."""
    result = []
    for change in changes:
        before = as_file(change.before)
        after = as_file(change.after)
        if before != after:
            result.append(Change(change.path, before, after))
    return result


def name_of(path: str) -> str:
    """Return the last part of a path."""
    return path.rpartition("/")[2]


def parent_of(path: str) -> str:
    """Return the folder that a path is in, which is "" for the root."""
    return path.rpartition("/")[0]


def parents(path: str) -> Iterator[str]:
    """Yield the folders that a path is in, innermost first and without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def folded(path: str) -> str:
    """Return what is the same for all paths that a disk like a Mac's takes for one."""
    return unicodedata.normalize("NFD", path).casefold()


def is_within(path: str, places: Container[str]) -> bool:
    """Return whether the path is one of `places`, or is inside one of them."""
    return path in places or any(parent in places for parent in parents(path))
