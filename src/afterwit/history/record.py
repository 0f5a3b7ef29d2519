"""What history holds of one session or commit. All text in it is masked."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from enum import Enum
from itertools import chain
from typing import Any, NamedTuple

from afterwit.transcripts.marks import AFTER_OUTSIDE_TEXT, PLAN_OPENING

_SHORT_ID = 8
_TITLE_LENGTH = 80


class Speaker(str, Enum):
    """Whose words a message is. The values are stored, and shown."""

    USER = "user"
    AGENT = "agent"
    # It may have taken them from a web page or another server, so they are never offered unasked.
    EXPOSED_AGENT = f"agent, {AFTER_OUTSIDE_TEXT}"
    AUTHOR = "message"  # Of a commit.

    @property
    def may_be_offered(self) -> bool:
        return self is not Speaker.EXPOSED_AGENT


class Kind(str, Enum):
    SESSION = "session"
    COMMIT = "commit"


class Message(NamedTuple):
    turn: int  # From 1. Each prompt begins one.
    speaker: Speaker
    text: str
    time: float
    row: str = ""  # Its id in the transcript.

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> "Message":
        turn, speaker, text, time, row = stored
        return cls(turn, Speaker(speaker), text, time, row)

    @property
    def is_a_prompt(self) -> bool:
        return self.speaker is Speaker.USER

    @property
    def line(self) -> str:
        """The message as it is quoted: on one line, after its speaker."""
        if self.speaker is Speaker.AUTHOR:
            return " ".join(self.text.replace("\n", " — ", 1).split())
        return f"{self.speaker.value}: {' '.join(self.text.split())}"


class Source(NamedTuple):
    """A session or a commit, without what was said in it."""

    name: str  # `HOST/ID`, or the commit's hash.
    started: float
    ended: float
    title: str = ""
    branch: str = ""
    files: Sequence[str] = ()  # Those that it changed, from the project's root.

    @property
    def kind(self) -> Kind:
        return Kind.SESSION if "/" in self.name else Kind.COMMIT

    @property
    def short_name(self) -> str:
        """Its name for a prompt. Only Claude Code's ids and hashes differ early on."""
        host, slash, identifier = self.name.rpartition("/")
        if host in ("", "claude"):
            return host + slash + identifier[:_SHORT_ID]
        return self.name

    @property
    def description(self) -> str:
        return f"{self.kind.value} {self.short_name} of {day(self.ended)}"

    def as_json(self) -> dict[str, object]:
        return {
            "session": self.name,
            "started": timestamp(self.started),
            "title": self.title,
            "branch": self.branch,
            "files": list(self.files),
        }


class Record(NamedTuple):
    """A session or a commit, whole. The names of the fields are keys of the stored format."""

    source: Source
    messages: Sequence[Message]
    commands: Sequence[str] = ()  # Those that worked when they were last run, the latest last.
    todo: Sequence[str] = ()  # The open items of the agent's own list.

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Record":
        messages = [Message.from_json(message) for message in stored["messages"]]
        return cls(Source(**stored["source"]), messages, stored["commands"], stored["todo"])

    def as_json(self) -> dict[str, object]:
        return {**self._asdict(), "source": self.source._asdict()}

    @property
    def goal(self) -> Message:
        """The first prompt, or the plan that the session was started with."""
        offered = [message for message in self.messages if message.speaker.may_be_offered]
        fitting = (
            each for each in offered if each.is_a_prompt or each.text.startswith(PLAN_OPENING)
        )
        goal = next(chain(fitting, offered), self.messages[0]._replace(text=""))
        return goal._replace(text=goal.text.removeprefix(PLAN_OPENING).lstrip("# \n"))

    def with_texts(self, change: Callable[[str], str]) -> "Record":
        """Return the record with a change made to each of its texts, and the title to match."""
        changed = Record(
            source=self.source._replace(
                branch=change(self.source.branch), files=list(map(change, self.source.files))
            ),
            messages=[message._replace(text=change(message.text)) for message in self.messages],
            commands=list(map(change, self.commands)),
            todo=list(map(change, self.todo)),
        )
        title = shortened(changed.goal.text.partition("\n")[0], _TITLE_LENGTH)
        return changed._replace(source=changed.source._replace(title=title))


def timestamp(seconds: float) -> str:
    """Return a time in ISO form, by the local clock."""
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def day(seconds: float) -> str:
    return timestamp(seconds).partition("T")[0]


def shortened(text: str, length: int) -> str:
    """Return a text on one line, cut at a word so that it has at most `length` characters."""
    line = " ".join(text.split())
    if len(line) <= length:
        return line
    start = line[: length - 1]
    last_space = start.rfind(" ", length // 2)
    return f"{start[:last_space] if last_space > 0 else start}…"
