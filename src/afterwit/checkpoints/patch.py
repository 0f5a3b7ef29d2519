"""Combining the changes of several turns, and showing them as a patch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from afterwit.checkpoints.objects import Objects
from afterwit.checkpoints.version import Change, file_changes


def combine(objects: Objects, turns: Iterable[Sequence[Change]]) -> list[Change]:
    """Return one change for each file that these turns changed.

    What the user did to a file between two turns is moved to before the first, and so out of the
    result, where that can be done cleanly.
    """
    combined: dict[str, Change] = {}
    for changes in turns:
        for change in file_changes(changes):
            before = change.before
            earlier = combined.get(change.path)
            if earlier:
                rebased = objects.merge(earlier.after, earlier.before, change.before)
                before = rebased.version if rebased.is_clean else earlier.before
            combined[change.path] = change._replace(before=before)
    return file_changes(sorted(combined.values()))


def render(objects: Objects, changes: Sequence[Change], *, as_stat: bool) -> bytes:
    """Return a patch that `git apply` takes, or with `as_stat` a summary of it."""
    old = objects.tree("", {change.path: change.before for change in changes})
    new = objects.tree("", {change.path: change.after for change in changes})
    options = ("--stat=100", "--summary") if as_stat else ("--patch", "--binary")
    return objects.git.run("diff-tree", "-r", "--find-renames", *options, old, new)
