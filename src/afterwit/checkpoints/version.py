"""What stands at a path, and a change to that."""

from __future__ import annotations

import stat
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple


class Version(NamedTuple):
    """A file, a link or a folder. `mode` is as `stat` gives it: git alone would forget that a key was 0600."""

    mode: int
    blob: str = ""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def git_mode(self) -> str:
        return "120000" if self.is_link else "100755" if self.mode & stat.S_IXUSR else "100644"


class Change(NamedTuple):
    """`path` is from the project's root, with forward slashes. None is nothing at that path."""

    path: str
    before: Version | None
    after: Version | None

    @classmethod
    def from_json(cls, stored: list[Any]) -> Change:
        path, before, after = stored
        return cls(path, before and Version(*before), after and Version(*after))

    @property
    def reversed(self) -> Change:
        return Change(self.path, self.after, self.before)

    @property
    def verb(self) -> str:
        return (
            "changed"
            if as_file(self.before) and as_file(self.after)
            else "added"
            if as_file(self.after)
            else "deleted"
        )


def as_file(version: Version | None) -> Version | None:
    """A file or link. To git, a folder is nothing."""
    return None if version is None or version.is_folder else version


def of_files(changes: Iterable[Change]) -> list[Change]:
    found = (
        Change(change.path, as_file(change.before), as_file(change.after)) for change in changes
    )
    return [change for change in found if change.before != change.after]


def parents(path: str) -> Iterator[str]:
    """Innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


def is_within(path: str, places: Container[str]) -> bool:
    return path in places or any(parent in places for parent in parents(path))
