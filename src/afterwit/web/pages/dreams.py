"""The dreams so far, and how the memory has grown and been used."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afterwit.dream import journal
from afterwit.dream.journal import DreamCommit
from afterwit.dream.service import Dreams
from afterwit.notes.dates import day_number
from afterwit.web.visit import Done, Visit

_PER_PAGE = 10
_MAX_OPERATIONS = 100  # Of each dream.
# The edges of the chart's plot, as `dreams.html` draws them.
_LEFT = 56
_RIGHT = 780
_TOP = 14
_BOTTOM = 150


class Chart(NamedTuple):
    """The memory's size and use at each dream, as points to draw."""

    first: str  # The first day.
    latest: DreamCommit
    highest: int  # The count at the top of the axis.
    sizes: Sequence[tuple[int, int]]
    uses: Sequence[tuple[int, int]]


def page(visit: Visit) -> Mapping[str, object]:
    """Return the chart, and one page of the reports of the dreams that changed something."""
    dreams = Dreams(visit.memory)
    end = visit.page_number() * _PER_PAGE
    commits = dreams.history()
    changed = [commit for commit in commits if commit.has_changed_something]
    reports = []
    for commit in changed[end - _PER_PAGE : end]:
        lines = dreams.report_of(commit, _MAX_OPERATIONS).split("\n")
        reports.append((commit, lines[2:]))  # The card has a heading of its own.
    return {"reports": reports, "chart": _chart(commits), "has_more": len(changed) > end}


def _chart(commits: Sequence[DreamCommit]) -> Chart | None:
    """Return a chart with the last dream of each day. The commits come newest first."""
    by_day = {}
    for commit in reversed(commits):
        day = day_number(commit.day)
        if day:
            by_day[day] = commit
    if not by_day:
        return None
    days = sorted(by_day)
    first_day = days[0]
    last_day = days[-1]
    highest = _axis_top(max(max(commit.size, commit.used) for commit in by_day.values()))

    def point(day: int, count: int) -> tuple[int, int]:
        across = 1.0
        if last_day > first_day:
            across = (day - first_day) / (last_day - first_day)
        x = _LEFT + (_RIGHT - _LEFT) * across
        y = _BOTTOM - (_BOTTOM - _TOP) * count / highest
        return round(x), round(y)

    return Chart(
        first=by_day[first_day].day,
        latest=by_day[last_day],
        highest=highest,
        sizes=[point(day, by_day[day].size) for day in days],
        uses=[point(day, by_day[day].used) for day in days],
    )


def _axis_top(count: int) -> int:
    """Return a round number of at least `count`. It is even, since its half is labelled too."""
    count = max(2, count)
    step: int = 2 * 10 ** max(0, int(math.log10(count)) - 1)
    return math.ceil(count / step) * step


def _dream(visit: Visit) -> Done:
    result = Dreams(visit.memory).dream()
    summary = journal.summary(result.operations).capitalize()
    return Done(" ".join([f"{summary}.", *visit.memory.notices]))


def _revert(visit: Visit) -> Done:
    Dreams(visit.memory).revert(visit.field("id"))
    return Done("Taken back. Later dreams will leave those entries alone.")


ACTIONS = {"dream": _dream, "revert": _revert}
