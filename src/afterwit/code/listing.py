"""Which files a project has, and a signature of each that changes when the file does.

Git walks the folder, since only git reads ignore files exactly as git does. It is given no index,
so the answer is the same with and without a repository, and it follows no link.
"""

from __future__ import annotations

import hashlib
import os
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from afterwit.config.workspace import MAX_FILES, Workspace
from afterwit.system import agent_folder
from afterwit.system.errors import AfterwitError, GitFailed, TooLarge
from afterwit.system.git import Git

# Other people's code and tools' own records, for folders that have no ignore file to say so.
_ALWAYS_IGNORED = (
    "node_modules/",
    ".venv/",
    "site-packages/",
    "__pycache__/",
    ".ipynb_checkpoints/",
    ".hg/",
    ".svn/",
)
_OUR_FILES = (
    f"**/{agent_folder.NAME}/{agent_folder.CODE_INDEX}*",
    f"**/{agent_folder.NAME}/.gitignore",
)


class Listing(NamedTuple):
    """A project's files, and their signatures in the same order."""

    paths: list[bytes]  # From the project's root. Bytes, because most only ever go to `lstat`.
    signatures: list[int]

    def fingerprint(self) -> bytes:
        """Return a hash that changes when any file is added, removed or changed."""
        data = b"\0".join(self.paths) + array("q", self.signatures).tobytes()
        return hashlib.sha256(data).digest()


class Lister(NamedTuple):
    """Lists the files under `root` that are not ignored."""

    root: Path
    scratch: Path  # A folder for git's own files, outside the project.
    left_out: Sequence[str]  # Folders, from the root.

    def listing(self) -> Listing:
        # Most files are tracked, and those can be looked at while git is still walking.
        results: list[Listing] = []
        thread = Thread(target=lambda: results.append(self._tracked_files()), daemon=True)
        thread.start()
        paths = self._walk(self.root, MAX_FILES)
        thread.join()
        tracked = results[0]
        if tracked.paths == paths:
            return tracked
        signatures = dict(zip(tracked.paths, tracked.signatures, strict=True))
        untracked = [path for path in paths if path not in signatures]
        signatures.update(zip(untracked, _signatures(self.root, untracked), strict=True))
        return Listing(paths, [signatures[path] for path in paths])

    def ignores(self, path: str) -> bool:
        """Return whether a file can be written unseen by `git status`. A tracked one cannot."""
        return bool(self._run_git(self.root, "check-ignore", path, with_index=True))

    def _tracked_files(self) -> Listing:
        """List what the project's git tracks. It is only a guess: the walk reports any error."""
        with suppress(AfterwitError, OSError):
            git = Workspace(self.root).git
            if git:
                paths = _split(git.using(GIT_FLUSH="0").run("ls-files", "-z"))
                return Listing(paths, list(_signatures(self.root, paths)))
        return Listing([], [])

    def _walk(self, folder: Path, limit: int) -> list[bytes]:
        """Return the files in a folder, relative to it, those of nested repositories included."""
        excludes = [f"-x{pattern}" for pattern in self._exclude_patterns(folder)]
        output = self._run_git(
            folder, "ls-files", "-z", "--others", "--exclude-standard", *excludes
        )
        if output.count(b"\0") > limit:
            raise TooLarge(
                f"{self.root} has over {MAX_FILES:,} files. Name the bulk of them in a .gitignore."
            )
        paths = _split(output)
        # Git names a nested repository, with a slash at the end, and does not go in.
        if b"/\0" not in output:
            return paths
        files = [path for path in paths if not path.endswith(b"/")]
        repositories = [path for path in paths if path.endswith(b"/")]
        nested_files: list[bytes] = []
        for repository in repositories:
            remaining = limit - len(files) - len(nested_files)
            inner_paths = self._walk(folder / os.fsdecode(repository), remaining)
            nested_files.extend(repository + path for path in inner_paths)
        return files + self._without_ignored(folder, nested_files)

    def _exclude_patterns(self, folder: Path) -> list[str]:
        """Return our own ignore rules, for a walk that starts at this folder."""
        prefix = "".join(f"{part}/" for part in folder.relative_to(self.root).parts)
        patterns = [*_ALWAYS_IGNORED, *_OUR_FILES]
        for path in self.left_out:
            if path.startswith(prefix):
                escaped = re.sub(r"([\\*?\[ ])", r"\\\1", path.removeprefix(prefix))
                patterns.append(f"/{escaped}")
        return patterns

    def _without_ignored(self, folder: Path, paths: list[bytes]) -> list[bytes]:
        # Without the dot, `:name` is pathspec magic.
        stdin = b"".join(b"./" + path + b"\0" for path in paths)
        output = self._run_git(folder, "check-ignore", "--no-index", "-z", "--stdin", stdin=stdin)
        ignored = set(_split(output))
        return [path for path in paths if b"./" + path not in ignored]

    def _run_git(
        self, folder: Path, *arguments: str, stdin: bytes = b"", with_index: bool = False
    ) -> bytes:
        """Run git on a folder, with its own repository if that works, and else a blank one."""
        git = Git(folder, {"GIT_WORK_TREE": str(folder), "GIT_FLUSH": "0"})
        if not with_index:
            git = git.using(GIT_INDEX_FILE=str(self.scratch / "no-index"))
        if Workspace(folder).git:
            # It may be broken, or another user's. Its ignore files count all the same.
            with suppress(GitFailed):
                return git.run(*arguments, stdin=stdin, accept=(0, 1))
        git = git.using(GIT_DIR=str(self._blank_repository()))
        return git.run(*arguments, stdin=stdin, accept=(0, 1))

    def _blank_repository(self) -> Path:
        """Make an empty repository by hand, since a killed `git init` leaves locks behind."""
        folder = self.scratch / "blank.git"
        for name in ("objects", "refs"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / "HEAD").write_bytes(b"ref: refs/heads/main\n")
        return folder


def _split(output: bytes) -> list[bytes]:
    """Return the paths in the output of a git command that was given `-z`."""
    return output.split(b"\0")[:-1]


def _signatures(root: Path, paths: list[bytes]) -> Iterator[int]:
    """Yield each file's signature, or 0 if it cannot be looked at.

    The change time in it gives away an edit that keeps size and mtime. This loop is most of the
    work of an `afterwit index` that finds nothing changed.
    """
    root_fd = None
    if os.stat in os.supports_dir_fd:
        # From an open folder, the system does not walk down to the root again for each file.
        root_fd = os.open(root, os.O_RDONLY)
    else:
        paths = [os.fsencode(root) + b"/" + path for path in paths]
    try:
        for path in paths:
            try:
                status = os.lstat(path, dir_fd=root_fd)
            except OSError:
                yield 0
            else:
                yield hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
    finally:
        if root_fd is not None:
            os.close(root_fd)
