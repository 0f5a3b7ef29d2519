"""Syncing a drive: fetch, merge by entry and push; and again if another machine was quicker."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Callable

from afterwit.memory.storage import (
    drive,
    joining,
    purge_drive,
    rewrite_history,
    sources,
    tombstones,
    transport,
    unpushed_secrets,
)
from afterwit.memory.storage.eraser import Eraser
from afterwit.memory.storage.mounts import RemoteLink
from afterwit.notes import tree_merge
from afterwit.notes.folder import is_entry_point
from afterwit.system.errors import BadDrive, RemoteHasPurgedText, Unreachable
from afterwit.system.git import Git, TreeEntry, is_a_file
from afterwit.system.locking import locked

OnPurge = Callable[[RemoteLink, set[str]], None]

_ATTEMPTS = 12
_LOCK_TIMEOUT = 120.0
_OF_A_NEW_REPOSITORY = re.compile(r"(?i)readme.*|licen[cs]e.*|\.git\w+")
_MERGE_MESSAGE = "Merge with the remote\n\nAfterwit-Action: merge\n"


def exchange(link: RemoteLink, on_purge: OnPurge) -> str:
    """Sync a drive with its remote, and return the revision that both then have.

    `on_purge` gets the tombstones of what other machines have purged, once the drive is rid of it.
    """
    git = Git(link.root)
    refusal = None
    refused_at = None
    with locked(link.root / sources.WORK_FOLDER / "sync.lock", _LOCK_TIMEOUT):
        for attempt in range(_ATTEMPTS):
            remote = transport.fetch(link)
            if refusal and remote == refused_at:  # So it was no race.
                raise refusal
            if remote.tip:
                _check_is_a_drive(git, link, remote.tip)
            theirs = _without_purged_texts(link, remote.tip, on_purge)
            head = _take_in(link, theirs)
            if theirs != remote.tip and link.is_writable:
                command = purge_drive.force_push_command(link.root, link.url, *remote)
                raise RemoteHasPurgedText(link.url, command)
            if head == theirs or not link.is_writable:
                return head
            unpushed_secrets.refuse(git, head, theirs)
            try:
                transport.push(link, head, remote.branch)
            except Unreachable as error:
                refusal = error
                refused_at = remote
                time.sleep(random.uniform(0.05, 0.1 * (attempt + 1)))
            else:
                return head
    raise Unreachable(f"{link.url} keeps changing. Try again in a moment.")


def _without_purged_texts(link: RemoteLink, theirs: str, on_purge: OnPurge) -> str:
    """Erase on each side what the other has purged. Returns the remote's tip as it should be."""
    git = Git(link.root)
    ours = git.head()
    if not theirs or theirs == ours:
        return theirs
    here = tombstones.in_commit(git, ours)
    there = tombstones.in_commit(git, theirs)
    if not (here or there):
        return theirs
    base = git.text_or_empty("merge-base", ours, theirs) if ours else ""
    lifted = tombstones.in_commit(git, base) - (here & there)
    arrived = there - here - lifted
    standing = (here | there) - lifted
    with drive.change(link.root):
        incoming = f"{ours}..{theirs}" if ours else theirs
        clean = rewrite_history.rewritten(git, [incoming], Eraser(standing)).get(theirs, theirs)
        if clean != theirs:
            git.run("update-ref", transport.REMOTE_REF, clean)
        # Plain git, or an older afterwit, may have brought a tombstone and left its text.
        has_kept_a_text = ours and rewrite_history.rewritten(
            git, [f"{clean}..{ours}"], Eraser(standing)
        )
    if arrived or has_kept_a_text or clean != theirs:
        purge_drive.erase(link.root, standing, keeping=transport.REMOTE_REF)
    if arrived or has_kept_a_text:
        on_purge(link, standing)
    return clean


def _take_in(link: RemoteLink, theirs: str) -> str:
    """Bring the remote's commits into the drive, and return the drive's revision."""
    with drive.change(link.root) as change:
        git = change.git
        if link.is_writable:
            change.commit_hand_edits()
        ours = git.head()
        if theirs in ("", ours):
            return ours
        target = theirs
        if ours and link.is_writable:
            base = git.text_or_empty("merge-base", ours, theirs)
            if base == theirs:
                return ours
            if base != ours:
                target = _merged(git, base, ours, theirs)
            if not base:
                target = joining.without_removed(git, target, ours, theirs)
        change.advance(target)
        return target


def _check_is_a_drive(git: Git, link: RemoteLink, revision: str) -> None:
    """Refuse a remote that holds something else: a slip must not publish a memory beside code."""
    names = git.paths("ls-tree", "-z", "--name-only", revision)
    if not any(map(is_entry_point, names)) and not all(map(_OF_A_NEW_REPOSITORY.fullmatch, names)):
        raise BadDrive(
            f"{link.url} is not a memory drive: it holds other files and no MEMORY.md. "
            "Name an empty one."
        )
    if sources.FORMAT_FILE in names:
        sources.check_format(
            git.run("cat-file", "-p", f"{revision}:{sources.FORMAT_FILE}"), link.url
        )


def _merged(git: Git, base: str, ours: str, theirs: str) -> str:
    """Make a merge commit, entry by entry. Only the files that either side has changed are read."""
    our_changes = git.changes(base, ours)
    their_changes = git.changes(base, theirs)
    old = {
        each.path: TreeEntry(each.old_mode, each.old_blob) for each in our_changes + their_changes
    }
    our_tree = old | {each.path: TreeEntry(each.new_mode, each.new_blob) for each in our_changes}
    their_tree = old | {
        each.path: TreeEntry(each.new_mode, each.new_blob) for each in their_changes
    }
    our_files = _contents(git, our_tree)
    merged = tree_merge.merged(
        _contents(git, old), our_files, _contents(git, their_tree), is_live=False
    )
    entries: dict[str, TreeEntry | None] = dict.fromkeys(our_files.keys() - merged.files.keys())
    for path, data in merged.files.items():
        mode = _merged_mode(old.get(path), our_tree.get(path), their_tree.get(path))
        if data != our_files.get(path) or mode != our_tree[path].mode:
            entries[path] = TreeEntry(mode, git.text("hash-object", "-w", "--stdin", stdin=data))
    tree = git.build_tree(ours, entries, git.folder / sources.WORK_FOLDER)
    return git.with_identity().commit_tree(tree, [ours, theirs], _MERGE_MESSAGE)


def _contents(git: Git, tree: dict[str, TreeEntry]) -> dict[str, bytes]:
    with git.blobs() as read:
        return {path: read(entry.blob) for path, entry in tree.items() if is_a_file(entry.mode)}


def _merged_mode(old: TreeEntry | None, *sides: TreeEntry | None) -> str:
    """Return the mode of the first side that changed it, else the one that the file had."""
    modes = [side.mode for side in sides if side and is_a_file(side.mode)]
    changed = [mode for mode in modes if not old or mode != old.mode]
    return (changed or modes or ["100644"])[0]
