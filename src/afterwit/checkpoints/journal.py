"""Carrying out an undo or redo so that, however it is interrupted, the next command finishes it."""

from __future__ import annotations

from afterwit.checkpoints import branch, notifications, restore
from afterwit.checkpoints.ledger import Ledger, Pending
from afterwit.checkpoints.messages import listed
from afterwit.checkpoints.notifications import Notification
from afterwit.system.errors import AfterwitError, Busy


def carry_out(ledger: Ledger, pending: Pending) -> None:
    """Write an undo or redo into the ledger, and only then change the files."""
    ledger.pending = pending
    ledger.has_garbage = True
    ledger.save()
    changed_meanwhile = finish(ledger)
    if changed_meanwhile:
        raise Busy(
            "Nothing was changed, because another program changed "
            f"{listed(changed_meanwhile)} just now. Try again."
        )


def finish(ledger: Ledger) -> list[str]:
    """Complete the pending undo or redo, or else roll all of it back.

    Return the files that had been changed meanwhile, if it was rolled back because of them.
    """
    pending = ledger.pending
    if not pending:
        return []
    store = ledger.store
    try:
        changed_meanwhile = restore.apply(store, ledger.changes(pending.steps))
        if pending.branch_move and not changed_meanwhile:
            branch.move(store, _branch_of(pending), *pending.branch_move)
    except (OSError, AfterwitError):
        _roll_back(ledger, pending)
        raise
    if changed_meanwhile:
        _roll_back(ledger, pending)
        return changed_meanwhile
    for checkpoint, text in pending.outcomes:
        if text:
            notifications.announce(store, Notification(checkpoint.id, checkpoint.session, text))
        ledger.put(checkpoint)
    ledger.pending = None
    ledger.finished = pending
    ledger.save()
    return []


def _branch_of(pending: Pending) -> str:
    """Return the branch of the turn whose commit the move starts or ends at."""
    turns = (outcome.checkpoint for outcome in pending.outcomes)
    return next(turn.branch for turn in turns if turn.commit and turn.commit in pending.branch_move)


def _roll_back(ledger: Ledger, pending: Pending) -> None:
    """Take back the steps that were taken. If this fails too, it all stays pending."""
    restore.apply(ledger.store, [step.reversed for step in ledger.changes(pending.steps)])
    ledger.pending = None
    ledger.save()
