"""All that waits for a person's decision: held entries, conflicts and stale entries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afterwit.memory import policy
from afterwit.memory.model.entry import Entry
from afterwit.provenance.verify import Verdict, verify
from afterwit.screen.locating import marked
from afterwit.web.visit import Done, Visit

_MAX_SHOWN = 25  # Of each kind. As they are settled, the next come up.
# What each family of reasons means, by the word before a reason's colon.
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
    "dream": "A dream's model took it for a planted instruction",
    "manual": "It was held by hand",
}


class HeldCard(NamedTuple):
    """What the page shows of one held entry."""

    entry: Entry
    pieces: Sequence[tuple[str, bool]]  # Its text, and whether each piece is a cause of the hold.
    reasons: Sequence[tuple[str, str]]  # Each reason's meaning, and the reason itself.
    origin: Verdict
    replaces: str  # The text of the entry that it would supersede, if any.


def page(visit: Visit) -> Mapping[str, object]:
    """Return the first few of each kind of thing that waits, and how many there are."""
    memory = visit.memory
    held = memory.waiting(everywhere=True)
    pairs = memory.conflicts(everywhere=True)
    stale = memory.stale()
    shown = held[:_MAX_SHOWN]
    origins = verify(memory, shown)
    cards = [_card(visit, entry, origin) for entry, origin in zip(shown, origins, strict=True)]
    return {
        "held": cards,
        "pairs": pairs[:_MAX_SHOWN],
        "stale": stale[:_MAX_SHOWN],
        "counts": {"held": len(held), "pairs": len(pairs), "stale": len(stale)},
    }


def _card(visit: Visit, entry: Entry, origin: Verdict) -> HeldCard:
    return HeldCard(
        entry=entry,
        pieces=list(marked(entry.text or entry.note.content)),
        reasons=[(_meaning(reason), reason) for reason in entry.reasons],
        origin=origin,
        replaces=entry.replaces,
    )


def _meaning(reason: str) -> str:
    family, _, _ = reason.partition(":")
    return policy.EXPLANATIONS.get(reason) or _MEANINGS.get(family, "It is held")


def _accept(visit: Visit) -> Done:
    visit.memory.accept(visit.field("id"), visit.field("shown"))
    return Done("It is active now.")


def _keep_both(visit: Visit) -> Done:
    visit.memory.keep_both(visit.field("id"), visit.field("to"), only_with=visit.field("other"))
    return Done("Both stay.")


def _confirm(visit: Visit) -> Done:
    visit.memory.confirm(visit.field("id"), visit.field("to"))
    return Done("It stays, and is no longer marked.")


ACTIONS = {"accept": _accept, "keep-both": _keep_both, "confirm": _confirm}
