"""The mode `branch`: each turn is also a commit in the project's own repository."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from afterwit.checkpoints.branch_selection import select_changes
from afterwit.checkpoints.ledger import Checkpoint
from afterwit.checkpoints.objects import Objects
from afterwit.checkpoints.project import Project
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, file_changes
from afterwit.system.errors import GitFailed
from afterwit.system.git import operation_under_way


class TurnCommit(NamedTuple):
    """What came of committing a turn."""

    commit: str  # Empty if none was made.
    left_out: dict[str, str]  # The files that are not in it, each with the reason.


def commit_turn(
    store: Store, changes: Sequence[Change], subject: str, start: Snapshot
) -> TurnCommit:
    """Commit as much of a turn as can safely be committed on the current branch."""
    project = Project(store.root)
    if not project.git:
        return TurnCommit("", {})
    repository = Objects(project.git, store.objects.scratch)
    try:
        reason = _why_turn_cannot_be_committed(project, start)
        if reason:
            return TurnCommit("", {change.path: reason for change in changes})
        return _commit(store, repository, changes, subject, start.head)
    except GitFailed as error:  # The private checkpoint stands all the same.
        return TurnCommit("", {change.path: str(error) for change in changes})


def planned_move(store: Store, checkpoint: Checkpoint, tip: str | None) -> tuple[str, ...]:
    """Return the branch's tip before and after undoing or redoing a turn.

    The result is empty if the branch must stay, as when moving it would discard a later commit or
    take back one that was pushed. `tip` is where earlier moves of the same command leave it.
    """
    project = Project(store.root)
    git = project.git
    commit = checkpoint.commit
    if not git or not commit or project.branch != checkpoint.branch:
        return ()
    if _why_branch_cannot_move(project) or not git.resolve(f"{commit}^{{commit}}"):
        return ()
    parent = git.resolve(f"{commit}^")
    if tip is None:
        tip = git.head()
    if checkpoint.is_undone:
        if tip != parent:
            return ()
        return parent, commit
    is_pushed = git.text("for-each-ref", "--count=1", "--contains", commit, "refs/remotes")
    if is_pushed or tip != commit:
        return ()
    return commit, parent


def move(store: Store, branch: str, old: str, new: str) -> None:
    """Move the branch from `old` to `new`, if it is checked out and still at `old`."""
    project = Project(store.root)
    if project.git and project.branch == branch and project.git.head() == old:
        _move_head(Objects(project.git, store.objects.scratch), old, new, "afterwit")


def _why_branch_cannot_move(project: Project) -> str:
    operation = operation_under_way(project.git_dir)
    if operation:
        return f"a {operation} is under way"
    if not project.branch:
        return "HEAD is on no branch"
    return ""


def _why_turn_cannot_be_committed(project: Project, start: Snapshot) -> str:
    reason = _why_branch_cannot_move(project)
    if reason:
        return reason
    if start.stash and start.stash != project.commit_at("refs/stash"):
        return "the turn changed your stash"
    return ""


def _commit(
    store: Store, repository: Objects, changes: Sequence[Change], subject: str, start_head: str
) -> TurnCommit:
    head = repository.git.head()
    selection = select_changes(store, repository, changes, head=head, start_head=start_head)
    if not selection.files:
        return TurnCommit("", selection.left_out)
    tree = repository.tree(head, selection.files)
    commit = repository.git.with_identity().commit_tree(tree, [head], f"{subject}\n")
    _move_head(repository, head, commit, subject)
    return TurnCommit(commit, selection.left_out)


def _move_head(repository: Objects, old: str, new: str, reflog_message: str) -> None:
    """Move HEAD and bring the index along. An empty `old` or `new` is a branch with no commit.

    What the user has staged stays staged, and nothing else becomes so. The work tree is not
    touched.
    """
    empty_tree = repository.tree("", {})
    staged = repository.staged_files()
    differences = repository.differences(old or empty_tree, new or empty_tree)
    to_stage = {}
    for path, before, after in file_changes(differences):
        merged = repository.merge(before, staged.get(path), after)
        if merged.is_clean:
            to_stage[path] = merged.version
    repository.stage(to_stage)
    try:
        if new:
            repository.git.run("update-ref", "-m", reflog_message, "HEAD", new, old)
        else:
            repository.git.run("update-ref", "-m", reflog_message, "-d", "HEAD", old)
    except GitFailed:
        repository.stage({path: staged.get(path) for path in to_stage})
        raise
