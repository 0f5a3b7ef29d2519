"""Which turns a store holds, and what has become of each.

The ledger is one file, replaced whole, so it is never half true. Large values are not in it: it
names records, which `Store.write_record` keeps.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change
from afterwit.system.errors import BadState

FORMAT = 1
_FILE = "ledger.json"
_LIVENESS_FILE_KEY = "witness"  # What the stored format calls `Turn.liveness_file`.

# The phases of a turn.
OPEN = "open"
# Closed without its end hook. Should that come after all, the rest is a turn of its own.
CUT_SHORT = "cut short"
# Closed by its end hook. If the host says that another hook made the agent go on, the rest is a
# turn of its own too.
ENDED = "ended"


class Turn(NamedTuple):
    """The start of a turn. The names of the fields are keys of the stored format."""

    id: str
    session: str
    key: str  # The host's own id for it.
    subject: str
    started: float
    before: str  # The record of the snapshot at its start.
    liveness_file: str  # Shows whether its agent is still at work.
    phase: str = OPEN

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Turn:
        fields = dict(stored)
        liveness_file = fields.pop(_LIVENESS_FILE_KEY)
        return cls(liveness_file=liveness_file, **fields)

    def as_json(self) -> dict[str, object]:
        renamed = {"liveness_file": _LIVENESS_FILE_KEY}
        return {renamed.get(name, name): value for name, value in self._asdict().items()}


class Checkpoint(NamedTuple):
    """A turn that changed a file. The names of the fields are keys of the stored format."""

    id: str
    session: str
    subject: str
    started: float
    ended: float
    changes: str  # The record of what it changed.
    skipped: str  # The record of the paths that undo does not cover, each with the reason.
    doubt: str = ""  # Why not all of its changes may be the agent's own.
    commit: str = ""  # In the mode `branch`: its commit on `branch`, in the project's repository.
    branch: str = ""
    is_undone: bool = False
    toggled: float = 0.0  # When it was last undone or redone.
    # The record of what that undo or redo did to the files, while nothing else can take it back.
    reversal: str = ""


class Pending(NamedTuple):
    """An undo or redo that has begun."""

    outcome: Checkpoint  # As it will be afterwards.
    steps: str  # The record of the changes to make.
    branch_move: Sequence[str]  # The branch's tip before and after, or empty if it stays.
    notification: str  # What agents will be told.

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> Pending:
        outcome, steps, branch_move, notification = stored
        return cls(Checkpoint(**outcome), steps, branch_move, notification)

    def as_json(self) -> list[object]:
        return [self.outcome._asdict(), self.steps, self.branch_move, self.notification]


class Ledger:
    """A store's turns and checkpoints, in memory. Changes to them last once they are saved."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.finished: Pending | None = None  # The undo or redo that this process completed.
        stored = store.read(_FILE) or {"format": FORMAT}
        self._stored = stored
        try:
            if stored["format"] > FORMAT:
                raise BadState(
                    f"{store.folder} was written by a newer afterwit, and left alone. "
                    "Upgrade afterwit."
                )
            self.turns = [Turn.from_json(turn) for turn in stored.get("turns", ())]
            # In the order in which they began.
            self.checkpoints = [Checkpoint(**fields) for fields in stored.get("checkpoints", ())]
            # For each session, the record of the combined changes of its dropped turns.
            self.session_totals: dict[str, str] = dict(stored.get("earlier", {}))
            self.pending: Pending | None = None
            if stored.get("pending"):
                self.pending = Pending.from_json(stored["pending"])
            # In bytes: as last measured, plus all that was added since.
            self.size: int = stored.get("size", 0)
            self.has_garbage: bool = stored.get("has_garbage", False) or store.was_interrupted
        except (KeyError, TypeError, ValueError):
            raise store.damaged(_FILE) from None

    def save(self) -> None:
        """Write the ledger, if it has changed."""
        current = {
            "format": FORMAT,
            "turns": [turn.as_json() for turn in self.turns],
            "checkpoints": [checkpoint._asdict() for checkpoint in self.checkpoints],
            "earlier": dict(self.session_totals),
            "pending": self.pending.as_json() if self.pending else None,
            "size": self.size,
            "has_garbage": self.has_garbage,
        }
        if current != self._stored:
            self.store.write(_FILE, current)
            self._stored = current

    def put(self, checkpoint: Checkpoint) -> None:
        """Add a checkpoint, or replace the one with its id."""
        others = [other for other in self.checkpoints if other.id != checkpoint.id]
        self.checkpoints = sorted([*others, checkpoint], key=lambda turn: turn.started)

    @property
    def open_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.phase == OPEN]

    @property
    def needs_gc(self) -> bool:
        """Whether garbage collection is due."""
        options = self.store.options
        return (
            self.has_garbage
            or len(self.checkpoints) > options.keep
            or self.size > options.max_store_bytes
        )

    def start_of(self, turn: Turn) -> Snapshot:
        """Return the snapshot that was taken when a turn began."""
        return Snapshot(*self.store.read_record(turn.before))

    def changes(self, record: str) -> list[Change]:
        """Return the changes in the record with this name."""
        return [Change.from_json(change) for change in self.store.read_record(record)]

    def skipped(self, checkpoint: Checkpoint) -> Mapping[str, str]:
        """Return the paths that a checkpoint does not cover, each with the reason."""
        return dict(self.store.read_record(checkpoint.skipped))
