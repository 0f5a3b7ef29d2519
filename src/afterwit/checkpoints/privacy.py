"""Which changes hold what an ignored file does, and so belong in no patch or commit."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from afterwit.checkpoints import edited_copies
from afterwit.checkpoints.edited_copies import telling_lines
from afterwit.checkpoints.ledger import Ledger
from afterwit.checkpoints.moved_files import possible_old_names
from afterwit.checkpoints.object_ids import blob_id
from afterwit.checkpoints.project import Project
from afterwit.checkpoints.scan import ignored_among
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change, Version, file_changes, name_of
from afterwit.checkpoints.worktree import Worktree


def find_copies(
    ledger: Ledger, before: Snapshot, now: Snapshot, changes: Sequence[Change]
) -> set[str]:
    """Return the changed files that came from a saved ignored file, in this turn or an earlier."""
    ignored = {*before.private, *now.private}
    files = [change for change in file_changes(changes) if change.path not in ignored]
    if not files:
        return set()
    store = ledger.store
    private = {path for turn in ledger.checkpoints for path in ledger.private_paths(turn)}
    earlier = _earlier_copies(store, before, private, files)
    originals = {**before.private, **earlier}
    if not (originals or now.private):
        return set()
    return {
        *earlier,
        *_exact_copies(store, before, originals, private, files),
        *_moved_and_edited(store, originals, files),
        *edited_copies.find(store.objects, files, originals, before, now, private),
    }


def without_ignored(store: Store, changes: Sequence[Change]) -> list[Change]:
    """Return the changes without those to files that are ignored by now."""
    present = Worktree(store).statuses(change.path for change in changes if change.after)
    matched = ignored_among(store, list(present)) if present else set()
    project = Project(store.root)
    return [
        change for change in changes if change.path not in matched or project.tracks(change.path)
    ]


def _earlier_copies(
    store: Store, before: Snapshot, private: Collection[str], files: Sequence[Change]
) -> dict[str, Version]:
    """Return the files that another checkpoint holds in private.

    One that git tracks counts only while it is an exact copy.
    """
    project = Project(store.root)
    blobs = {version.blob for version in before.private.values()}
    return {
        path: old
        for path, old, _ in files
        if old and path in private and (old.blob in blobs or not project.tracks(path))
    }


def _exact_copies(
    store: Store,
    before: Snapshot,
    originals: Mapping[str, Version],
    private: Collection[str],
    files: Sequence[Change],
) -> list[str]:
    blobs = {version.blob for version in originals.values()} - {blob_id(b"")}
    copies = {path: after.blob for path, _, after in files if after and after.blob in blobs}
    if not copies:
        return []
    # A `.env` that is still the same as its example holds no secret.
    in_tree = store.objects.files(before.tree)
    public = {version.blob for path, version in in_tree.items() if path not in private}
    return [path for path, blob in copies.items() if blob not in public]


def _moved_and_edited(
    store: Store, originals: Mapping[str, Version], files: Sequence[Change]
) -> set[str]:
    """Return the new files that have the name of an original that is gone, and a line of it."""
    added_by_name: dict[str, list[str]] = {}
    for change in files:
        if not change.before:
            for name in possible_old_names(change.path):
                added_by_name.setdefault(name, []).append(change.path)
    worktree = Worktree(store)
    moved = set()
    for original, version in originals.items():
        namesakes = added_by_name.get(name_of(original))
        if not namesakes or worktree.status(original):
            continue
        lines = telling_lines(store.objects.read(version.blob))
        for path in namesakes:
            with suppress(OSError):  # Another program has just removed or locked it.
                if lines.isdisjoint(telling_lines(worktree.read(path))):
                    continue
            moved.add(path)
    return moved
