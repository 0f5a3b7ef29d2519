"""Which turns a store holds, and what has become of each.

The ledger is one file, replaced whole, so it is never half true. Large values are not in it: it
names records, which `Store.write_record` keeps.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.store import Store
from afterwit.checkpoints.version import Change
from afterwit.system.errors import BadState

FORMAT = 2  # It adds fields to format 1, each with a default.
_FILE = "ledger.json"
_LIVENESS_FILE_KEY = "witness"  # What the stored format calls `Turn.liveness_file`.
_MAX_QUIET_TURNS = 20
_MOMENT_STEP = 0.001
_GROWTH_BETWEEN_CHECKS = 20  # The size of all stores is checked as one grows by this part of it.

# The phases of a turn.
OPEN = "open"
# Closed without its end hook. Should that come after all, the rest is a turn of its own.
CUT_SHORT = "cut short"
# Closed by its end hook. If the host says that another hook made the agent go on, the rest is a
# turn of its own too.
ENDED = "ended"
# Closed by its end hook while a subagent or a command went on. What they do is a turn of its own.
BACKGROUND = "background"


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
    opened: float = 0.0  # See `Ledger.moment`.
    offset: int = 0  # Its transcript's size at its start.
    has_background: bool = False  # Whether work from before its start may be going on.
    others: str = ""  # The record of what other turns changed while it waited.
    elsewhere: Sequence[str] = ()  # The other work trees that it has reached.
    doubt: str = ""  # See `Checkpoint.doubt`.

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Turn":
        fields = {"opened": stored["started"], **stored}
        liveness_file = fields.pop(_LIVENESS_FILE_KEY)
        return cls(liveness_file=liveness_file, **fields)

    def as_json(self) -> dict[str, object]:
        renamed = {"liveness_file": _LIVENESS_FILE_KEY}
        return {renamed.get(name, name): value for name, value in self._asdict().items()}


class Checkpoint(NamedTuple):
    """A turn that changed or lost a file. The names of the fields are keys of the stored format."""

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
    # Its start and end, and `toggled` too, are by `Ledger.moment`.
    opened: float = 0.0
    closed: float = 0.0
    private: str = ""  # The record of its ignored files, which no patch or commit may show.
    has_files: bool = True  # If not, it only names what was lost, or leads to another work tree.
    head_move: Sequence[str] = ()  # The project's commit before and after, if the turn moved it.
    elsewhere: Sequence[str] = ()  # The other work trees in which it has a checkpoint.
    part_of: str = ""  # The checkpoint from which these files were split, to be undone alone.
    batch: str = ""  # The same for all that one command has undone.

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Checkpoint":
        return cls(**{"opened": stored["started"], "closed": stored["ended"], **stored})

    @property
    def whole_id(self) -> str:
        return self.part_of or self.id

    @property
    def is_minor(self) -> bool:
        """Whether it is counted apart, so that it cannot push out a turn that can be undone."""
        return bool(self.part_of) or not self.has_files


class QuietTurn(NamedTuple):
    """A turn that changed nothing that undo knows of. It is stored as a list."""

    opened: float
    session: str
    head_move: Sequence[str]


class Outcome(NamedTuple):
    """A checkpoint as it will be after an undo or redo, and what agents will be told of that."""

    checkpoint: Checkpoint
    notification: str


class Pending(NamedTuple):
    """An undo or redo that has begun."""

    outcomes: Sequence[Outcome]
    steps: str  # The record of the changes to make.
    branch_move: Sequence[str]  # The branch's tip before and after, or empty if it stays.

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> "Pending":
        if isinstance(stored[0], dict):  # Format 1 has one outcome.
            checkpoint, steps, branch_move, notification = stored
            stored = [[(checkpoint, notification)], steps, branch_move]
        outcomes, steps, branch_move = stored
        outcomes = [Outcome(Checkpoint.from_json(fields), text) for fields, text in outcomes]
        return cls(outcomes, steps, branch_move)

    def as_json(self) -> list[object]:
        outcomes = [[checkpoint._asdict(), text] for checkpoint, text in self.outcomes]
        return [outcomes, self.steps, self.branch_move]


class Ledger:
    """A store's turns and checkpoints, in memory. Changes to them last once they are saved."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.finished: Pending | None = None  # The undo or redo that this process completed.
        stored = store.read(_FILE) or {"format": FORMAT}
        try:
            if stored["format"] > FORMAT:
                raise BadState(
                    f"{store.folder} was written by a newer afterwit, and left alone. "
                    "Upgrade afterwit."
                )
            self.turns = [Turn.from_json(turn) for turn in stored.get("turns", ())]
            # In the order in which they began.
            self.checkpoints = list(map(Checkpoint.from_json, stored.get("checkpoints", ())))
            self.quiet_turns = [QuietTurn(*fields) for fields in stored.get("quiet", ())]
            self._last_moment: float = stored.get("clock") or self._latest_time()
            # For each session, the record of the combined changes of its dropped turns.
            self.session_totals: dict[str, str] = dict(stored.get("earlier", {}))
            self.pending: Pending | None = None
            if stored.get("pending"):
                self.pending = Pending.from_json(stored["pending"])
            # In bytes: as last measured, plus all that was added since.
            self.size: int = stored.get("size", 0)
            self.measured_size: int = stored.get("measured", 0)
            self.has_garbage: bool = stored.get("has_garbage", False) or store.was_interrupted
        except (KeyError, TypeError, ValueError):
            raise store.damaged(_FILE) from None
        self._stored = self._as_json() if "turns" in stored else {}

    def save(self) -> None:
        """Write the ledger, if it has changed."""
        current = self._as_json()
        if current != self._stored:
            self.store.write(_FILE, current)
            self._stored = current

    def _as_json(self) -> dict[str, object]:
        return {
            "format": FORMAT,
            "turns": [turn.as_json() for turn in self.turns],
            "checkpoints": [checkpoint._asdict() for checkpoint in self.checkpoints],
            "earlier": dict(self.session_totals),
            "pending": self.pending.as_json() if self.pending else None,
            "size": self.size,
            "has_garbage": self.has_garbage,
            "measured": self.measured_size,
            "quiet": list(self.quiet_turns),
            "clock": self._last_moment,
        }

    def moment(self, time: float) -> float:
        """Return this time, or if need be a later one: each comes after the one before.

        Turns are put in order by these, so a clock that is set back cannot change their order.
        """
        self._last_moment = max(time, self._last_moment + _MOMENT_STEP)
        return self._last_moment

    def _latest_time(self) -> float:
        times = [turn.started for turn in self.turns]
        times += (max(turn.started, turn.ended, turn.toggled) for turn in self.checkpoints)
        return max(times, default=0.0)

    def turn_of(self, session: str) -> Turn | None:
        """Return a session's latest turn."""
        return next((turn for turn in reversed(self.turns) if turn.session == session), None)

    def replace_turn(self, old: Turn, new: Turn) -> None:
        self.turns = [new if turn.id == old.id else turn for turn in self.turns]

    def note_quiet_turn(self, turn: QuietTurn) -> None:
        self.quiet_turns = [*self.quiet_turns, turn][-_MAX_QUIET_TURNS:]

    def put(self, checkpoint: Checkpoint) -> None:
        """Add a checkpoint, or replace the one with its id."""
        others = [other for other in self.checkpoints if other.id != checkpoint.id]
        self.checkpoints = sorted([*others, checkpoint], key=lambda turn: turn.opened)

    @property
    def open_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.phase == OPEN]

    @property
    def running_turns(self) -> list[Turn]:
        """The turns that are open, or going on in the background."""
        return [turn for turn in self.turns if turn.phase in (OPEN, BACKGROUND)]

    @property
    def needs_gc(self) -> bool:
        """Whether garbage collection is due."""
        options = self.store.options
        minor = sum(checkpoint.is_minor for checkpoint in self.checkpoints)
        growth = self.size - self.measured_size
        return (
            self.has_garbage
            or max(minor, len(self.checkpoints) - minor) > options.keep
            or growth > options.max_store_bytes // _GROWTH_BETWEEN_CHECKS
            or self.size > options.max_store_bytes
        )

    def start_of(self, turn: Turn) -> Snapshot:
        """Return the snapshot that was taken when a turn began."""
        return Snapshot.from_json(self.store.read_record(turn.before))

    def changes(self, record: str) -> list[Change]:
        """Return the changes in the record with this name."""
        return [Change.from_json(change) for change in self.store.read_record(record)]

    def private_paths(self, checkpoint: Checkpoint) -> set[str]:
        """Return the ignored files that a checkpoint holds."""
        return set(self.store.read_record(checkpoint.private)) if checkpoint.private else set()

    def public_changes(self, checkpoint: Checkpoint) -> list[Change]:
        """Return those of a checkpoint's changes that a patch or a commit may show."""
        private = self.private_paths(checkpoint)
        return [change for change in self.changes(checkpoint.changes) if change.path not in private]

    def skipped(self, checkpoint: Checkpoint) -> Mapping[str, str]:
        """Return the paths that a checkpoint does not cover, each with the reason."""
        return dict(self.store.read_record(checkpoint.skipped))


def new_id() -> str:
    return os.urandom(6).hex()
