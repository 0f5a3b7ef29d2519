"""The other work trees of a project's repository, in which a turn may go on.

Each has a store of its own. A turn names them by their paths from the folder where it began.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.checkpoints.ledger import OPEN, Checkpoint, Ledger
from afterwit.checkpoints.project import Project
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Version, is_within, parents
from afterwit.checkpoints.worktree import Worktree
from afterwit.system.errors import GitFailed
from afterwit.system.git import Git, is_a_file


class LinkedWorktree(NamedTuple):
    root: Path
    created: float  # Zero for the repository's main folder.


def siblings(root: Path) -> list[LinkedWorktree]:
    """Return the other work trees of this folder's repository, without running git."""
    common_dir = Project(root).common_dir
    found = []
    for pointer in common_dir.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            dot_git = pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\r\n")
            created = (pointer.parent / "commondir").stat().st_mtime
            if dot_git.is_file():
                found.append(LinkedWorktree(dot_git.parent.resolve(), created))
    if found and common_dir.resolve().name == ".git":
        found.append(LinkedWorktree(common_dir.resolve().parent, 0))
    return [worktree for worktree in found if worktree.root != root]


def name_from(root: Path, other: Path) -> str:
    """Return the path that leads from one work tree to another."""
    try:
        return Path(os.path.relpath(other, root)).as_posix()
    except ValueError:  # On Windows, it is on another drive.
        return other.as_posix()


def store_at(store: Store, name: str) -> Store | None:
    """Return the store of the work tree with this name, unless that is the project's no more."""
    root = (store.root / name).resolve()
    if any(worktree.root == root for worktree in siblings(store.root)):
        return Store(store.settings, root)
    return None


def has_work(store: Store, name: str, session: str, since: float) -> bool:
    """Return whether a session has, or may yet get, a checkpoint in that work tree."""
    other = store_at(store, name)
    if not other:
        return False
    ledger = Ledger(other)
    if any(other.inbox.glob("*.event")):
        return True
    for turn in ledger.running_turns:
        # What goes on in the background from a later time is part of a later checkpoint.
        if turn.session == session and (turn.phase == OPEN or turn.started <= since):
            return True
    return any(turn.session == session and turn.ended > since for turn in ledger.checkpoints)


def belongs_to(part: Checkpoint, turn: Checkpoint) -> bool:
    """Return whether a checkpoint of another work tree was made during this turn."""
    return part.session == turn.session and part.ended > turn.started and part.started < turn.ended


def is_untouched(root: Path, since: float) -> bool:
    """Return whether a work tree holds just the commit that it was on at that time."""
    project = Project(root)
    try:
        return not project.git or (
            _commit_at(project, since) == project.tip and not project.git.uncommitted()
        )
    except GitFailed:
        return True


def rewind(store: Store, snapshot: Snapshot, since: float) -> Snapshot:
    """Return the snapshot as it was at that time, as far as the project's git can tell.

    It stands in for the start of a turn that reached the work tree before any hook did.
    """
    project = Project(store.root)
    git = project.git
    commit = _commit_at(project, since)
    if not git or not commit:
        return snapshot
    worktree = Worktree(store)
    differing, untracked = git.paths_of_each(
        ("diff", "--name-only", "--no-renames", "--ignore-submodules", "-z", commit, "--"),
        ("ls-files", "--others", "--exclude-standard", "-z"),
    )
    uncovered = snapshot.uncovered
    committed = store.objects._replace(git=git).files(commit)
    corrections: dict[str, Version | None] = {}
    for path in (*differing, *untracked):
        if path.endswith("/") or is_within(path, uncovered):
            continue
        if worktree.changed_at(path) >= since - 1:  # Some disks keep whole seconds.
            corrections[path] = _checked_out(store, git, path, committed.get(path))
    made_since = {parent for path in corrections for parent in parents(path)}
    return snapshot._replace(
        tree=store.objects.tree(snapshot.tree, corrections),
        folders=[folder for folder in snapshot.folders if folder not in made_since],
        tip=commit,
        head=snapshot.head and commit,
    )


def _checked_out(store: Store, git: Git, path: str, version: Version | None) -> Version | None:
    """Save a committed file with the bytes that a checkout gives it, and return that version."""
    if not version or not is_a_file(f"{version.mode:o}"):
        return None
    if version.is_link:
        data = git.run("cat-file", "blob", version.blob)
    else:
        data = git.run("cat-file", "--filters", f"--path={path}", version.blob)
    return version._replace(blob=store.objects.save([data])[0])


def _commit_at(project: Project, time: float) -> str:
    """Return the commit that a work tree was on at that time, or else the one that it began on."""
    reflog = project.git_dir / "logs/HEAD"
    if not reflog.is_file():
        return project.tip
    commit = ""
    for line in reflog.read_text("utf-8", "replace").split("\n"):
        fields = line.partition("\t")[0].split()  # OLD NEW NAME… SECONDS ZONE
        if len(fields) > 3 and (not commit or int(fields[-2]) < int(time)):
            commit = fields[1]
    return commit or project.tip
