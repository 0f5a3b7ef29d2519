"""The search for secrets in the commits that a sync is about to push."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from afterwit.memory.storage import leaks
from afterwit.notes import excerpts
from afterwit.notes.document import Document
from afterwit.screen.masking import secret_kinds
from afterwit.system.errors import SecretInFile
from afterwit.system.git import Git

_LOG_OPTIONS = (
    "-m",
    "--root",
    "--raw",
    "-z",
    "--no-renames",
    "--no-abbrev",
    "--topo-order",
    "--reverse",
)
_WRITTEN_FILE = re.compile(r" ([0-9a-f]+) ([0-9a-f]+) [AMT]\0([^\0]*)")
_VERSIONS_KEPT = 64  # What one commit makes of a file is what the next one starts from.


class _WrittenFile(NamedTuple):
    old_blob: str
    new_blob: str
    path: str


class _Commit(NamedTuple):
    revision: str
    message: str
    files: list[_WrittenFile]


def refuse(git: Git, head: str, pushed: str) -> None:
    """Raise if any commit that would go out has a secret, even if a later one takes it out."""
    with git.blobs() as read_blob:
        search = _Search(read_blob, pushed)
        for commit in _commits(git, f"{pushed}..{head}" if pushed else head):
            place = search.place_of_secret(commit)
            if place:
                raise _refusal(git, commit, place, pushed)


class _Search:
    """Looks at what each commit adds. The rest of a file was looked at in the commit's parents."""

    def __init__(self, read_blob: Callable[[str], bytes], pushed: str) -> None:
        self._pushed = pushed
        self._version = lru_cache(_VERSIONS_KEPT)(partial(_version, read_blob))
        self._kinds_in_name = cache(secret_kinds)
        self._seen_parts: set[str] = set()

    def place_of_secret(self, commit: _Commit) -> str:
        """Return where a commit has a secret that the remote does not have already, or ""."""
        if secret_kinds(commit.message):
            return "its message"
        for file in commit.files:
            if self._kinds_in_name(file.path):
                return "a file's name"
            if self._adds_a_secret(file):
                return file.path
        return ""

    def _adds_a_secret(self, file: _WrittenFile) -> bool:
        old, new = excerpts.differing(self._version(file.old_blob), self._version(file.new_blob))
        parts = set(leaks.new_parts(new, old)) - self._seen_parts
        with_secrets = set(filter(leaks.kinds, parts))
        self._seen_parts |= parts - with_secrets
        if with_secrets and self._pushed:
            on_the_remote = self._version(f"{self._pushed}:{file.path}")
            with_secrets.intersection_update(leaks.new_parts(new, on_the_remote))
        return bool(with_secrets)


def _version(read_blob: Callable[[str], bytes], name: str) -> Document:
    return Document(name, read_blob(name).decode(errors="replace"))


def _commits(git: Git, revisions: str) -> Iterator[_Commit]:
    """Yield each commit after its parents. A merge comes once for each of them."""
    mark = uuid.uuid4().hex
    log = git.text("log", *_LOG_OPTIONS, f"--format={mark}%h{mark}%B{mark}", revisions, "--")
    parts = log.split(mark)
    for revision, message, raw in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        yield _Commit(revision, message, list(map(_WrittenFile._make, _WRITTEN_FILE.findall(raw))))


def _refusal(git: Git, commit: _Commit, place: str, pushed: str) -> SecretInFile:
    start = f"git reset --soft {pushed[:12]}" if pushed else "git update-ref -d HEAD"
    return SecretInFile(
        f"Nothing was pushed: commit {commit.revision} of {git.folder} holds a secret, in "
        f"{place}. Take it out with `afterwit purge`, or out of the files and squash the "
        f"unpushed commits (`{start}`, `git add -A`, `git commit`). Then sync."
    )
