"""Blobs and trees in one git repository: the private store, or in the mode `branch` the project's own."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints.version import Change, Version
from afterwit.system.errors import GitFailed
from afterwit.system.git import Git, TreeEntry


class Merged(NamedTuple):
    """After a clash, `version` is what results when `theirs` wins."""

    version: Version | None
    is_clean: bool = True


class Objects(NamedTuple):
    git: Git
    scratch: Path  # Only the holder of the store's lock may use it.

    def save(self, contents: Iterable[bytes]) -> list[str]:
        copies = []
        try:
            for number, data in enumerate(contents):
                copies.append(self.scratch / f"blob-{number}")
                copies[-1].write_bytes(data)
            listing = b"".join(os.fsencode(copy) + b"\n" for copy in copies)
            return self.git.text(
                "hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing
            ).split()
        finally:
            for copy in copies:
                copy.unlink(missing_ok=True)

    def read(self, blob: str) -> bytes:
        return self.git.run("cat-file", "blob", blob)

    def files(self, tree: str) -> dict[str, Version]:
        rows = (
            (row.partition("\t") for row in self.git.paths("ls-tree", "-r", "-z", tree))
            if tree
            else ()
        )
        return {path: Version(int(about[:6], 8), about.split()[2]) for about, _, path in rows}

    def differences(self, old: str, new: str) -> Iterator[Change]:
        """With git's modes. A file that became a folder comes as two changes."""
        words = self.git.paths(
            "diff-tree", "-r", "-t", "-z", "--no-renames", "--no-abbrev", old, new
        )
        for about, path in zip(words[::2], words[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = about[1:].split()
            yield Change(path, _version(old_mode, old_blob), _version(new_mode, new_blob))

    def tree(self, base: str, files: Mapping[str, Version | None]) -> str:
        """`base`, or nothing, with these files set or removed."""
        return self.git.build_tree(base, _tree_entries(files), self.scratch)

    def stage(self, files: Mapping[str, Version | None]) -> None:
        self.git.stage(_tree_entries(files))

    def merge(self, base: Version | None, ours: Version | None, theirs: Version | None) -> Merged:
        """`ours`, with the change from `base` to `theirs` made to it."""
        if theirs in (base, ours):
            return Merged(ours)
        if ours == base:
            return Merged(theirs)
        if not (base and ours and theirs) or base.is_link or ours.is_link or theirs.is_link:
            return Merged(theirs, is_clean=_content(ours) in (_content(base), _content(theirs)))
        flipped = base.mode ^ theirs.mode
        mode = ours.mode & ~flipped | theirs.mode & flipped
        if ours.blob == base.blob or theirs.blob in (base.blob, ours.blob):
            return Merged(Version(mode, theirs.blob if ours.blob == base.blob else ours.blob))
        for name, version in (("ours", ours), ("base", base), ("theirs", theirs)):
            (self.scratch / name).write_bytes(self.read(version.blob))
        try:
            if clean := self._merged_lines():
                return Merged(Version(mode, clean))
            return Merged(
                Version(mode, self._merged_lines("--theirs") or theirs.blob), is_clean=False
            )
        finally:
            for name in ("ours", "base", "theirs"):
                (self.scratch / name).unlink()

    def _merged_lines(self, *options: str) -> str:
        """Empty if the lines clash, or the files are binary."""
        sides = (str(self.scratch / name) for name in ("ours", "base", "theirs"))
        try:
            merged = self.git.run("merge-file", "--stdout", *options, *sides)
        except GitFailed:
            return ""
        return self.save([merged])[0]


def _tree_entries(files: Mapping[str, Version | None]) -> dict[str, TreeEntry | None]:
    return {
        path: TreeEntry(version.git_mode, version.blob) if version else None
        for path, version in files.items()
    }


def _version(mode: str, blob: str) -> Version | None:
    return Version(int(mode, 8), "" if mode == "040000" else blob) if int(mode) else None


def _content(version: Version | None) -> tuple[bool, str] | None:
    return version and (version.is_link, version.blob)
