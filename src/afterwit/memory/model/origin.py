"""Where a text came from, as far as a transcript shows."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple


class Source(Enum):
    """Whose words a text is based on."""

    UNKNOWN = auto()  # There is no transcript to look in.
    USER = auto()  # The user typed it in the chat, or agreed to it there after seeing it.
    AGENT = auto()  # The project's files and commands show it, or the agent concluded it.
    REPEATS_OUTSIDE = auto()  # It has the words of a web page, or of another server's result.
    FOLLOWS_OUTSIDE = auto()  # It was written after such a text was read, however it is worded.
    FOLLOWS_UNRECORDED = auto()  # The same, where the host did not record what was read.

    @property
    def is_outside(self) -> bool:
        return self in (Source.REPEATS_OUTSIDE, Source.FOLLOWS_OUTSIDE, Source.FOLLOWS_UNRECORDED)


class Origin(NamedTuple):
    """The row of a session's transcript that a text came from."""

    session: str = ""
    row: str = ""
    source: Source = Source.UNKNOWN
    is_from_another_project: bool = False  # The session works in one project, and names another.
    unsettled_in: tuple[str, ...] = ()  # The sessions whose transcripts may not have caught up.


# Finds the origin of a text.
Tracer = Callable[[str], Origin]
