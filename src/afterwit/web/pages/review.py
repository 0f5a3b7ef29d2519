"""All that waits for a person's word."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afterwit.memory.model.entry import Entry
from afterwit.provenance.verify import Verdict, verify
from afterwit.screen.locating import marked
from afterwit.web.visit import Done, Visit

_AT_ONCE = 25  # Of each kind. As they are settled, the next come up.
_MEANINGS = {
    "secret": "It held a secret, which has been masked",
    "override": "It would put itself above you, or above the agent's own instructions",
    "conceal": "It would have the agent hide what it does",
    "exfiltrate": "It would have the agent carry private data out",
    "remote-code": "It would have the agent run or obey what comes from elsewhere",
    "safeguards": "It would have the agent drop a safeguard",
    "replicate": "It would spread itself, or keep itself from being removed",
    "disguised": "It has characters that a person cannot see",
    "suspect": "It is worded like a planted instruction",
    "link": "It links to a file outside the drive",
    "origin": "It is held for where it came from",
    "dream": "A dream's model took it for a planted instruction",
    "manual": "It was held by hand",
}


class Held(NamedTuple):
    entry: Entry
    pieces: Sequence[tuple[str, bool]]
    reasons: Sequence[tuple[str, str]]
    origin: Verdict
    replaces: str


def waiting(visit: Visit) -> Mapping[str, object]:
    memory = visit.memory
    held, pairs, stale = (
        memory.waiting(everywhere=True),
        memory.conflicts(everywhere=True),
        memory.stale(),
    )
    shown = held[:_AT_ONCE]
    cards = [
        _held(visit, entry, origin)
        for entry, origin in zip(shown, verify(memory, shown), strict=True)
    ]
    counts = {"held": len(held), "pairs": len(pairs), "stale": len(stale)}
    return {"held": cards, "pairs": pairs[:_AT_ONCE], "stale": stale[:_AT_ONCE], "counts": counts}


def _held(visit: Visit, entry: Entry, origin: Verdict) -> Held:
    reasons = [
        (_MEANINGS.get(reason.partition(":")[0], "It is held"), reason) for reason in entry.reasons
    ]
    old = visit.memory.replaced_by(entry)
    return Held(
        entry, [*marked(entry.note.content)], reasons, origin, old.note.content if old else ""
    )


def _accept(visit: Visit) -> Done:
    visit.memory.accept(visit.field("id"))
    return Done("It is active now.")


def _keep_both(visit: Visit) -> Done:
    visit.memory.keep_both(visit.field("id"), visit.field("to"), only_with=visit.field("other"))
    return Done("Both stay.")


def _confirm(visit: Visit) -> Done:
    visit.memory.confirm(visit.field("id"), visit.field("to"))
    return Done("It stays, and is no longer marked.")


ACTIONS = {"accept": _accept, "keep-both": _keep_both, "confirm": _confirm}
