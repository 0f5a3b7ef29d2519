"""Reading the drive's commits from git, and working out which notes each added and removed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timezone
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.model.location import Location
from afterwit.memory.model.note_context import secret_pieces
from afterwit.memory.model.scope import Scope
from afterwit.notes import excerpts
from afterwit.notes.document import Document
from afterwit.notes.folder import is_notes_name
from afterwit.notes.note import Note
from afterwit.system.git import Git

_LOG_FIELDS = (
    "%H",
    "%ct",
    "%an",
    "%(trailers:key=Afterwit-Action,valueonly,separator=%x20)",
    "%(trailers:key=Afterwit-By,valueonly,separator=%x20)",
    "%(trailers:key=Afterwit-Entry,valueonly,separator=%x20)",
)
_LOG_OPTIONS = (
    "--no-walk=unsorted",
    "--stdin",
    "-z",
    "--no-color",
    "--format=" + "%x00".join(_LOG_FIELDS),
)
_FILE_OPTIONS = ("--root", "--raw", "--no-renames", "--no-abbrev")
_ACTIONS_THAT_ONLY_ADD = ("retain", "restore")
_VERSIONS_KEPT = 64  # What one commit makes of a file is what the next one starts from.


class Commit(NamedTuple):
    """A commit of the drive. Edits that are not committed yet count as one, with no revision."""

    time: str
    # The names of each file's blob before and after. An empty name stands for the file on disk.
    files: dict[str, tuple[str, str]]
    revision: str = ""
    author: str = ""
    action: str = ""
    by: str = ""
    ids: Sequence[str] = ()  # The entries that it touches. Only our own commits say so.

    @property
    def may_remove(self) -> bool:
        return self.action not in _ACTIONS_THAT_ONLY_ADD


class ChangedNote(NamedTuple):
    """A note that a commit added or removed, as it stood in its file: not screened."""

    note: Note
    location: Location
    inside: str = ""  # The kind of secret that it is only a piece of.
    versions: tuple[Document, Document] | None = None  # See `Event.versions`.


class Diff(NamedTuple):
    """The notes that one commit added and removed, by id. A note that was moved is in both."""

    added: dict[str, ChangedNote]
    removed: dict[str, ChangedNote]


def read(git: Git, revisions: Sequence[str], *, with_files: bool) -> Iterator[Commit]:
    """Yield these commits. No file is opened."""
    if not revisions:  # Git would take that to mean HEAD.
        return
    options = _LOG_OPTIONS + _FILE_OPTIONS if with_files else _LOG_OPTIONS
    names = "".join(f"{revision}\n" for revision in revisions)
    yield from _parse_log(git.run("log", *options, "--", stdin=names.encode()))


def uncommitted(git: Git, head: str) -> Commit:
    """Return the edits since a commit to the files that git knows."""
    changed = git.paths("--no-optional-locks", "diff-index", "--name-only", "-z", head, "--")
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    return Commit(now, {file: (f"{head}:{file}", "") for file in changed})


class DiffReader:
    """Opens the files that commits have changed."""

    def __init__(self, root: Path, read_blob: Callable[[str], bytes]) -> None:
        self._root = root
        self._read_blob = lru_cache(_VERSIONS_KEPT)(read_blob)

    def diff(self, commit: Commit) -> Diff:
        diff = Diff(added={}, removed={})
        for file, blobs in commit.files.items():
            is_hidden = "/." in f"/{file}"
            if is_notes_name(file) and not is_hidden and "\n" not in file:
                before, after = (self._version(file, blob) for blob in blobs)
                self._compare(commit, file, before, after, diff)
        return diff

    def _compare(
        self, commit: Commit, file: str, before: Document, after: Document, diff: Diff
    ) -> None:
        """Add to `diff` what differs between two versions of one file."""
        old, new = excerpts.differing(before, after)
        pieces = _changed_secret_pieces(old, new)

        added = new.notes_missing_from(old)
        location = self._location(file, after)
        for note in added:
            inside = pieces.get(note.content, "")
            diff.added[location.id_of(note)] = ChangedNote(note, location, inside)

        removed = old.notes_missing_from(new)
        location = self._location(file, before)
        is_only_change = commit.ids and len(removed) == 1 and not added
        versions = (before, after) if is_only_change else None
        for note in removed:
            inside = pieces.get(note.content, "")
            diff.removed[location.id_of(note)] = ChangedNote(note, location, inside, versions)

    def _location(self, file: str, version: Document) -> Location:
        return Location(self._root, file, Scope.read(version.fields))

    def _version(self, file: str, blob: str) -> Document:
        path = self._root / file
        data = self._read_blob(blob) if blob else _read_from_disk(path)
        return Document(str(path), data.decode(errors="replace"))


def _parse_log(output: bytes) -> Iterator[Commit]:
    fields = output.decode(errors="replace").split("\0")
    index = 0
    while index + len(_LOG_FIELDS) <= len(fields):
        revision, seconds, author, action, by, ids = fields[index : index + len(_LOG_FIELDS)]
        index += len(_LOG_FIELDS)
        files = {}
        # Each file has two fields: ":MODE MODE BLOB BLOB STATUS", and its path.
        while index < len(fields) and fields[index].lstrip().startswith(":"):
            _, _, old_blob, new_blob, _ = fields[index].split()
            files[fields[index + 1]] = (old_blob, new_blob)
            index += 2
        time = datetime.fromtimestamp(int(seconds or 0), timezone.utc).isoformat()
        yield Commit(time, files, revision.strip(), author, action, by, ids.split())


def _changed_secret_pieces(before: Document, after: Document) -> dict[str, str]:
    """Return the pieces of secrets in the blocks that only one of two versions has."""
    changed = set(before.blocks) ^ set(after.blocks)
    return secret_pieces(block for block in (*before.blocks, *after.blocks) if block in changed)


def _read_from_disk(path: Path) -> bytes:
    if path.is_file() and not path.is_symlink():
        return path.read_bytes()
    return b""
