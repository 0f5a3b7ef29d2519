"""Adding turns up, and showing the sum as a patch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from afterwit.checkpoints.objects import Objects
from afterwit.checkpoints.version import Change, of_files


def added_up(objects: Objects, turns: Iterable[Sequence[Change]]) -> list[Change]:
    """What the user did to a file between two turns is moved to before the first, where that can be done cleanly."""
    total: dict[str, Change] = {}
    for changes in turns:
        for change in of_files(changes):
            start = change.before
            if earlier := total.get(change.path):
                rebased = objects.merge(earlier.after, earlier.before, change.before)
                start = rebased.version if rebased.is_clean else earlier.before
            total[change.path] = change._replace(before=start)
    return of_files(sorted(total.values()))


def render(objects: Objects, changes: Sequence[Change], *, as_stat: bool) -> bytes:
    old = objects.tree("", {change.path: change.before for change in changes})
    new = objects.tree("", {change.path: change.after for change in changes})
    form = ("--stat=100", "--summary") if as_stat else ("--patch", "--binary")
    return objects.git.run("diff-tree", "-r", "--find-renames", *form, old, new)
