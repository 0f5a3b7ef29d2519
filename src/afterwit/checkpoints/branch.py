"""The mode `branch`: a turn as a commit in the project's own repository."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from afterwit.checkpoints.ledger import Checkpoint
from afterwit.checkpoints.objects import Objects
from afterwit.checkpoints.project import Project
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, of_files, parents
from afterwit.screen import secrets
from afterwit.screen.masking import secret_kinds
from afterwit.system.errors import GitFailed
from afterwit.system.git import operation_under_way

_MAX_SCREENED = 2_000_000
_SUBMODULE = 0o160000
_ENTANGLED = "it cannot be told from your uncommitted work"


def commit_turn(
    store: Store, changes: Sequence[Change], subject: str, start: Snapshot
) -> tuple[str, dict[str, str]]:
    """Returns the commit, if one was made, and the files that were left out of it, each with the reason."""
    project = Project(store.root)
    if not project.git:
        return "", {}
    try:
        has_unstashed = start.stash and start.stash != project.commit_at("refs/stash")
        if reason := _why_not_now(project) or (
            "the turn changed your stash" if has_unstashed else ""
        ):
            return "", {change.path: reason for change in changes}
        return _Branch(store, project).commit(changes, subject, start.head)
    except GitFailed as error:  # The private checkpoint stands all the same.
        return "", {change.path: str(error) for change in changes}


def move_for(store: Store, checkpoint: Checkpoint) -> tuple[str, ...]:
    """The branch's tip before and after undoing or redoing a turn. Empty where that would discard or unpublish."""
    project = Project(store.root)
    if not (git := project.git) or not checkpoint.commit or project.branch != checkpoint.branch:
        return ()
    if _why_not_now(project) or not git.resolve(f"{checkpoint.commit}^{{commit}}"):
        return ()
    parent = git.resolve(f"{checkpoint.commit}^")
    if checkpoint.is_undone:
        return (parent, checkpoint.commit) if git.head() == parent else ()
    is_pushed = git.text(
        "for-each-ref", "--count=1", "--contains", checkpoint.commit, "refs/remotes"
    )
    return (checkpoint.commit, parent) if git.head() == checkpoint.commit and not is_pushed else ()


def move(store: Store, branch: str, old: str, new: str) -> None:
    """Does nothing unless the branch is still at `old`."""
    project = Project(store.root)
    if project.git and project.branch == branch and project.git.head() == old:
        _Branch(store, project).move(old, new, "afterwit")


def _why_not_now(project: Project) -> str:
    if operation := operation_under_way(project.git_dir):
        return f"a {operation} is under way"
    return "" if project.branch else "HEAD is on no branch"


class _Branch:
    def __init__(self, store: Store, project: Project) -> None:
        assert project.git
        self._store, self._git = store, project.git
        self._objects = Objects(project.git, store.objects.scratch)

    def commit(
        self, changes: Sequence[Change], subject: str, old_head: str
    ) -> tuple[str, dict[str, str]]:
        head = self._git.head()
        committed, staged = self._objects.files(head), self._staged()
        at_the_start = committed if old_head == head else self._objects.files(old_head)
        taken: dict[str, Version | None] = {}
        left_out: dict[str, str] = {}
        the_users = self._moved_lines_of_the_users(changes, at_the_start)
        flagged = {
            row[2:] for row in self._git.paths("ls-files", "-v", "-z") if not row.startswith("H")
        }
        for change in changes:
            path, tip = change.path, committed.get(change.path)
            if (
                reason := "git is told to overlook it"
                if path in flagged
                else self._why_never(change, tip)
            ):
                left_out[path] = reason
            elif change.before and path not in at_the_start:
                left_out[path] = _ENTANGLED
            elif (after := self._cleaned(path, change.after, tip)) != tip:
                before = self._cleaned(path, change.before, at_the_start.get(path))
                # If the agent has committed part of its own work, the rest goes on top.
                merged, is_clean = self._objects.merge(
                    tip if before == at_the_start.get(path) else before, tip, after
                )
                is_clean &= self._objects.merge(tip, staged.get(path), merged).is_clean
                if is_clean and (the_users or before != at_the_start.get(path)):
                    gained = _lines(self._objects, merged) - _lines(self._objects, tip)
                    is_clean = gained.isdisjoint(the_users | _lines(self._objects, before))
                if is_clean:
                    taken[path] = merged
                else:
                    left_out[path] = _ENTANGLED
        staying = {path for path in committed if taken.get(path, True)} | (
            staged.keys() - committed.keys()
        )
        for path in _displacing([path for path, version in taken.items() if version], staying):
            del taken[path]
            left_out[path] = _ENTANGLED
        if all(version == committed.get(path) for path, version in taken.items()):
            return "", left_out
        tree = self._objects.tree(head, taken)
        commit = self._git.identified().commit_tree(tree, [head], f"{subject}\n")
        self.move(head, commit, subject)
        return commit, left_out

    def move(self, old: str, new: str, why: str) -> None:
        """What the user has staged stays staged, and nothing else becomes so. The work tree is not touched."""
        nothing = self._objects.tree("", {})
        staged, moved = self._staged(), {}
        for path, before, after in of_files(
            self._objects.differences(old or nothing, new or nothing)
        ):
            if (merged := self._objects.merge(before, staged.get(path), after)).is_clean:
                moved[path] = merged.version
        self._objects.stage(moved)
        try:
            self._git.run(
                "update-ref", "-m", why, *(("HEAD", new, old) if new else ("-d", "HEAD", old))
            )
        except GitFailed:
            self._objects.stage({path: staged.get(path) for path in moved})
            raise

    def _moved_lines_of_the_users(
        self, changes: Sequence[Change], committed: Mapping[str, Version]
    ) -> set[bytes]:
        """The uncommitted lines that the turn took from where they were. They must not get in at another place."""
        own, found = self._store.objects, set()
        for path, before, after in changes:
            if before and not (path in committed and committed[path].blob == before.blob):
                found |= (
                    _lines(own, before)
                    - _lines(self._objects, committed.get(path))
                    - _lines(own, after)
                )
        return found

    def _staged(self) -> dict[str, Version]:
        rows = (row.partition("\t") for row in self._git.paths("ls-files", "--stage", "-z"))
        return {path: Version(int(about[:6], 8), about.split()[1]) for about, _, path in rows}

    def _cleaned(
        self, path: str, version: Version | None, committed: Version | None
    ) -> Version | None:
        """As `git add` would store it: through the project's filters and line-ending rules."""
        if not version:
            return None
        mode = int(version.git_mode, 8)
        if committed and not (version.is_link or committed.is_link) and not self._trusts_modes:
            mode = committed.mode
        if committed and committed.blob == version.blob:
            return Version(mode, version.blob)
        how = "--no-filters" if version.is_link else f"--path={path}"
        return Version(
            mode,
            self._git.text(
                "hash-object", "-w", "--stdin", how, stdin=_read(self._store.objects, version)
            ),
        )

    @cached_property
    def _trusts_modes(self) -> bool:
        return self._git.ask("config", "--type=bool", "core.fileMode") != "false"

    def _why_never(self, change: Change, tip: Version | None) -> str:
        """Asked before the file's bytes get into the project's repository at all."""
        if any((self._store.root / parent / ".git").exists() for parent in parents(change.path)):
            return "it is in a nested repository"
        if len(after := _read(self._store.objects, change.after)) > _MAX_SCREENED:
            return "it is too large to check for secrets"
        if kinds := secret_kinds(text := after.decode(errors="replace")):
            known = _read(self._objects, tip).decode(errors="replace")
            values = (text[secret.start : secret.end] for secret in secrets.find(text))
            if any(value not in known for value in values) or Counter(kinds) - Counter(
                secret_kinds(known)
            ):
                return "it has a secret in it"
        return ""


def _read(objects: Objects, version: Version | None) -> bytes:
    return objects.read(version.blob) if version and version.mode != _SUBMODULE else b""


def _lines(objects: Objects, version: Version | None) -> set[bytes]:
    """Those that say something: a lone brace is nobody's work."""
    return {
        line.strip()
        for line in _read(objects, version).splitlines()
        if re.search(rb"[\w\x80-\xff]", line)
    }


def _displacing(added: Iterable[str], staying: set[str]) -> list[str]:
    """The files that git would make room for by dropping another: `a` and `a/b` cannot both be there."""
    folders = {parent for path in staying for parent in parents(path)}
    return [path for path in added if path in folders or not staying.isdisjoint(parents(path))]
