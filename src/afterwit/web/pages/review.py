"""All that waits for a person's decision: held entries, conflicts and stale entries."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afterwit.memory import policy
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.reports import Conflict
from afterwit.memory.model.revision import Revision
from afterwit.provenance.verify import verify
from afterwit.screen.locating import marked
from afterwit.system.errors import BadInput
from afterwit.web import places
from afterwit.web.outcomes import offer_to_restore, outcome_message
from afterwit.web.visit import Done, Visit

_PER_PAGE = 25
# What each family of reasons means, by the word before a reason's colon.


class HeldCard(NamedTuple):
    """What the page shows of one held entry."""

    pieces: Sequence[tuple[str, bool]]  # Its text, and whether each piece is a cause of the hold.
    reasons: Mapping[str, Sequence[str]]  # Why it is held, grouped by what that means.


def page(visit: Visit) -> Mapping[str, object]:
    """Return one page of what waits, of one kind or of all, and how many there are of each."""
    memory = visit.memory
    by_kind: dict[str, Sequence[Entry | Conflict]] = {
        "held": memory.waiting(everywhere=True),
        "conflicts": memory.conflicts(everywhere=True),
        "stale": memory.stale(),
        "hidden": memory.kept_hidden(),
    }
    kind = visit.query.get("kind", "")
    if kind and kind not in by_kind:
        raise BadInput("There is no such list.")
    kinds = [kind] if kind else ["held", "conflicts", "stale"]
    items = [(each, item) for each in kinds for item in by_kind[each]]
    # Settling the last card of the last page leads to the page before.
    number = min(visit.page_number(), max(1, math.ceil(len(items) / _PER_PAGE)))
    end = number * _PER_PAGE
    shown = items[end - _PER_PAGE : end]
    entries = [entry for _, item in shown for entry in _entries_of(item)]
    return {
        "kind": kind,
        "items": shown,
        "cards": {entry.id: _card(entry) for entry in entries if entry.is_held},
        "origins": {origin.id: origin for origin in verify(memory, entries)},
        "counts": {each: len(found) for each, found in by_kind.items()},
        "places": places.choices(visit),
        "number": number,
        "has_more": len(items) > end,
    }


def _entries_of(item: Entry | Conflict) -> Sequence[Entry]:
    return (item.older, item.newer) if isinstance(item, Conflict) else (item,)


def _card(entry: Entry) -> HeldCard:
    reasons: dict[str, list[str]] = {}
    for reason in entry.reasons:
        reasons.setdefault(policy.meaning_of(reason), []).append(reason)
    return HeldCard(list(marked(entry.whole_text)), reasons)


def _accept(visit: Visit) -> Done:
    place = places.parse(visit.field("place")) if visit.field("place") else None
    revision = Revision(visit.form.get("content"), visit.form.get("tags"), place)
    outcome = visit.memory.accept(visit.field("id"), visit.field("shown"), revision)
    scope = outcome.entry.location.scope.name or "every project"
    return outcome_message(outcome, f"Now active for {scope}")


def _reject(visit: Visit) -> Done:
    entry, notice, _ = visit.memory.reject(visit.field("id"), visit.field("shown"))
    message = f"Rejected: {entry.label}. {notice}" if notice else f"Rejected: {entry.label}"
    return Done(message, offer=offer_to_restore(visit, entry.id))


def _hide(visit: Visit) -> Done:
    entry = visit.as_shown().hide(visit.field("id"), visit.field("shown")).entry
    return Done(f"Hidden on this machine, and still in {entry.location.owner}: {entry.label}")


def _keep_both(visit: Visit) -> Done:
    memory = visit.as_shown()
    kept = memory.keep_both(visit.field("id"), visit.field("to"), only_with=visit.field("other"))
    return Done(f"Both stay: {' and '.join(entry.label for entry in kept)}")


def _confirm(visit: Visit) -> Done:
    outcome = visit.as_shown().confirm(visit.field("id"), visit.field("to"))
    return Done(f"Still true, and no longer marked: {outcome.entry.label}")


ACTIONS = {
    "accept": _accept,
    "reject": _reject,
    "hide": _hide,
    "keep-both": _keep_both,
    "confirm": _confirm,
}
