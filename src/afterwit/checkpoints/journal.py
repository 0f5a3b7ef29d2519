"""Carrying out an undo or redo so that, however it is interrupted, the next command finishes it."""

from __future__ import annotations

from afterwit.checkpoints import branch, notifications, worktree
from afterwit.checkpoints.ledger import Ledger, Pending
from afterwit.checkpoints.messages import listed
from afterwit.system.errors import AfterwitError, Busy


def carry_out(ledger: Ledger, pending: Pending) -> None:
    ledger.pending, ledger.has_garbage = pending, True
    ledger.save()
    if missed := finish(ledger):
        raise Busy(
            f"Nothing was changed, because another program changed {listed(missed)} just now. Try again."
        )


def finish(ledger: Ledger) -> list[str]:
    """All or nothing. Returns the files that had been changed meanwhile, if it was rolled back because of them."""
    if not (pending := ledger.pending):
        return []
    try:
        missed = worktree.apply(ledger.store, ledger.changes(pending.steps))
        if pending.move and not missed:
            branch.move(ledger.store, pending.outcome.branch, *pending.move)
    except (OSError, AfterwitError):
        _roll_back(ledger, pending)
        raise
    if missed:
        _roll_back(ledger, pending)
        return missed
    notifications.announce(
        ledger.store, notifications.Item(pending.outcome.id, pending.outcome.session, pending.news)
    )
    ledger.put(pending.outcome)
    ledger.pending, ledger.finished = None, pending
    ledger.save()
    return []


def _roll_back(ledger: Ledger, pending: Pending) -> None:
    """If this fails too, it all stays pending."""
    worktree.apply(ledger.store, [step.reversed for step in ledger.changes(pending.steps)])
    ledger.pending = None
    ledger.save()
