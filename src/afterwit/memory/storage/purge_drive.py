"""Taking purged notes out of one drive: its files, its index, its history and git's leftovers."""

from __future__ import annotations

import shutil
from collections.abc import Collection
from pathlib import Path

from afterwit.memory.model.drive_format import commit_message
from afterwit.memory.storage import drive, rewrite_history, sources, tombstones
from afterwit.memory.storage.eraser import Eraser
from afterwit.notes.document import Document
from afterwit.notes.folder import walk
from afterwit.notes.note import is_notes_name
from afterwit.system import files
from afterwit.system.errors import BadDrive
from afterwit.system.git import Git, TreeEntry

_LEFTOVERS = ("ORIG_HEAD", "FETCH_HEAD", "COMMIT_EDITMSG", "afterwit/index", "afterwit/next")


def erase(root: Path, purged: Collection[str], keeping: str = "") -> None:
    """Remove the notes with these tombstones for good. `keeping` is a ref that is clean."""
    eraser = Eraser(purged)
    with drive.change(root) as change:
        git = change.git
        require_rewritable(git)
        hashes = rewrite_history.rewritten(
            git, ["--all", *([f"^{keeping}"] if keeping else [])], eraser
        )
        for name, _ in walk(root):
            erase_in_file(root / name, eraser)
        _erase_in_the_index(git, eraser)
        _move_refs(git, hashes, eraser)
        prune(git)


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


def require_rewritable(git: Git) -> None:
    """Refuse where a rewrite would lose the user's work, or leave the text behind."""
    if git.resolve("refs/stash"):
        raise BadDrive(f"{git.folder} has a stash, which a purge would lose. Pop or drop it first.")
    if any((git.folder / ".git" / "worktrees").glob("*")):
        raise BadDrive(
            f"{git.folder} has other worktrees, which keep its history. Remove them first."
        )


def prune(git: Git) -> None:
    """Delete every object that no ref leads to, and the files in which git notes old ones."""
    git_folder = git.folder / ".git"
    for name in _LEFTOVERS:
        (git_folder / name).unlink(missing_ok=True)
    shutil.rmtree(git.folder / sources.WORK_FOLDER / "arriving", ignore_errors=True)
    git.run("reflog", "expire", "--expire=now", "--expire-unreachable=now", "--all")
    git.run("repack", "-a", "-d", "--quiet")
    git.run("prune", "--expire=now")
    # The graph of commits is a cache, which would name those that are gone.
    (git_folder / "objects/info/commit-graph").unlink(missing_ok=True)
    shutil.rmtree(git_folder / "objects/info/commit-graphs", ignore_errors=True)


def _erase_in_the_index(git: Git, eraser: Eraser) -> None:
    staged: dict[str, TreeEntry | None] = {}
    with git.blobs() as read:
        for row in git.paths("ls-files", "--stage", "-z"):
            about, _, path = row.partition("\t")
            mode, blob, _ = about.split()
            data = read(blob) if is_notes_name(path) else b""
            clean = eraser.file(data)
            if clean != data:
                staged[path] = TreeEntry(
                    mode, git.text("hash-object", "-w", "--stdin", stdin=clean)
                )
    if staged:
        git.stage(staged)


def _move_refs(git: Git, hashes: dict[str, str], eraser: Eraser) -> None:
    orders = []
    listing = git.text("for-each-ref", "--format=%(refname) %(objectname) %(*objectname) %(symref)")
    for ref, target, tagged, points_to in (row.split(" ") for row in listing.splitlines()):
        if tagged in hashes:  # An annotated tag is an object of its own.
            header, _, message = git.run("cat-file", "tag", target).partition(b"\n\n")
            tag = header.replace(tagged.encode(), hashes[tagged].encode(), 1)
            tag += b"\n\n" + eraser.message(message)
            hashes[target] = git.text("hash-object", "-t", "tag", "-w", "--stdin", stdin=tag)
        if target in hashes and not points_to:
            orders.append(f"update {ref} {hashes[target]} {target}\n")
    git.run("update-ref", "--stdin", stdin="".join(orders).encode())
