"""Undoing or redoing a turn only while it is as a person was shown it."""

from __future__ import annotations

from typing import NamedTuple

from afterwit.checkpoints.ledger import Checkpoint
from afterwit.system.errors import Changed, NeedsForce
from afterwit.system.fingerprint import fingerprint


class Shown(NamedTuple):
    """What the person saw."""

    state: str  # From `state_of`.
    warning: str = ""  # From `name_of`, for the one refusal that they have chosen to override.

    def require(self, turn: Checkpoint) -> None:
        """Raise unless the turn is still in that state."""
        if state_of(turn) == self.state:
            return
        if turn.is_undone:
            present = "It is now undone."
        elif turn.toggled:
            present = "It was undone and redone, and now stands."
        else:
            present = "It has gone on since, and now has other changes."
        raise Changed(f"Nothing was done, because the turn {turn.id} has changed. {present}")


def state_of(turn: Checkpoint) -> str:
    """Return a fingerprint that changes when a turn goes on, is undone or is redone."""
    return fingerprint(turn.id, turn.changes, turn.is_undone, turn.toggled)


def name_of(warning: NeedsForce) -> str:
    """Return a fingerprint of a refusal, which changes with its cause and its files."""
    return fingerprint(str(warning))
