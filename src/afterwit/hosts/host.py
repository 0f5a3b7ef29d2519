"""What afterwit needs to know about an agent host."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple, Protocol

MAX_CONTEXT_BYTES = 9_600  # At 10,000, hosts cut the context or move it to a file.


class Moment(Enum):
    SESSION_START = "session start"  # Also after compaction, when the context has been dropped.
    PROMPT = "prompt"
    TURN_END = "turn end"
    TURN_END_AGAIN = "turn end, after another hook made the agent go on"
    SESSION_END = "session end"


class HookEvent(NamedTuple):
    moment: Moment
    name: str  # The host's own name for it.
    folder: str
    session: str  # As `HOST/ID`.
    turn: str
    prompt: str
    transcript: str


class Reply(NamedTuple):
    """`context` is for the model, `warning` for the user, and `faults` for the log."""

    context: str = ""
    warning: str = ""
    faults: Sequence[str] = ()


class Programs(NamedTuple):
    """How a host starts afterwit, and the tools that it may call without asking."""

    hook: str
    server: str
    approved_tools: Sequence[str]


class Member(NamedTuple):
    """A key that is ours, in the JSON object at `path`."""

    file: Path
    path: tuple[str, ...]
    key: str
    value: Mapping[str, object]


class Element(NamedTuple):
    """An item that is ours, in the JSON array at `path`.

    `is_ours` knows it also as an older set-up wrote it. Hosts group their hooks: with `group`, the item goes into a
    group of its own under that key, and is looked for in every group.
    """

    file: Path
    path: tuple[str, ...]
    value: object
    is_ours: Callable[[Any], bool]
    group: str = ""


class Host(Protocol):
    name: str
    title: str
    session_variable: str  # Has the session's id, in the agent's shell.

    def is_installed(self) -> bool: ...

    def wiring(self, programs: Programs) -> list[Member | Element]: ...

    def event(self, payload: Mapping[str, Any]) -> HookEvent | None:
        """None for an event that afterwit has no use for."""

    def reply(self, event: HookEvent, reply: Reply) -> Mapping[str, object]:
        """What the hook prints, unless it is empty."""
