"""The only place that runs git."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from afterwit.system.errors import GitFailed, NoGit

NOBODY = "afterwit"  # The author of commits, where git does not know the user.
# A host that was started from a git hook passes on GIT_DIR and its like, which would aim us at another repository.
_KEPT_VARIABLES = ("GIT_EXEC_PATH",)
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "core.fsync=committed",
    "commit.gpgSign=false",
    "log.showSignature=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
)
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisection",
}


class Changed(NamedTuple):
    path: str
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str


class TreeEntry(NamedTuple):
    """A file in a git tree."""

    mode: str  # Such as "100644".
    blob: str


class Git(NamedTuple):
    """Runs git in one folder, deaf to the user's hooks, signing and `GIT_*` variables."""

    folder: Path
    variables: Mapping[str, str] = {}
    lock: int | None = (
        None  # Children inherit it, so it stays held for as long as any of them lives.
    )
    timeout: float | None = None

    def using(self, **variables: str) -> Git:
        return self._replace(variables={**self.variables, **variables})

    def run(self, *arguments: str, stdin: bytes = b"", accept: Sequence[int] = (0,)) -> bytes:
        with self._start(arguments) as process:
            return self._output(process, stdin, accept)

    def paths(self, *arguments: str, stdin: bytes = b"", accept: Sequence[int] = (0,)) -> list[str]:
        """The output of a command with `-z`."""
        return _split(self.run(*arguments, stdin=stdin, accept=accept))

    def paths_of_each(
        self, first: Sequence[str], second: Sequence[str]
    ) -> tuple[list[str], list[str]]:
        """Two such commands, side by side."""
        with self._start(first) as one, self._start(second) as other:
            return _split(self._output(one)), _split(self._output(other))

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin)).rstrip("\n")

    def ask(self, *arguments: str) -> str:
        """The output of a command whose exit status 1 means that there is no answer."""
        return os.fsdecode(self.run(*arguments, accept=(0, 1))).rstrip("\n")

    def head(self) -> str:
        """The current commit; empty before the first."""
        return self.resolve("HEAD")

    def resolve(self, revision: str) -> str:
        """Empty if there is no such thing."""
        return self.ask("rev-parse", "--quiet", "--verify", revision)

    def branch(self) -> str:
        """Such as `refs/heads/main`; empty when HEAD is detached."""
        return self.ask("symbolic-ref", "--quiet", "HEAD")

    def changes(self, old: str, new: str) -> list[Changed]:
        """Between two commits. An empty `old` is the state before the first."""
        old = old or self.text("hash-object", "-t", "tree", "--stdin")
        words = self.paths("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", old, new)
        return [
            Changed(path, *about[1:].split()[:4])
            for about, path in zip(words[::2], words[1::2], strict=True)
        ]

    def unsaved(self, *, ignored_too: bool = False) -> list[str]:
        """The files that are not as the last commit has them."""
        options = ("--no-renames", "--untracked-files=all", *(["--ignored"] if ignored_too else []))
        return [
            line[3:]
            for line in self.paths("--no-optional-locks", "status", "--porcelain", "-z", *options)
        ]

    def config(self, pattern: str, *options: str) -> dict[str, str]:
        records = self.ask("config", *options, "-z", "--get-regexp", pattern).split("\0")
        return {
            key: value for key, _, value in (record.partition("\n") for record in records) if key
        }

    def identified(self) -> Git:
        """A git that can commit: as the user if git knows them, else as afterwit."""
        user = self.config(r"^user\.(name|email)$")
        return self.acting_as(user.get("user.name") or NOBODY, user.get("user.email"))

    def acting_as(self, name: str, email: str | None = None) -> Git:
        email = email or "afterwit@localhost"
        return self.using(
            GIT_AUTHOR_NAME=name,
            GIT_AUTHOR_EMAIL=email,
            GIT_COMMITTER_NAME=name,
            GIT_COMMITTER_EMAIL=email,
        )

    def stage(self, files: Mapping[str, TreeEntry | None]) -> None:
        """Set these files in the index, and remove those that are given as None."""
        removal = TreeEntry("0", "")
        if None in files.values():
            is_sha256 = self.text("rev-parse", "--show-object-format") == "sha256"
            removal = TreeEntry("0", "0" * (64 if is_sha256 else 40))
        # Sorting puts removals first, so a file can take the place of a folder.
        rows = sorted(f"{' '.join(entry or removal)}\t{path}\0" for path, entry in files.items())
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))

    def write_index(self) -> str:
        """Write the index as a tree, and return the tree's id."""
        return self.text("write-tree")

    def build_tree(self, base: str, files: Mapping[str, TreeEntry | None], scratch: Path) -> str:
        """Write the tree `base`, or an empty one, with these files set or removed.

        It uses an index file in the folder `scratch`, so what the user has staged stays as it is.
        """
        index = scratch / "index"
        index.unlink(missing_ok=True)
        git = self.using(GIT_INDEX_FILE=str(index))
        git.run("-c", "core.splitIndex=false", "read-tree", base or "--empty")
        git.stage(files)
        return git.write_index()

    def commit_tree(self, tree: str, parents: Sequence[str], message: str) -> str:
        """Make a commit that no branch names yet. An empty parent is left out."""
        options = [word for parent in parents if parent for word in ("-p", parent)]
        return self.text("commit-tree", tree, *options, stdin=message.encode())

    @contextmanager
    def blobs(self) -> Iterator[Callable[[str], bytes]]:
        """Read many blobs through one process. One that is missing reads as empty."""
        with self._start(("cat-file", "--batch")) as process:

            def read(name: str) -> bytes:
                assert process.stdin and process.stdout
                process.stdin.write(os.fsencode(name) + b"\n")
                process.stdin.flush()
                size = process.stdout.readline().rpartition(b" ")[2].strip()
                return process.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""

            yield read

    def _output(
        self, process: subprocess.Popen[bytes], stdin: bytes = b"", accept: Sequence[int] = (0,)
    ) -> bytes:
        try:
            output, complaint = process.communicate(stdin, self.timeout)
        except subprocess.TimeoutExpired:
            process.terminate()
            raise GitFailed(
                f"git failed in {self.folder}: no answer in {self.timeout:.0f} seconds."
            ) from None
        if process.returncode not in accept:
            detail = (
                " ".join(complaint.decode(errors="replace").split())
                or f"exit status {process.returncode}"
            )
            raise GitFailed(f"git failed in {self.folder}: {detail}")
        return output

    def _start(self, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _KEPT_VARIABLES
        }
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        # Were this repository broken, git would go on upwards and work on whichever it found there.
        fixed = {
            "GIT_CEILING_DIRECTORIES": str(self.folder.parent),
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }
        try:
            return subprocess.Popen(
                ["git", "-C", str(self.folder), *settings, *arguments],
                env={**inherited, **fixed, **self.variables},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=() if self.lock is None or sys.platform == "win32" else (self.lock,),
            )
        except FileNotFoundError:
            raise NoGit(
                "afterwit needs git, and there is none on PATH. Install git, then try again."
            ) from None


def is_a_file(mode: str) -> bool:
    """Or a link, which is stored as one."""
    return mode.startswith(("10", "12"))


def _split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def operation_under_way(git_dir: Path) -> str:
    """Such as `merge`, if the user is in the middle of one."""
    return next(
        (operation for mark, operation in _OPERATIONS.items() if (git_dir / mark).exists()), ""
    )


def version() -> str:
    return Git(Path(Path.home().anchor)).text("--version")
