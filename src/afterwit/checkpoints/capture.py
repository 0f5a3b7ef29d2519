"""Taking a snapshot: bringing the store's index up to date with the project folder."""

from __future__ import annotations

import os
import stat
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from afterwit.checkpoints.project import Project
from afterwit.checkpoints.scan import Survey
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import is_within, parents
from afterwit.checkpoints.worktree import Worktree
from afterwit.system.errors import Declined, GitFailed

_FILE = "latest.json"
_REFUSAL, _REFUSAL_LASTS = (
    "refusal.json",
    3600,
)  # Finding out that a project is too large takes seconds.
_MAX_RECENT = 1000
_BLOCK = 4096  # The least that a file takes on a disk.
_SIGNS_OF_DAMAGE = ("index file corrupt", "index file smaller", "invalid object")


class _Latest(NamedTuple):
    """What one snapshot leaves for the next. It is written before the index, so a kill in between loses nothing."""

    umask: int | None = None
    modes: Mapping[str, int] = {}
    recent: Sequence[
        str
    ] = ()  # Git goes by whole seconds, and would miss a `chmod` in the second of the last change.
    crowded: Mapping[str, str] = {}
    rules_changed: bool = False  # Since the index was last cleared of ignored files.


class Taken(NamedTuple):
    snapshot: Snapshot
    bytes_added: int
    left_garbage: bool


def take(store: Store, unknown: Collection[str] | None, *, in_hook: bool = False) -> Taken:
    """At the start of a turn `unknown` is None. Later it is what was ignored or skipped then, which stays unsaved."""
    if not store.root.is_dir():
        raise Declined(f"{store.root} is gone. Make that folder again, and undo can fill it.")
    when, mark, refusal = store.read(_REFUSAL) or (0, "", "")
    if in_hook and unknown is None and time.time() - when < _REFUSAL_LASTS and mark == _mark(store):
        raise Declined(refusal)
    try:
        return _take(store, unknown, in_hook=in_hook)
    except Declined as error:
        store.write(_REFUSAL, (time.time(), _mark(store), str(error)))
        raise
    except GitFailed as error:
        if not any(sign in str(error) for sign in _SIGNS_OF_DAMAGE):
            raise
    store.index.unlink(missing_ok=True)  # It is only ever a cache.
    return _take(store, unknown, in_hook=in_hook)


def _mark(store: Store) -> str:
    """Changes when the user does what a refusal advises."""
    rules = store.root / ".gitignore"
    return f"{store.options} {rules.stat().st_mtime_ns if rules.exists() else ''}"


def _take(store: Store, unknown: Collection[str] | None, *, in_hook: bool) -> Taken:
    project, stored = Project(store.root), store.read(_FILE)
    latest = _Latest(*stored or ())
    rules_changed = _copy_exclude_rules(store, project) or latest.rules_changed
    survey = Survey(store, project, latest.crowded, in_hook=in_hook)
    rules_changed |= any(
        path.rpartition("/")[2] == ".gitignore" for path in (*survey.changed, *survey.gone)
    )

    if unknown is None and rules_changed:
        listed = store.git.paths("ls-files", "--cached", "--ignored", "--exclude-standard", "-z")
        _leave_out(
            survey, {*survey.now_ignored, *(path for path in listed if not project.tracks(path))}
        )
    elif (
        rules_changed
    ):  # The turn itself may have made them ignored, and what it did to them can still be undone.
        survey.changed |= survey.now_ignored
    else:
        _leave_out(survey, survey.now_ignored)
    if unknown:
        new = [
            path
            for path in survey.changed
            if path not in survey.indexed and is_within(path, unknown)
        ]
        _leave_out(survey, new)
    _fit(store, survey, is_a_start=unknown is None)

    umask = _likeliest_umask(survey) if latest.umask is None else latest.umask
    snapshot = Snapshot("", umask, ignored=sorted(survey.ignored), skipped=survey.skipped)
    snapshot = snapshot._replace(has_git=bool(project.git), branch=project.branch)
    worktree = Worktree(store)
    emptied = {parent for path in survey.gone for parent in parents(path)}
    seen = {
        path: status for path in (*latest.recent, *emptied) if (status := worktree.status(path))
    }
    seen |= {**survey.new_folders, **survey.changed}
    modes = _modes(snapshot, latest.modes, seen, survey.gone)
    recent = sorted(path for path, status in seen.items() if time.time() - status.st_ctime < 2)[
        :_MAX_RECENT
    ]
    now = _Latest(umask, modes, recent, survey.crowded, rules_changed and unknown is not None)
    if list(now) != stored:
        store.write(_FILE, now)
    folders = sorted(
        path
        for path in {*survey.new_folders, *emptied}
        if path in seen and stat.S_ISDIR(seen[path].st_mode)
    )
    if store.options.mode == "branch":
        snapshot = snapshot._replace(
            head=project.commit_at("HEAD"), stash=project.commit_at("refs/stash")
        )
    snapshot = snapshot._replace(tree=_tree(store, survey), modes=modes, folders=folders)
    return Taken(snapshot, survey.size, bool(survey.indexed or survey.gone))


def _fit(store: Store, survey: Survey, *, is_a_start: bool) -> None:
    """A turn that has run must stay undoable, so of what it wrote the largest files are skipped."""
    costs = {path: status.st_size + _BLOCK for path, status in survey.changed.items()}
    total, cap = sum(costs.values()), store.options.max_store_bytes
    if is_a_start and total > cap:
        raise Declined(
            f"{store.root} holds more than a store may. Name the bulk of it in a .gitignore, or raise "
            "`checkpoints.max_store_mb`."
        )
    for path in sorted(costs, key=costs.__getitem__, reverse=True) if total > cap else ():
        if total > cap // 2:
            total -= costs[path]
            del survey.changed[path]
            survey.gone.append(path)
            survey.skipped[path] = "the store has no room for it"


def _leave_out(survey: Survey, paths: Collection[str]) -> None:
    for path in paths:
        survey.changed.pop(path, None)
    survey.gone += paths
    survey.ignored += paths


def _modes(
    snapshot: Snapshot,
    known: Mapping[str, int],
    seen: Mapping[str, os.stat_result],
    gone: Sequence[str],
) -> dict[str, int]:
    outdated = {*gone, *seen}
    modes = {path: mode for path, mode in known.items() if path not in outdated}
    for path, status in seen.items():
        if not stat.S_ISLNK(status.st_mode) and status.st_mode != snapshot.usual_mode(
            status.st_mode
        ):
            modes[path] = status.st_mode
    return modes


def _tree(store: Store, survey: Survey) -> str:
    for paths, options in (
        (survey.gone, ["--force-remove"]),
        (survey.changed, ["--add", "--remove", "--replace"]),
    ):
        if paths:
            listing = os.fsencode("".join(f"{path}\0" for path in sorted(paths)))
            store.git.run("update-index", *options, "-z", "--stdin", stdin=listing)
    return store.git.write_index()


def _copy_exclude_rules(store: Store, project: Project) -> bool:
    """Returns whether they have changed."""
    rules, copy = (
        project.exclude_rules.encode("utf-8", "surrogateescape"),
        store.folder / "info/exclude",
    )
    if is_new := rules != (copy.read_bytes() if copy.exists() else b""):
        copy.write_bytes(rules)
    return is_new


def _likeliest_umask(survey: Survey) -> int:
    """The one that explains most files, since each exception is written down with every snapshot."""
    modes = Counter(
        status.st_mode & 0o666 for status in survey.changed.values() if stat.S_ISREG(status.st_mode)
    )
    ((commonest, _),) = modes.most_common(1) or [(0o644, 0)]
    return 0o777 & ~(commonest | (commonest & 0o444) >> 2 | 0o700)
