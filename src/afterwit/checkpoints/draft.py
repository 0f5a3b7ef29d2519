"""Working out a turn's checkpoint from the snapshots at its two ends."""

from __future__ import annotations

from collections.abc import Sequence

from afterwit.checkpoints import linked_worktrees, privacy
from afterwit.checkpoints.ignored_files import find_losses
from afterwit.checkpoints.ledger import Checkpoint, Ledger, Turn
from afterwit.checkpoints.messages import listed
from afterwit.checkpoints.moved_files import find_moved_files
from afterwit.checkpoints.snapshot import Snapshot, changes_between
from afterwit.checkpoints.version import Change, file_changes, is_within, parents

_SWITCHED_BRANCHES = "it switched branches"
_MOVED_FROM_UNCOVERED = "it may be an ignored or skipped file that the turn moved"


class Draft:
    """What a turn did from its start up to the snapshot `now`, found on construction."""

    def __init__(self, ledger: Ledger, turn: Turn, now: Snapshot, ended: float) -> None:
        store = ledger.store
        self._ledger = ledger
        self._turn = turn
        self._now = now
        self._ended = ended
        self.before = before = ledger.start_of(turn)

        changes = self._own_changes(changes_between(store.objects, before, now))
        self._moved = find_moved_files(store, before, changes, turn.started)
        self.skipped = {**before.skipped, **now.skipped}
        self.skipped |= dict.fromkeys(self._moved.from_uncovered, _MOVED_FROM_UNCOVERED)
        self.changes = [change for change in changes if change.path not in self.skipped]
        self.paths = [change.path for change in file_changes(self.changes)]
        # The files that are not ignored, but hold what an ignored file did.
        self.copies = privacy.find_copies(ledger, before, now, self.changes)

        self.losses = find_losses(store, before, now, turn.elsewhere, turn.started)
        self._elsewhere = [
            folder
            for folder in turn.elsewhere
            if linked_worktrees.has_work(store, folder, turn.session, turn.started)
        ]

    @property
    def is_empty(self) -> bool:
        return not (self.paths or self.losses or self._elsewhere)

    @property
    def head_move(self) -> Sequence[str]:
        """The project's commit before and after, if the turn moved it on one branch."""
        old = self.before.tip
        new = self._now.tip
        if old is None or not new or old == new:
            return ()
        if old and self.before.branch != self._now.branch:
            return ()
        return [old, new]

    def checkpoint(self, doubt: str) -> Checkpoint:
        """Write the records, and return the checkpoint. It is not yet in the ledger."""
        turn = self._turn
        store = self._ledger.store
        private = {*self.before.private, *self._now.private, *self.copies}
        private.intersection_update(self.paths)
        return Checkpoint(
            id=turn.id,
            session=turn.session,
            subject=turn.subject,
            started=turn.started,
            ended=self._ended,
            changes=store.write_record(self.changes),
            skipped=store.write_record({**self.losses, **self.skipped}),
            doubt=(doubt or turn.doubt or self._own_doubt()) if self.paths else "",
            opened=turn.opened,
            closed=self._ledger.moment(self._ended),
            private=store.write_record(sorted(private)) if private else "",
            has_files=bool(self.paths),
            head_move=self.head_move,
            elsewhere=self._elsewhere,
        )

    def _own_changes(self, changes: Sequence[Change]) -> list[Change]:
        """Return the changes without those that other checkpoints hold."""
        turn = self._turn
        others = {}
        if turn.others:
            others = {change.path: change.after for change in self._ledger.changes(turn.others)}
        around_worktrees = {parent for folder in turn.elsewhere for parent in parents(folder)}
        own = []
        for path, before, after in changes:
            if is_within(path, turn.elsewhere) or path in around_worktrees:
                continue
            before = others.get(path, before)
            if before != after:
                own.append(Change(path, before, after))
        return own

    def _own_doubt(self) -> str:
        before = self.before
        if before.has_git and self._now.has_git and before.branch != self._now.branch:
            return _SWITCHED_BRANCHES
        if self._moved.from_elsewhere:
            return f"it may have moved in the only copy of {listed(self._moved.from_elsewhere[:3])}"
        return ""
