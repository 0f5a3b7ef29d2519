"""Refusing an operation that an entry's status does not allow."""

from __future__ import annotations

from afterwit.memory.model.entry import Entry, Status
from afterwit.system.errors import WrongStatus

ACTIVATING_COMMANDS = {
    Status.PROPOSED: "approve",
    Status.QUARANTINED: "release",
    Status.RETRACTED: "restore",
}


def require_status(entry: Entry, done: str, *allowed: Status) -> Entry:
    """Return the entry if it has one of these statuses. `done` is what cannot be done otherwise."""
    if entry.status in allowed:
        return entry
    advice = "There is nothing to do."
    if not entry.is_active:
        advice = f"`afterwit {ACTIVATING_COMMANDS[entry.status]} {entry.id}` makes it active."
    raise WrongStatus(f"{entry.id} is {entry.status.value}, so it cannot be {done}. {advice}")
