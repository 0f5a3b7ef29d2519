"""Rewriting a drive's commits without the notes that were purged.

A commit that neither has such a note nor follows one keeps its hash. The others keep their authors
and dates.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from afterwit.memory.storage import sources
from afterwit.memory.storage.eraser import Eraser
from afterwit.notes.folder import is_notes_name
from afterwit.system.git import Changed, Git

_SCRATCH_REF = "refs/afterwit/purge"
_BUFFERED_BYTES = 32_000_000
_VERSIONS_KEPT = 64
_HASH = re.compile(rb"\b[0-9a-f]{40}(?:[0-9a-f]{24})?\b")


class _Commit(NamedTuple):
    hash: str
    parents: list[str]
    changes: list[Changed]  # Against its first parent.


def rewritten(git: Git, revisions: Sequence[str], eraser: Eraser) -> dict[str, str]:
    """Write clean versions of the commits in a range, and return their hashes by the old ones.

    `revisions` are arguments of `git rev-list`. No ref is moved.
    """
    commits = _commits(git, revisions)
    stream = _FastImport(git)
    with git.blobs() as read:
        for blob, clean in _cleaned_blobs(commits, read, eraser):
            stream.add_blob(blob, clean)
        for commit in commits:
            kept = [change for change in commit.changes if not eraser.takes(change.path)]
            # Earlier commits keep their messages too: a remote may have them, and not the note.
            names = [*commit.parents, *(change.new_blob for change in commit.changes)]
            if kept != commit.changes or any(name in stream.marks for name in names):
                header, _, message = read(commit.hash).partition(b"\n\n")
                message = stream.with_new_hashes(eraser.message(message))
                stream.add_commit(commit._replace(changes=kept), header, message)
    return stream.finish()


def notes_files(git: Git) -> Iterator[bytes]:
    """Yield every version of every notes file that a ref leads to."""
    with git.blobs() as read:
        yield from map(read, _notes_blobs(_commits(git, ["--all"])))


def notes_edits(git: Git, tip: str) -> Iterator[tuple[bytes, bytes]]:
    """Yield a notes file before and after each change in the history of a commit."""
    with git.blobs() as read_blob:
        read = lru_cache(_VERSIONS_KEPT)(read_blob)
        for commit in _commits(git, [tip]):
            for blob, previous in _notes_blobs([commit]).items():
                yield read(previous), read(blob)


def _cleaned_blobs(
    commits: Sequence[_Commit], read: Callable[[str], bytes], eraser: Eraser
) -> Iterator[tuple[str, bytes]]:
    """Yield each version of a notes file that has a purged note, and what it is without."""
    read = lru_cache(_VERSIONS_KEPT)(read)
    untouched: set[str] = set()
    for blob, previous in _notes_blobs(commits).items():
        data = read(blob)
        if previous in untouched and not eraser.is_brought_in(read(previous), data):
            clean = data
        else:
            clean = eraser.file(data)
        if clean == data:
            untouched.add(blob)
        else:
            yield blob, clean


def _commits(git: Git, revisions: Sequence[str]) -> list[_Commit]:
    """Return the commits of a range, each after its parents."""
    listing = git.text("rev-list", "--topo-order", "--reverse", "--parents", *revisions, "--")
    rows = [line.split() for line in listing.splitlines()]
    commits = {row[0]: _Commit(row[0], row[1:], []) for row in rows}
    pairs = "".join(f"{' '.join(row[:2])}\n" for row in rows).encode()
    options = ("--stdin", "-r", "-z", "--root", "--no-renames", "--no-abbrev")
    words = iter(git.paths("diff-tree", *options, stdin=pairs))
    for word in words:
        if word in commits:
            changes = commits[word].changes
        else:
            changes.append(Changed(next(words), *word.lstrip(":").split()[:4]))
    return list(commits.values())


def _notes_blobs(commits: Sequence[_Commit]) -> dict[str, str]:
    """Return each version of a notes file, with a version that it replaced."""
    changes = (change for commit in commits for change in commit.changes)
    notes = (each for each in changes if each.new_mode[:2] == "10" and is_notes_name(each.path))
    return {change.new_blob: change.old_blob for change in notes}


class _FastImport:
    """Writes objects through `git fast-import`. A process for each would take minutes."""

    def __init__(self, git: Git) -> None:
        self.marks: dict[str, str] = {}  # For the hash of each replaced object, such as ":7".
        self._git = git
        self._marks_file = git.folder / sources.WORK_FOLDER / "marks"
        self._marks_file.unlink(missing_ok=True)
        self._buffer = bytearray()

    def add_blob(self, old: str, data: bytes) -> None:
        self._add(f"blob\nmark {self._new_mark(old)}\ndata {len(data)}\n".encode() + data + b"\n")

    def add_commit(self, old: _Commit, header: bytes, message: bytes) -> None:
        opening = f"reset {_SCRATCH_REF}\ncommit {_SCRATCH_REF}\nmark {self._new_mark(old.hash)}\n"
        people = re.findall(rb"^(?:author|committer|encoding) .*\n", header + b"\n", re.MULTILINE)
        lines = [
            f"{'merge' if position else 'from'} {self.marks.get(parent, parent)}"
            for position, parent in enumerate(old.parents)
        ]
        for change in sorted(
            old.changes, key=lambda change: int(change.new_mode)
        ):  # Removals first.
            if int(change.new_mode):
                blob = self.marks.get(change.new_blob, change.new_blob)
                lines.append(f"M {change.new_mode} {blob} {_quoted(change.path)}")
            else:
                lines.append(f"D {_quoted(change.path)}")
        data = b"data %d\n%b\n" % (len(message), message)
        self._add(b"".join([opening.encode(), *people, data, "\n".join([*lines, "\n"]).encode()]))

    def with_new_hashes(self, message: bytes) -> bytes:
        """Return a message in which replaced commits, such as a reverted dream, are named anew."""
        named = {old for old in _HASH.findall(message) if old.decode() in self.marks}
        hashes = self._hashes() if named else {}
        for old in named:
            message = message.replace(old, hashes[old.decode()].encode())
        return message

    def finish(self) -> dict[str, str]:
        """Write what is left, and return the new hashes by the old."""
        if not self.marks:
            return {}
        hashes = self._hashes()
        self._git.run("update-ref", "-d", _SCRATCH_REF)
        self._marks_file.unlink()
        return hashes

    def _new_mark(self, old: str) -> str:
        self.marks[old] = f":{len(self.marks) + 1}"
        return self.marks[old]

    def _add(self, command: bytes) -> None:
        self._buffer += command
        if len(self._buffer) > _BUFFERED_BYTES:
            self._flush()

    def _flush(self) -> None:
        marks = (
            f"--import-marks-if-exists={self._marks_file}",
            f"--export-marks={self._marks_file}",
        )
        options = ("--quiet", "--force", "--date-format=raw-permissive", *marks)
        self._git.run("fast-import", *options, stdin=bytes(self._buffer))
        self._buffer.clear()

    def _hashes(self) -> dict[str, str]:
        self._flush()
        by_mark = dict(line.split() for line in self._marks_file.read_text().splitlines())
        return {old: by_mark[mark] for old, mark in self.marks.items()}


def _quoted(path: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
