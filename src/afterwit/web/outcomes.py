"""What the page says once an entry has been changed."""

from __future__ import annotations

from afterwit.memory.model.entry import Outcome, Status
from afterwit.web.visit import Done, Offer, Visit


def outcome_message(outcome: Outcome, done: str) -> Done:
    """Return the message for a write. `done` is what to call it if nothing is amiss."""
    entry = outcome.entry
    if entry.is_held:
        return Done(f"Held for review ({', '.join(entry.reasons)}): {entry.label}", is_partial=True)
    if entry.conflicts_with:
        return Done(f"{done}: {entry.label}. It contradicts another entry; see Review.")
    if outcome.notice:
        return Done(f"{done}: {entry.label}. {outcome.notice}")
    return Done(f"{done}: {entry.label}")


def offer_to_restore(visit: Visit, entry_id: str) -> Offer | None:
    """Return the button that brings an entry back, if that can be done by its id."""
    entry = visit.memory.entries_by_id([entry_id]).get(entry_id)
    if not entry or entry.status is not Status.RETRACTED:
        return None
    fields = {"id": entry.id, "shown": entry.state, "at": visit.field("at")}
    return Offer("restore", "Bring it back", fields)
