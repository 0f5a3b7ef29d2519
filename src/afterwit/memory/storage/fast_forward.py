"""Moving the drive's files and branch to a commit, in a way that can be finished after a crash.

Git's own checkout deletes a file before it writes it. If it were killed in between, that would
pass for a deletion by hand.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from afterwit.memory.storage import sources
from afterwit.notes.folder import signature
from afterwit.system import files
from afterwit.system.errors import BadDrive, Busy
from afterwit.system.git import Git, is_a_file

_STAGING_FOLDER = f"{sources.WORK_FOLDER}/arriving"


class _Plan(NamedTuple):
    """A move from one commit to another. It is stored as a JSON list, in this order."""

    old: str
    new: str
    deleted: list[str]
    written: list[str]
    signatures: dict[str, str]  # Of the deleted and written files, before the move.


def advance(git: Git, old: str, new: str) -> None:
    """Move the branch and the files from `old` to `new`. The caller must hold the drive's lock.

    A symbolic link arrives as a plain file that holds its target.
    """
    root = git.folder
    changes = git.changes(old, new)
    for change in changes:
        _require_inside_drive(root, change.path)
    written = [change.path for change in changes if is_a_file(change.new_mode)]
    deleted = [change.path for change in changes if not is_a_file(change.new_mode)]
    _require_nothing_in_the_way(git, written, deleted)
    _stage(git, new, written)
    signatures = {path: signature(root / path) for path in deleted + written}
    plan = _Plan(old, new, deleted, written, signatures)
    files.replace(root / sources.FAST_FORWARD_PLAN, json.dumps(plan).encode())
    finish(git)


def finish(git: Git) -> None:
    """Carry out the saved plan, if there is one. It is safe to run again after a crash."""
    root = git.folder
    plan_file = root / sources.FAST_FORWARD_PLAN
    if not plan_file.exists():
        return
    plan = _Plan(*json.loads(plan_file.read_bytes()))
    if git.head() == plan.old:
        _delete_files(root, plan)
        _move_staged_files(root, plan)
        git.run("update-ref", "-m", "afterwit", "HEAD", plan.new, plan.old)
    if plan.signatures:
        options = ("--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
        git.run("--literal-pathspecs", "reset", *options, stdin=_nul_terminated(plan.signatures))
    files.remove(plan_file)


def _require_inside_drive(root: Path, path: str) -> None:
    parts = path.replace("\\", "/").lower().split("/")
    has_unsafe_part = any(part in ("", ".", "..", ".git") for part in parts)
    target = root / path
    if has_unsafe_part or target.parent.resolve() != target.parent or root not in target.parents:
        raise BadDrive(
            f"What arrived has a file outside the drive, or behind a link: {path!r}. "
            "Nothing was changed."
        )


def _require_nothing_in_the_way(git: Git, written: list[str], deleted: list[str]) -> None:
    """Raise `Busy` if the move would overwrite or delete something that is not committed."""
    touched = set(written + deleted)
    needed_folders = {str(folder) for path in written for folder in PurePosixPath(path).parents}

    def is_in_the_way(path: PurePosixPath) -> bool:
        if str(path) in needed_folders or str(path) in touched:
            return True
        return any(str(folder) in touched for folder in path.parents)

    uncommitted = map(PurePosixPath, git.uncommitted(ignored_too=True))
    in_the_way = [path for path in uncommitted if is_in_the_way(path)]
    if in_the_way:
        raise Busy(
            f"{git.folder / min(in_the_way)} has changes that git does not have. "
            "Commit them, or move the file away."
        )


def _stage(git: Git, commit: str, paths: list[str]) -> None:
    """Write these files of a commit into the staging folder."""
    staging = git.folder / _STAGING_FOLDER
    files.remove_tree(staging)
    private = git.using(GIT_INDEX_FILE=str(git.folder / sources.WORK_FOLDER / "index"))
    private.run("read-tree", commit)
    checkout = ("checkout-index", f"--prefix={staging}/", "-z", "--stdin")
    private.run("-c", "core.symlinks=false", *checkout, stdin=_nul_terminated(paths))


def _delete_files(root: Path, plan: _Plan) -> None:
    """Delete the files that the plan names, unless they have been edited since."""
    for path in plan.deleted:
        target = root / path
        if signature(target) == plan.signatures[path]:
            with suppress(OSError):  # It may be gone already, and its folder may not be empty.
                files.remove(target)
                os.removedirs(target.parent)


def _move_staged_files(root: Path, plan: _Plan) -> None:
    """Move the staged files into place. What is in the way is kept under another name."""
    for path in plan.written:
        staged = root / _STAGING_FOLDER / path
        if not staged.exists():  # It was moved before a crash.
            continue
        target = root / path
        is_edited_since_crash = signature(target) not in ("", plan.signatures[path])
        if is_edited_since_crash or (target.is_dir() and not target.is_symlink()):
            files.move(target, target.with_name(f"{target.stem}-{plan.old[:6]}{target.suffix}"))
        target.parent.mkdir(parents=True, exist_ok=True)
        files.move(staged, target)


def _nul_terminated(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
