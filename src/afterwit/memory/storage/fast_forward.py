"""Moving the drive's files and branch to a commit from elsewhere, in a way that can be finished after a crash.

Git's own checkout deletes a file before it writes it. Killed in between, that would pass for a deletion by hand.
"""

from __future__ import annotations

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from afterwit.memory.storage import sources
from afterwit.notes.folder import signature
from afterwit.system import files
from afterwit.system.errors import BadDrive, Busy
from afterwit.system.git import Git, is_a_file


class _Plan(NamedTuple):
    old: str
    new: str
    gone: list[str]
    come: list[str]
    signatures: dict[str, str]  # Of the files that are replaced, as they were found.


def advance(git: Git, old: str, new: str) -> None:
    """Only under the drive's lock. A link arrives as a plain file that holds its target."""
    root, work = git.folder, git.folder / sources.WORK_FOLDER
    changes = git.changes(old, new)
    come = [each.path for each in changes if is_a_file(each.new_mode)]
    gone = [each.path for each in changes if not is_a_file(each.new_mode)]
    for path in (each.path for each in changes):
        _check(root, path)
    touched, folders = (
        {*come, *gone},
        {str(folder) for path in come for folder in PurePosixPath(path).parents},
    )
    unsaved = (PurePosixPath(path) for path in git.uncommitted(ignored_too=True))
    if in_the_way := [
        p for p in unsaved if str(p) in folders or not touched.isdisjoint(map(str, (p, *p.parents)))
    ]:
        raise Busy(
            f"{root / min(in_the_way)} has changes that git does not have. Commit them, or move the file away."
        )
    shutil.rmtree(work / "arriving", ignore_errors=True)
    private = git.using(GIT_INDEX_FILE=str(work / "index"))
    private.run("read-tree", new)
    export = (
        "-c",
        "core.symlinks=false",
        "checkout-index",
        f"--prefix={work / 'arriving'}/",
        "-z",
        "--stdin",
    )
    private.run(*export, stdin=b"".join(os.fsencode(path) + b"\0" for path in come))
    plan = _Plan(old, new, gone, come, {path: signature(root / path) for path in (*gone, *come)})
    files.replace(root / sources.ARRIVAL, json.dumps(plan).encode())
    finish(git)


def finish(git: Git) -> None:
    root, work = git.folder, git.folder / sources.WORK_FOLDER
    if not (root / sources.ARRIVAL).exists():
        return
    plan = _Plan(*json.loads((root / sources.ARRIVAL).read_bytes()))
    if git.head() == plan.old:
        for path in plan.gone:
            if signature(root / path) == plan.signatures[path]:
                with suppress(OSError):  # It is gone already, and so may its folder be.
                    (root / path).unlink()
                    os.removedirs((root / path).parent)
        for path in (path for path in plan.come if (work / "arriving" / path).exists()):
            is_edited = signature(target := root / path) not in (
                "",
                plan.signatures[path],
            )  # Since the crash.
            if is_edited or (target.is_dir() and not target.is_symlink()):
                target.replace(target.with_name(f"{target.stem}-{plan.old[:6]}{target.suffix}"))
            target.parent.mkdir(parents=True, exist_ok=True)
            (work / "arriving" / path).replace(target)
        git.run("update-ref", "-m", "afterwit", "HEAD", plan.new, plan.old)
    if paths := b"".join(os.fsencode(path) + b"\0" for path in plan.signatures):
        git.run(
            "--literal-pathspecs",
            "reset",
            "--quiet",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
            stdin=paths,
        )
    (root / sources.ARRIVAL).unlink()


def _check(root: Path, path: str) -> None:
    parts = path.replace("\\", "/").lower().split("/")
    folder = (root / path).parent
    if (
        {"", ".", "..", ".git"}.intersection(parts)
        or folder.resolve() != folder
        or root not in (root / path).parents
    ):
        raise BadDrive(
            f"What arrived has a file outside the drive, or behind a link: {path!r}. Nothing was changed."
        )
