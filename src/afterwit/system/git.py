"""The only place that runs git."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from afterwit.system import programs
from afterwit.system.errors import GitFailed, NoGit

OLDEST_VERSION = (2, 28)  # A purge needs fast-import's date format `raw-permissive`.
DEFAULT_AUTHOR = "afterwit"  # The author of commits, where git does not know the user.
DEFAULT_EMAIL = "afterwit@localhost"
# All other `GIT_*` variables are dropped. A host that was started from a git hook passes on GIT_DIR
# and its like, which would aim us at another repository.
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
# The file or folder that git keeps in `.git` while each operation is under way.
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisection",
}


class Changed(NamedTuple):
    """A file that differs between two commits."""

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
    """Runs git in one folder, ignoring the user's hooks, signing and `GIT_*` variables."""

    folder: Path
    variables: Mapping[str, str] = {}
    # The descriptor of a lock. Children inherit it, so it stays held while any of them lives.
    lock: int | None = None
    timeout: float | None = None

    def using(self, **variables: str) -> "Git":
        """Return a copy that also sets these environment variables."""
        return self._replace(variables={**self.variables, **variables})

    def run(self, *arguments: str, stdin: bytes = b"", accept: Sequence[int] = (0,)) -> bytes:
        """Return a command's output. Raise `GitFailed` if its exit status is not in `accept`."""
        with self._start(arguments) as process:
            return self._output(process, stdin, accept)

    def paths(self, *arguments: str, stdin: bytes = b"", accept: Sequence[int] = (0,)) -> list[str]:
        """Run a command that has `-z`, and return the fields of its output."""
        return _split_on_nul(self.run(*arguments, stdin=stdin, accept=accept))

    def paths_of_each(
        self, first: Sequence[str], second: Sequence[str]
    ) -> tuple[list[str], list[str]]:
        """Run two commands that have `-z` at the same time, and return the fields of each."""
        with self._start(first) as one, self._start(second) as other:
            return _split_on_nul(self._output(one)), _split_on_nul(self._output(other))

    def text(self, *arguments: str, stdin: bytes = b"") -> str:
        """Return a command's output as text, without the final newline."""
        return os.fsdecode(self.run(*arguments, stdin=stdin)).rstrip("\n")

    def text_or_empty(self, *arguments: str) -> str:
        """Return the output of a command whose exit status 1 means that there is no answer."""
        return os.fsdecode(self.run(*arguments, accept=(0, 1))).rstrip("\n")

    def head(self) -> str:
        """Return the current commit, or "" before the first."""
        return self.resolve("HEAD")

    def resolve(self, revision: str) -> str:
        """Return the object id that a revision names, or "" if it names none."""
        return self.text_or_empty("rev-parse", "--quiet", "--verify", revision)

    def branch(self) -> str:
        """Return the current branch, such as `refs/heads/main`, or "" if HEAD is detached."""
        return self.text_or_empty("symbolic-ref", "--quiet", "HEAD")

    def changes(self, old: str, new: str) -> list[Changed]:
        """Return the files that differ between two commits. An empty `old` is the empty tree."""
        if not old:
            old = self.text("hash-object", "-t", "tree", "--stdin")
        fields = self.paths("diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", old, new)
        changes = []
        for header, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _status = header.removeprefix(":").split()
            changes.append(Changed(path, old_mode, new_mode, old_blob, new_blob))
        return changes

    def uncommitted(self, *, ignored_too: bool = False) -> list[str]:
        """Return the files that differ from the last commit, untracked ones included."""
        options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all"]
        if ignored_too:
            options.append("--ignored")
        records = self.paths("--no-optional-locks", "status", *options)
        return [record[len("XY ") :] for record in records]

    def config(self, pattern: str, *options: str) -> dict[str, str]:
        """Return the settings whose keys match a regular expression."""
        values = {}
        for record in self.text_or_empty("config", *options, "-z", "--get-regexp", pattern).split(
            "\0"
        ):
            key, _, value = record.partition("\n")
            if key:
                values[key] = value
        return values

    def with_identity(self) -> "Git":
        """Return a copy that can commit: as the user if git knows them, or else as afterwit."""
        user = self.config(r"^user\.(name|email)$")
        return self.acting_as(user.get("user.name") or DEFAULT_AUTHOR, user.get("user.email"))

    def acting_as(self, name: str, email: str | None = None) -> "Git":
        """Return a copy that commits under this name."""
        email = email or DEFAULT_EMAIL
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
        rows = []
        for path, entry in files.items():
            mode, blob = entry or removal
            rows.append(f"{mode} {blob}\t{path}\0")
        rows.sort()  # This puts removals first, so a file can take the place of a folder.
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
        options = []
        for parent in parents:
            if parent:
                options += ["-p", parent]
        return self.text("commit-tree", tree, *options, stdin=message.encode())

    @contextmanager
    def blobs(self) -> Iterator[Callable[[str], bytes]]:
        """Yield a function that reads blobs through one process. A missing one reads as empty."""
        with self._start(("cat-file", "--batch")) as process:

            def read(name: str) -> bytes:
                assert process.stdin and process.stdout
                process.stdin.write(os.fsencode(name) + b"\n")
                process.stdin.flush()
                # The answer is "ID TYPE SIZE", the contents and a newline; or "NAME missing".
                header = process.stdout.readline()
                size = header.rpartition(b" ")[2].strip()
                if not size.isdigit():
                    return b""
                return process.stdout.read(int(size) + 1)[:-1]

            yield read

    def _output(
        self, process: subprocess.Popen[bytes], stdin: bytes = b"", accept: Sequence[int] = (0,)
    ) -> bytes:
        try:
            output, stderr = process.communicate(stdin, self.timeout)
        except subprocess.TimeoutExpired:
            process.terminate()
            raise GitFailed(
                f"git failed in {self.folder}: no answer in {self.timeout:.0f} seconds."
            ) from None
        if process.returncode not in accept:
            message = " ".join(stderr.decode(errors="replace").split())
            detail = message or f"exit status {process.returncode}"
            raise GitFailed(f"git failed in {self.folder}: {detail}")
        return output

    def _start(self, arguments: Sequence[str]) -> subprocess.Popen[bytes]:
        program = programs.find("git")
        if not program:
            raise NoGit(
                "afterwit needs git, and there is none on PATH. Install git, then try again."
            )
        command = [program, "-C", str(self.folder)]
        for setting in _SETTINGS:
            command += ["-c", setting]
        command += arguments
        inherited_descriptors = []
        if self.lock is not None and sys.platform != "win32":
            inherited_descriptors.append(self.lock)
        return subprocess.Popen(
            command,
            env=self._environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=inherited_descriptors,
        )

    def _environment(self) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name in _KEPT_VARIABLES
        }
        return {
            **programs.on_path_alone(inherited),
            # Were this repository broken, git would go upwards and work on any it found there.
            "GIT_CEILING_DIRECTORIES": str(self.folder.parent),
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
            **self.variables,
        }


def is_a_file(mode: str) -> bool:
    """Return whether a git mode is that of a file, or of a link, which git stores as one."""
    return mode.startswith(("10", "12"))


def operation_under_way(git_dir: Path) -> str:
    """Return the operation that the user is in the middle of, such as `merge`, or ""."""
    for marker, operation in _OPERATIONS.items():
        if (git_dir / marker).exists():
            return operation
    return ""


def version() -> str:
    """Return what `git --version` prints."""
    return Git(Path(Path.home().anchor)).text("--version")


def is_too_old(printed: str) -> bool:
    """Return whether what `git --version` printed is of a git that afterwit cannot work with."""
    numbers = re.search(r"(\d+)\.(\d+)", printed)
    return numbers is not None and tuple(map(int, numbers.groups())) < OLDEST_VERSION


def _split_on_nul(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
