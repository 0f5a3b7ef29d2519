"""Which files a project has, and a signature of each that changes when the file does.

Git walks the folder, since only git reads ignore files exactly as git does. It is given no index, so the answer is the
same with and without a repository, and it follows no link.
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
_NEVER = ("node_modules/", ".venv/", "site-packages/", "__pycache__/", ".hg/", ".svn/")
_OUR_FILES = (
    f"**/{agent_folder.NAME}/{agent_folder.CODE_INDEX}*",
    f"**/{agent_folder.NAME}/.gitignore",
)


class Listing(NamedTuple):
    paths: list[
        bytes
    ]  # From the project's root. Bytes, because most are only ever handed to `lstat`.
    signatures: list[int]

    def fingerprint(self) -> bytes:
        return hashlib.sha256(
            b"\0".join(self.paths) + array("q", self.signatures).tobytes()
        ).digest()


class Lister(NamedTuple):
    root: Path
    scratch: Path
    left_out: Sequence[str]  # Folders, from the root.

    def listing(self) -> Listing:
        early: list[Listing] = []
        # Most files are tracked, and those can be looked at while git is still walking.
        head_start = Thread(target=lambda: early.append(self._tracked()), daemon=True)
        head_start.start()
        paths = self._paths(self.root, MAX_FILES)
        head_start.join()
        if early[0].paths == paths:
            return early[0]
        known = dict(zip(*early[0], strict=True))
        others = [path for path in paths if path not in known]
        known.update(zip(others, _signatures(self.root, others), strict=True))
        return Listing(paths, [known[path] for path in paths])

    def ignores(self, path: str) -> bool:
        """Whether the file could be written without `git status` showing it. A tracked one could not."""
        return bool(self._run(self.root, "check-ignore", path, with_index=True))

    def _tracked(self) -> Listing:
        with suppress(
            AfterwitError, OSError
        ):  # It is only a guess. What matters is reported by the walk.
            if git := Workspace(self.root).git:
                paths = git.using(GIT_FLUSH="0").run("ls-files", "-z").split(b"\0")[:-1]
                return Listing(paths, list(_signatures(self.root, paths)))
        return Listing([], [])

    def _paths(self, folder: Path, most: int) -> list[bytes]:
        here = "".join(f"{part}/" for part in folder.relative_to(self.root).parts)
        private = (place.removeprefix(here) for place in self.left_out if place.startswith(here))
        patterns = (
            *_NEVER,
            *_OUR_FILES,
            *("/" + re.sub(r"([\\*?\[ ])", r"\\\1", place) for place in private),
        )
        output = self._run(
            folder,
            "ls-files",
            "-z",
            "--others",
            "--exclude-standard",
            *(f"-x{p}" for p in patterns),
        )
        if output.count(b"\0") > most:
            raise TooLarge(
                f"{self.root} has over {MAX_FILES:,} files. Name the bulk of them in a .gitignore."
            )
        paths = output.split(b"\0")[:-1]
        if b"/\0" not in output:
            return paths
        # Git names a nested repository, and does not go in.
        own, nested = [path for path in paths if not path.endswith(b"/")], list[bytes]()
        for inner in (path for path in paths if path.endswith(b"/")):
            nested += (
                inner + path
                for path in self._paths(folder / os.fsdecode(inner), most - len(own) - len(nested))
            )
        asked = b"".join(
            b"./" + path + b"\0" for path in nested
        )  # Without the dot, `:name` is pathspec magic.
        ignored = set(
            self._run(folder, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked).split(
                b"\0"
            )
        )
        return own + [path for path in nested if b"./" + path not in ignored]

    def _run(
        self, folder: Path, *arguments: str, stdin: bytes = b"", with_index: bool = False
    ) -> bytes:
        git = Git(folder, {"GIT_WORK_TREE": str(folder), "GIT_FLUSH": "0"})
        if not with_index:
            git = git.using(GIT_INDEX_FILE=str(self.scratch / "no-index"))
        if Workspace(folder).git:
            with suppress(
                GitFailed
            ):  # It is broken, or another user's. Its ignore files count all the same.
                return git.run(*arguments, stdin=stdin, accept=(0, 1))
        return git.using(GIT_DIR=str(self._blank_repository())).run(
            *arguments, stdin=stdin, accept=(0, 1)
        )

    def _blank_repository(self) -> Path:
        """Made by hand: a killed `git init` leaves locks behind."""
        folder = self.scratch / "blank.git"
        for name in ("objects", "refs"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / "HEAD").write_bytes(b"ref: refs/heads/main\n")
        return folder


def _signatures(root: Path, paths: list[bytes]) -> Iterator[int]:
    """The change time gives away an edit that keeps size and mtime. This loop is most of an idle `index`."""
    # From an open folder, the system does not walk down to the root again for each file.
    start = os.open(root, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
    if start is None:
        paths = [os.fsencode(root) + b"/" + path for path in paths]
    try:
        for path in paths:
            try:
                status = os.lstat(path, dir_fd=start)
            except OSError:
                yield 0
            else:
                yield hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
    finally:
        if start is not None:
            os.close(start)
