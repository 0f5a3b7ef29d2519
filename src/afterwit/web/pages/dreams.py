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

_PER_PAGE, _MOST_OPERATIONS = 10, 100
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 780, 14, 150


class Chart(NamedTuple):
    first: str
    latest: DreamCommit
    highest: int
    sizes: Sequence[tuple[int, int]]
    uses: Sequence[tuple[int, int]]


def history(visit: Visit) -> Mapping[str, object]:
    dreams, end = Dreams(visit.memory), visit.page_number() * _PER_PAGE
    every = dreams.history()
    changed = [each for each in every if each.has_changed_something]
    reports = [
        (each, dreams.report_of(each, _MOST_OPERATIONS).split("\n")[2:])
        for each in changed[end - _PER_PAGE : end]
    ]
    return {"reports": reports, "chart": _chart(every), "has_more": len(changed) > end}


def _chart(dreams: Sequence[DreamCommit]) -> Chart | None:
    days = sorted(
        {day_number(each.day): each for each in reversed(dreams) if day_number(each.day)}.items()
    )
    if not days:
        return None
    (start, first), (end, latest) = days[0], days[-1]
    most = max(2, *(max(each.size, each.used) for _, each in days))
    step = 2 * 10 ** max(0, int(math.log10(most)) - 1)
    highest = math.ceil(most / step) * step

    def point(day: int, count: int) -> tuple[int, int]:
        across = (day - start) / (end - start) if end > start else 1
        return round(_LEFT + (_RIGHT - _LEFT) * across), round(
            _BOTTOM - (_BOTTOM - _TOP) * count / highest
        )

    return Chart(
        first.day,
        latest,
        highest,
        [point(d, e.size) for d, e in days],
        [point(d, e.used) for d, e in days],
    )


def _dream(visit: Visit) -> Done:
    done = Dreams(visit.memory).dream()
    return Done(
        " ".join([f"{journal.summary(done.operations).capitalize()}.", *visit.memory.notices])
    )


def _revert(visit: Visit) -> Done:
    Dreams(visit.memory).revert(visit.field("id"))
    return Done("Taken back. Later dreams will leave those entries alone.")


ACTIONS = {"dream": _dream, "revert": _revert}
