"""Which turns a store holds, and what has become of each. One file, replaced whole, so it is never half true."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change
from afterwit.system.errors import BadState

FORMAT = 1
_FILE = "ledger.json"

OPEN = "open"
CUT_SHORT = "cut short"  # Closed without its end hook. Should that come after all, the rest is a turn of its own.
ENDED = "ended"  # The same, if the host says that another hook made the agent go on.


class Turn(NamedTuple):
    """A turn's start. `before` names a record. `witness` is a file that shows whether its agent is still at work."""

    id: str
    session: str
    key: str  # The host's own id for it.
    subject: str
    started: float
    before: str
    witness: str
    phase: str = OPEN


class Checkpoint(NamedTuple):
    """A turn that changed a file. `changes`, `skipped` and `reversal` name records."""

    id: str
    session: str
    subject: str
    started: float
    ended: float
    changes: str
    skipped: str
    doubt: str = ""  # Why not all of its changes may be the agent's own.
    commit: str = ""  # In the mode `branch`: on `branch`, in the project's repository.
    branch: str = ""
    is_undone: bool = False
    toggled: float = 0.0  # When it was last undone or redone.
    reversal: str = ""  # What that did to the files, for as long as only this can take it back.


class Pending(NamedTuple):
    """An undo or redo that has begun. `move` is the branch's tip before and after, if it moves."""

    outcome: Checkpoint
    steps: str
    move: Sequence[str]
    news: str


class Ledger:
    """Checkpoints are in the order in which they began. `earlier` sums each session's turns that were let go."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.finished: Pending | None = None  # By this process.
        self._stored = stored = store.read(_FILE) or {"format": FORMAT}
        try:
            if stored["format"] > FORMAT:
                raise BadState(
                    f"{store.folder} was written by a newer afterwit, and left alone. Upgrade afterwit."
                )
            self.turns = [Turn(**turn) for turn in stored.get("turns", ())]
            self.checkpoints = [
                Checkpoint(**checkpoint) for checkpoint in stored.get("checkpoints", ())
            ]
            self.earlier: dict[str, str] = dict(stored.get("earlier", {}))
            pending = stored.get("pending")
            self.pending = Pending(Checkpoint(**pending[0]), *pending[1:]) if pending else None
            self.size: int = stored.get(
                "size", 0
            )  # In bytes: as last measured, and all that was added since.
            self.has_garbage: bool = stored.get("has_garbage", False) or store.was_interrupted
        except (KeyError, TypeError, ValueError):
            raise store.damaged(_FILE) from None

    def save(self) -> None:
        now = {
            "format": FORMAT,
            "turns": [turn._asdict() for turn in self.turns],
            "checkpoints": [checkpoint._asdict() for checkpoint in self.checkpoints],
            "earlier": dict(self.earlier),
            "pending": self.pending and [self.pending.outcome._asdict(), *self.pending[1:]],
            "size": self.size,
            "has_garbage": self.has_garbage,
        }
        if now != self._stored:
            self.store.write(_FILE, now)
            self._stored = now

    def put(self, checkpoint: Checkpoint) -> None:
        others = (other for other in self.checkpoints if other.id != checkpoint.id)
        self.checkpoints = sorted([*others, checkpoint], key=lambda each: each.started)

    @property
    def open_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.phase == OPEN]

    @property
    def wants_tidying(self) -> bool:
        options = self.store.options
        return (
            self.has_garbage
            or len(self.checkpoints) > options.keep
            or self.size > options.max_store_bytes
        )

    def start_of(self, turn: Turn) -> Snapshot:
        return Snapshot(*self.store.recorded(turn.before))

    def changes(self, record: str) -> list[Change]:
        return [Change.from_json(change) for change in self.store.recorded(record)]

    def skipped(self, checkpoint: Checkpoint) -> Mapping[str, str]:
        return dict(self.store.recorded(checkpoint.skipped))
