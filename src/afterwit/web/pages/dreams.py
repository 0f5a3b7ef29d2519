"""The dreams so far, and how the memory has grown and been used."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afterwit.dream import journal
from afterwit.dream.journal import DreamCommit
from afterwit.dream.service import Dreams
from afterwit.notes import procedure
from afterwit.notes.dates import day_number
from afterwit.system.errors import UnknownId
from afterwit.web.visit import Done, Visit

_PER_PAGE = 10
_OPERATIONS_IN_A_CARD = 20
_OPERATIONS_PER_PAGE = 100
_CSS_CLASSES = {"-": "removed", "!": "removed", "+": "added"}
_ENTRY_LINE = re.compile(r"  (?P<sign>\S) (?P<id>[0-9a-f]{12})  (?P<text>.*?)(?:  <.*>)?")
_HELD_TEXT = "(see `afterwit review`)"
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


class Line(NamedTuple):
    """A line of a report."""

    kind: str  # Its CSS class.
    text: str
    sign: str = ""
    id: str = ""
    status: str = ""  # Of an entry that the dream held: what it is now.


class Report(NamedTuple):
    """Some of a dream's operations."""

    dream: DreamCommit
    lines: Sequence[Line]
    total: int
    has_more: bool


def page(visit: Visit) -> Mapping[str, object]:
    """Return the chart, and one page of the reports of the dreams that changed something."""
    dreams = Dreams(visit.memory)
    end = visit.page_number() * _PER_PAGE
    commits = dreams.history()
    changed = [commit for commit in commits if commit.has_changed_something]
    shown = changed[end - _PER_PAGE : end]
    reports = [_report(visit, commit, 0, _OPERATIONS_IN_A_CARD) for commit in shown]
    return {
        "reports": reports,
        "chart": _chart(commits),
        "has_more": len(changed) > end,
        "disagreements": dreams.disagreements(),
    }


def report_page(visit: Visit) -> Mapping[str, object]:
    """Return one page of one dream's operations."""
    end = visit.page_number() * _OPERATIONS_PER_PAGE
    commit = _named(visit, visit.query.get("id", ""))
    return {"report": _report(visit, commit, end - _OPERATIONS_PER_PAGE, end)}


def _named(visit: Visit, revision: str) -> DreamCommit:
    for commit in Dreams(visit.memory).history():
        if commit.revision == revision:
            return commit
    raise UnknownId("The drive has no such dream.")


def _report(visit: Visit, commit: DreamCommit, start: int, end: int) -> Report:
    """Return part of a report, with the text of the held entries that its commit only names."""
    paragraphs, total = Dreams(visit.memory).operations_of(commit, start, end)
    lines = [_line(text) for paragraph in paragraphs for text in paragraph.split("\n")]
    held = visit.memory.entries_by_id({line.id for line in lines if line.text == _HELD_TEXT})

    def with_text(line: Line) -> Line:
        if line.text != _HELD_TEXT:
            return line
        entry = held.get(line.id)
        if not entry:
            return line._replace(
                text="(It was held, and this machine does not have its text.)", id=""
            )
        return line._replace(text=procedure.headline(entry.note), status=entry.status.value)

    return Report(commit, list(map(with_text, lines)), total, total > end)


def _line(text: str) -> Line:
    parts = _ENTRY_LINE.fullmatch(text)
    if not parts:
        return Line("place", text)
    return Line(_CSS_CLASSES.get(parts["sign"], "same"), parts["text"], parts["sign"], parts["id"])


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
    commit = _named(visit, visit.field("id"))
    Dreams(visit.memory).revert(commit.revision)
    return Done(
        f"Taken back: the dream of {commit.day} ({commit.summary}). "
        "Later dreams will leave those entries alone."
    )


ACTIONS = {"dream": _dream, "revert": _revert}
