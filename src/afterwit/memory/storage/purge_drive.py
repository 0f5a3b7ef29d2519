"""Taking purged notes out of one drive: its files, its index, its history and git's leftovers."""

from __future__ import annotations

import shlex
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from afterwit.memory.model.drive_format import commit_message
from afterwit.memory.storage import drive, rewrite_history, sources, tombstones
from afterwit.memory.storage.eraser import Eraser
from afterwit.notes.document import Document
from afterwit.notes.folder import is_notes_name, walk
from afterwit.system import files
from afterwit.system.errors import BadDrive
from afterwit.system.git import Git, TreeEntry

_LEFTOVERS = ("ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "afterwit/index", "afterwit/next")


def erase(root: Path, purged: Collection[str], keeping: str = "") -> dict[str, str]:
    """Remove the notes with these tombstones for good. `keeping` is a ref that is clean.

    Returns the refs that were moved, each with its old target.
    """
    eraser = Eraser(purged)
    with drive.change(root) as change:
        git = change.git
        require_rewritable(git)
        hashes = rewrite_history.rewritten(
            git, ["--all", *([f"^{keeping}"] if keeping else [])], eraser
        )
        for name, _ in walk(root):
            erase_in_file(root / name, eraser)
        remove_texts(root, eraser)
        _erase_in_the_index(git, eraser)
        moved = _move_refs(git, hashes, eraser)
        prune(git)
    return moved


def record(root: Path, purged: Collection[str]) -> None:
    """Commit tombstones, so that other machines erase these texts too."""
    with drive.change(root) as change:
        for name in map(tombstones.file_of, purged):
            change.write(name, Document(name, tombstones.CONTENTS))
        change.commit(commit_message("Purge an entry", "purge", "user"))


def erase_in_file(path: Path, eraser: Eraser, *, is_logbook: bool = False) -> bool:
    """Returns whether the file had a purged note."""
    data = path.read_bytes()
    clean = eraser.file(data, is_logbook=is_logbook)
    if clean != data:
        files.replace(path, clean)
    return clean != data


def remove_texts(root: Path, eraser: Eraser) -> None:
    """Delete the files that hold purged notes' lines, in a drive or in a copy of one."""
    for name, _ in walk(root, every_file=True):
        if eraser.takes(name):
            files.remove(root / name)


def require_rewritable(git: Git) -> None:
    """Refuse where a rewrite would lose the user's work, or leave the text behind."""
    if git.resolve("refs/stash"):
        raise BadDrive(
            f"{git.folder} has a stash, which erasing a purged text would lose. "
            "Pop or drop it, then try again."
        )
    if any((git.folder / ".git" / "worktrees").glob("*")):
        raise BadDrive(
            f"{git.folder} has other worktrees, which keep its history. Remove them first."
        )


def force_push_command(root: Path, remote: str, branch: str, old_tip: str) -> str:
    """Return the command that replaces a remote's branch, unless someone has pushed since."""
    lease = f"--force-with-lease={branch}:{old_tip}"
    words = ["git", "-C", str(root), "push", lease, remote, f"HEAD:{branch}"]
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def prune(git: Git) -> None:
    """Delete every object that no ref leads to, and the files in which git notes old ones."""
    git_folder = git.folder / ".git"
    for name in _LEFTOVERS:
        (git_folder / name).unlink(missing_ok=True)
    files.remove_tree(git.folder / sources.WORK_FOLDER / "arriving")
    git.run("reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")
    git.run("repack", "-a", "-d", "--quiet")
    git.run("prune", "--expire=now")
    # The graph of commits is a cache, which would name those that are gone.
    (git_folder / "objects/info/commit-graph").unlink(missing_ok=True)
    files.remove_tree(git_folder / "objects/info/commit-graphs")


def _erase_in_the_index(git: Git, eraser: Eraser) -> None:
    staged: dict[str, TreeEntry | None] = {}
    with git.blobs() as read:
        for row in git.paths("ls-files", "--stage", "-z"):
            about, _, path = row.partition("\t")
            mode, blob, _ = about.split()
            data = read(blob) if is_notes_name(path) else b""
            clean = eraser.file(data)
            if eraser.takes(path):
                staged[path] = None
            elif clean != data:
                staged[path] = TreeEntry(
                    mode, git.text("hash-object", "-w", "--stdin", stdin=clean)
                )
    if staged:
        git.stage(staged)


def _move_refs(git: Git, hashes: dict[str, str], eraser: Eraser) -> dict[str, str]:
    moved = {}
    listing = git.text("for-each-ref", "--format=%(refname) %(objectname) %(*objectname) %(symref)")
    for ref, target, tagged, points_to in (row.split(" ") for row in listing.splitlines()):
        if tagged in hashes:  # An annotated tag is an object of its own.
            header, _, message = git.run("cat-file", "tag", target).partition(b"\n\n")
            tag = header.replace(tagged.encode(), hashes[tagged].encode(), 1)
            tag += b"\n\n" + eraser.message(message)
            hashes[target] = git.text("hash-object", "-t", "tag", "-w", "--stdin", stdin=tag)
        if target in hashes and not points_to:
            moved[ref] = target
    orders = "".join(f"update {ref} {hashes[old]} {old}\n" for ref, old in moved.items())
    git.run("update-ref", "--stdin", stdin=orders.encode())
    return moved
