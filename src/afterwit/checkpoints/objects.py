"""Blobs and trees in one git repository: the store, or in the mode `branch` the project's own."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints.version import Change, Version
from afterwit.system.errors import GitFailed
from afterwit.system.git import Git, TreeEntry


class Merged(NamedTuple):
    """The result of a merge. After a clash, `version` is what results when `theirs` wins."""

    version: Version | None
    is_clean: bool = True


class Objects(NamedTuple):
    """Reads, writes and merges the objects of one repository."""

    git: Git
    scratch: Path  # A folder that only the holder of the store's lock may use.

    def save(self, contents: Iterable[bytes]) -> list[str]:
        """Store each of these as a blob, byte for byte, and return their ids."""
        copies = []
        try:
            for number, data in enumerate(contents):
                copy = self.scratch / f"blob-{number}"
                copies.append(copy)
                copy.write_bytes(data)
            listing = b"".join(os.fsencode(copy) + b"\n" for copy in copies)
            ids = self.git.text("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing)
            return ids.split()
        finally:
            for copy in copies:
                copy.unlink(missing_ok=True)

    def read(self, blob: str) -> bytes:
        return self.git.run("cat-file", "blob", blob)

    def files(self, tree: str) -> dict[str, Version]:
        """Return every file in a tree or commit, with git's modes. An empty id has none."""
        if not tree:
            return {}
        files = {}
        for row in self.git.paths("ls-tree", "-r", "-z", tree):
            header, _, path = row.partition("\t")
            mode, _type, blob = header.split()
            files[path] = Version(int(mode, 8), blob)
        return files

    def staged_files(self) -> dict[str, Version]:
        """Return every file in the repository's index, with git's modes."""
        files = {}
        for row in self.git.paths("ls-files", "--stage", "-z"):
            header, _, path = row.partition("\t")
            mode, blob, _stage = header.split()
            files[path] = Version(int(mode, 8), blob)
        return files

    def differences(self, old: str, new: str) -> Iterator[Change]:
        """Yield the changes between two trees, with git's modes.

        A file that became a folder comes as two changes.
        """
        words = self.git.paths(
            "diff-tree", "-r", "-t", "-z", "--no-renames", "--no-abbrev", old, new
        )
        for header, path in zip(words[::2], words[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = header.removeprefix(":").split()
            before = _parse_version(old_mode, old_blob)
            after = _parse_version(new_mode, new_blob)
            yield Change(path, before, after)

    def tree(self, base: str, files: Mapping[str, Version | None]) -> str:
        """Write the tree that is `base` with these files set or removed. `base` may be empty."""
        return self.git.build_tree(base, _tree_entries(files), self.scratch)

    def stage(self, files: Mapping[str, Version | None]) -> None:
        """Set or remove these files in the repository's index."""
        self.git.stage(_tree_entries(files))

    def merge(self, base: Version | None, ours: Version | None, theirs: Version | None) -> Merged:
        """Return `ours` with the change from `base` to `theirs` made to it."""
        if theirs in (base, ours):
            return Merged(ours)
        if ours == base:
            return Merged(theirs)
        if not (base and ours and theirs) or base.is_link or ours.is_link or theirs.is_link:
            # With no lines to merge, `theirs` wins, which is clean if no contents are lost.
            is_clean = _contents_id(ours) in (_contents_id(base), _contents_id(theirs))
            return Merged(theirs, is_clean)

        changed_bits = base.mode ^ theirs.mode
        mode = (ours.mode & ~changed_bits) | (theirs.mode & changed_bits)
        if ours.blob == base.blob:
            return Merged(Version(mode, theirs.blob))
        if theirs.blob in (base.blob, ours.blob):
            return Merged(Version(mode, ours.blob))
        return self._merge_lines(base, ours, theirs, mode)

    def _merge_lines(self, base: Version, ours: Version, theirs: Version, mode: int) -> Merged:
        sides = {  # In the order in which `git merge-file` takes them.
            self.scratch / "ours": ours,
            self.scratch / "base": base,
            self.scratch / "theirs": theirs,
        }
        for file, version in sides.items():
            file.write_bytes(self.read(version.blob))
        try:
            blob = self._merge_file(sides)
            if blob:
                return Merged(Version(mode, blob))
            forced_blob = self._merge_file(sides, "--theirs") or theirs.blob
            return Merged(Version(mode, forced_blob), is_clean=False)
        finally:
            for file in sides:
                file.unlink()

    def _merge_file(self, sides: Iterable[Path], *options: str) -> str:
        """Return the id of the merged blob, or "" if the lines clash or the files are binary."""
        try:
            merged = self.git.run("merge-file", "--stdout", *options, *map(str, sides))
        except GitFailed:
            return ""
        return self.save([merged])[0]


def _tree_entries(files: Mapping[str, Version | None]) -> dict[str, TreeEntry | None]:
    return {
        path: TreeEntry(version.git_mode, version.blob) if version else None
        for path, version in files.items()
    }


def _parse_version(mode: str, blob: str) -> Version | None:
    """Read one side of a row from `git diff-tree`."""
    if mode == "000000":
        return None
    if mode == "040000":  # A folder, whose id is that of a tree.
        return Version(int(mode, 8))
    return Version(int(mode, 8), blob)


def _contents_id(version: Version | None) -> tuple[bool, str] | None:
    """Return a value that is equal for versions that differ in their permissions at most."""
    if not version:
        return None
    return version.is_link, version.blob
