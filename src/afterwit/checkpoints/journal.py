"""Carrying out an undo or redo so that, however it is interrupted, the next command finishes it."""

from __future__ import annotations

from afterwit.checkpoints import branch, news, worktree
from afterwit.checkpoints.ledger import Ledger, Pending
from afterwit.errors import AfterwitError


def carry_out(ledger: Ledger, pending: Pending) -> list[str]:
    """Returns the files that another program changed meanwhile, which are left as it made them."""
    ledger.pending, ledger.has_garbage = pending, True
    ledger.save()
    return finish(ledger)


def finish(ledger: Ledger) -> list[str]:
    """If it cannot be finished, it is rolled back. If that fails too, it stays pending."""
    if not (pending := ledger.pending):
        return []
    steps = ledger.changes(pending.steps)
    try:
        missed = worktree.apply(ledger.store, steps)
        if pending.move:
            branch.move(ledger.store, pending.outcome.branch, *pending.move)
    except (OSError, AfterwitError):
        worktree.apply(ledger.store, [step.reversed for step in steps])
        ledger.pending = None
        ledger.save()
        raise
    news.announce(ledger.store, news.Item(pending.outcome.id, pending.outcome.session, pending.news))
    ledger.put(pending.outcome)
    ledger.pending = None
    ledger.save()
    return missed
