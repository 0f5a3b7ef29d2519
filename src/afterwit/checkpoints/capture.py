"""Taking a snapshot: bringing the store's index up to date with the project folder."""

import os
import stat
import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from afterwit.checkpoints.ignored_files import IgnoredFiles
from afterwit.checkpoints.project import Project
from afterwit.checkpoints.scan import Scan
from afterwit.checkpoints.snapshot import Snapshot, usual_mode
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import is_within, name_of, parents
from afterwit.checkpoints.worktree import Worktree
from afterwit.system.errors import Declined, GitFailed

_LATEST_FILE = "latest.json"
# A refusal is remembered, because finding out that a project is too large takes seconds.
_REFUSAL_FILE = "refusal.json"
_REFUSAL_SECONDS = 3600
_RECENT_SECONDS = 2
_MAX_RECENT = 1000
_BLOCK_BYTES = 4096  # The least that a file takes on a disk.
_DAMAGED_INDEX_ERRORS = ("index file corrupt", "index file smaller", "invalid object")


class _Latest(NamedTuple):
    """What one snapshot leaves for the next. It is stored as a list, so the order is fixed.

    It is written before the index, so a kill in between loses nothing.
    """

    umask: int | None = None
    modes: Mapping[str, int] = {}
    # Paths to look at again: git goes by whole seconds, and would miss a `chmod` in the second of
    # the last change.
    recent: Sequence[str] = ()
    crowded: Mapping[str, str] = {}  # See `Scan.crowded`.
    rules_changed: bool = False  # The ignore rules, since ignored files last left the index.


class Capture(NamedTuple):
    """A new snapshot, and what it did to the store."""

    snapshot: Snapshot
    bytes_added: int
    left_garbage: bool


def take(store: Store, starts: Sequence[Snapshot] | None, *, in_hook: bool = False) -> Capture:
    """Take a snapshot of the project folder.

    At the start of a turn `starts` is None. Later it holds the snapshots at which the running
    turns began, and what was ignored or skipped in those stays out of the tree.
    """
    if not store.root.is_dir():
        raise Declined(f"{store.root} is gone. Make that folder again, and undo can fill it.")
    refused_at, refusal_key, refusal = store.read(_REFUSAL_FILE) or (0, "", "")
    is_recent = 0 <= time.time() - refused_at < _REFUSAL_SECONDS
    if in_hook and starts is None and is_recent and refusal_key == _refusal_key(store):
        raise Declined(refusal)
    try:
        return _take(store, starts, in_hook=in_hook)
    except Declined as error:
        store.write(_REFUSAL_FILE, (time.time(), _refusal_key(store), str(error)))
        raise
    except GitFailed as error:
        if not any(message in str(error) for message in _DAMAGED_INDEX_ERRORS):
            raise
    store.index.unlink(missing_ok=True)  # It is only ever a cache.
    return _take(store, starts, in_hook=in_hook)


def _refusal_key(store: Store) -> str:
    """Return a value that changes when the user does what a refusal advises."""
    gitignore = store.root / ".gitignore"
    modified = gitignore.stat().st_mtime_ns if gitignore.exists() else ""
    return f"{store.options} {modified}"


def _take(store: Store, starts: Sequence[Snapshot] | None, *, in_hook: bool) -> Capture:
    is_turn_start = starts is None
    project = Project(store.root)
    stored = store.read(_LATEST_FILE)
    latest = _Latest(*stored) if stored else _Latest()

    excludes_changed = _copy_exclude_rules(store, project)
    scan = Scan(store, project, latest.crowded, in_hook=in_hook)
    rules_changed = excludes_changed or latest.rules_changed or _has_changed_gitignore(scan)
    if not rules_changed:
        scan.ignore(scan.newly_ignored)
    elif is_turn_start:
        scan.ignore({*scan.newly_ignored, *_ignored_files_in_index(store, project)})
    else:
        # The turn itself may have made them ignored, and what it did to them can still be undone.
        scan.changed |= scan.newly_ignored
    uncovered = {path for start in starts or () for path in start.uncovered}
    if uncovered:
        new_files = [path for path in scan.changed if path not in scan.indexed]
        scan.ignore([path for path in new_files if is_within(path, uncovered)])
    _fit_into_store(store, scan, is_turn_start=is_turn_start)

    umask = latest.umask
    if umask is None:
        umask = _likeliest_umask(scan)
    branch = project.branch
    maybe_emptied = {parent for path in scan.gone for parent in parents(path)}
    statuses = Worktree(store).statuses([*latest.recent, *maybe_emptied])
    statuses |= scan.new_folders
    statuses |= scan.changed
    modes = _unusual_modes(umask, latest.modes, statuses, scan.gone)
    for_next_time = _Latest(
        umask=umask,
        modes=modes,
        recent=_recently_changed(statuses),
        crowded=scan.crowded,
        rules_changed=rules_changed and not is_turn_start,
    )
    if list(for_next_time) != stored:
        store.write(_LATEST_FILE, for_next_time)

    ignored_files = IgnoredFiles(store, scan, starts or ())
    head = stash = ""
    if store.options.mode == "branch":
        head = project.commit_at("HEAD")
        stash = project.commit_at("refs/stash")
    snapshot = Snapshot(
        tree=_write_tree(store, scan),
        umask=umask,
        modes=modes,
        folders=_folders_among({*scan.new_folders, *maybe_emptied}, statuses),
        ignored=sorted(scan.ignored),
        skipped=scan.skipped,
        has_git=bool(project.git),
        branch=branch,
        head=head,
        stash=stash,
        private=ignored_files.private,
        watched=ignored_files.watched,
        tip=project.tip,
    )
    left_garbage = bool(scan.indexed or scan.gone or ignored_files.bytes_added)
    return Capture(snapshot, scan.size + ignored_files.bytes_added, left_garbage)


def _copy_exclude_rules(store: Store, project: Project) -> bool:
    """Give the store the project's exclude rules, and return whether they have changed."""
    rules = project.exclude_rules.encode("utf-8", "surrogateescape")
    copy = store.folder / "info/exclude"
    old_rules = copy.read_bytes() if copy.exists() else b""
    if rules == old_rules:
        return False
    copy.write_bytes(rules)
    return True


def _has_changed_gitignore(scan: Scan) -> bool:
    return any(name_of(path) == ".gitignore" for path in (*scan.changed, *scan.gone))


def _ignored_files_in_index(store: Store, project: Project) -> list[str]:
    """Return the saved files that an ignore rule matches and the project's git does not track."""
    matched = store.git_for_rules.paths(
        "ls-files", "--cached", "--ignored", "--exclude-standard", "-z"
    )
    return [path for path in matched if not project.tracks(path)]


def _fit_into_store(store: Store, scan: Scan, *, is_turn_start: bool) -> None:
    """Keep the snapshot under the store's size limit.

    Before a turn, a project that is too large is declined. A turn that has run must stay undoable,
    so the largest files that it wrote are skipped instead.
    """
    costs = {path: status.st_size + _BLOCK_BYTES for path, status in scan.changed.items()}
    total = sum(costs.values())
    limit = store.options.max_store_bytes
    if total <= limit:
        return
    if is_turn_start:
        raise Declined(
            f"{store.root} holds more than a store may. Name the bulk of it in a .gitignore, or "
            "raise `checkpoints.max_store_mb`."
        )
    largest_first = sorted(costs, key=lambda path: costs[path], reverse=True)
    for path in largest_first:
        if total <= limit // 2:
            break
        total -= costs[path]
        del scan.changed[path]
        scan.gone.append(path)
        scan.skipped[path] = "the store has no room for it"


def _likeliest_umask(scan: Scan) -> int:
    """Return the umask that explains most files. Each exception is stored with every snapshot."""
    files = (status for status in scan.changed.values() if stat.S_ISREG(status.st_mode))
    counts = Counter(status.st_mode & 0o666 for status in files)
    commonest = max(counts, key=lambda mode: counts[mode], default=0o644)
    execute_bits = (commonest & 0o444) >> 2  # Whoever may read may also execute.
    return 0o777 & ~(commonest | execute_bits | stat.S_IRWXU)


def _unusual_modes(
    umask: int,
    known: Mapping[str, int],
    statuses: Mapping[str, os.stat_result],
    gone: Sequence[str],
) -> dict[str, int]:
    """Return the modes that the umask does not give: those `known` so far, brought up to date."""
    outdated = {*gone, *statuses}
    modes = {path: mode for path, mode in known.items() if path not in outdated}
    for path, status in statuses.items():
        mode = status.st_mode
        if not stat.S_ISLNK(mode) and mode != usual_mode(mode, umask):
            modes[path] = mode
    return modes


def _recently_changed(statuses: Mapping[str, os.stat_result]) -> list[str]:
    since = time.time() - _RECENT_SECONDS
    recent = sorted(path for path, status in statuses.items() if status.st_ctime > since)
    return recent[:_MAX_RECENT]


def _folders_among(paths: Iterable[str], statuses: Mapping[str, os.stat_result]) -> list[str]:
    existing = (path for path in paths if path in statuses)
    return sorted(path for path in existing if stat.S_ISDIR(statuses[path].st_mode))


def _write_tree(store: Store, scan: Scan) -> str:
    """Apply the scan to the store's index, and return the id of the resulting tree."""
    _update_index(store, scan.gone, "--force-remove")
    _update_index(store, scan.changed, "--add", "--remove", "--replace")
    return store.git.write_index()


def _update_index(store: Store, paths: Collection[str], *options: str) -> None:
    if paths:
        listing = os.fsencode("".join(f"{path}\0" for path in sorted(paths)))
        store.git.run("update-index", *options, "-z", "--stdin", stdin=listing)
