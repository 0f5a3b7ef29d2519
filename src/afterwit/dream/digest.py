"""A session, cut down to what a model needs.

That is each prompt that the user typed, with the end of the reply before it.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from afterwit.screen.masking import mask
from afterwit.screen.withholding import without_held_sentences
from afterwit.transcripts import own_words
from afterwit.transcripts.rows import Role, Row
from afterwit.transcripts.transcript import Transcript

# In characters. A longer prompt is mostly a paste, with the user's own words at its ends.
_MAX_PROMPT_LENGTH = 2000
_PASTE_ENDS_LENGTH = 600
_REPLY_END_LENGTH = 180
_CLOSING_REPLY_END_LENGTH = 300

_START_OF_INSTRUCTIONS = "You keep the long-term memory of a coding agent"


class Message(NamedTuple):
    """A prompt or a reply, as a task has it."""

    session: str
    row: str
    role: str
    time: float
    text: str  # It has passed the gate.
    typed: str = ""  # The part that the user wrote, and did not paste.
    is_dated: bool = True  # If not, `time` is when its session ended.


class Exchange(NamedTuple):
    """A prompt, with the reply before it. The last of a session has the reply after it too."""

    session: str
    modified: float
    reply: Row | None
    prompt: Row
    closing: Row | None = None
    is_last: bool = False

    def messages(self) -> Iterator[Message]:
        if self.reply:
            yield self._reply_message(self.reply, _REPLY_END_LENGTH)
        yield self.prompt_message()
        if self.closing:
            yield self._reply_message(self.closing, _CLOSING_REPLY_END_LENGTH)

    def prompt_message(self) -> Message:
        """Return the prompt, masked, screened, and shortened if it is long."""
        whole = mask(self.prompt.text)  # Before it is cut, since half a secret is not recognised.
        typed = _shortened("\n".join(own_words.sentences(whole)), _MAX_PROMPT_LENGTH)
        if len(whole) <= _MAX_PROMPT_LENGTH:
            text = whole
        elif len(typed) > _PASTE_ENDS_LENGTH:
            text = typed
        else:
            text = _shortened(whole, _PASTE_ENDS_LENGTH)
        return Message(
            session=self.session,
            row=self.prompt.id,
            role=Role.USER.value,
            time=self.prompt.time or self.modified,
            text=without_held_sentences(text),
            typed=typed,
            is_dated=bool(self.prompt.time) or self.is_last,
        )

    def _reply_message(self, row: Row, length: int) -> Message:
        """Return the end of an agent's reply, from the start of a word."""
        text = " ".join(mask(row.text).replace("**", "").split())
        if len(text) > length:
            text = "…" + text[-length:].split(" ", 1)[-1]
        time = row.time or self.modified
        return Message(
            self.session, row.id, Role.ASSISTANT.value, time, without_held_sentences(text)
        )


@lru_cache(maxsize=100)  # Each task of a backlog looks through the sessions before it.
def exchanges(transcript: Transcript, modified: float) -> list[Exchange]:
    """Return a session's exchanges, each once.

    Some hosts write a message again, or a whole history when it is resumed.
    """
    distinct: dict[tuple[str, str], Exchange] = {}
    reply = None
    last_reply_text = ""
    for row in transcript.messages():
        # Someone has piped a task into their agent. If it were read, each would cause the next.
        if _START_OF_INSTRUCTIONS in row.text:
            continue
        if row.role is Role.USER:
            exchange = Exchange(transcript.name, modified, reply, row)
            distinct.setdefault((last_reply_text, row.text), exchange)
            reply = None
        else:
            reply = row
            last_reply_text = row.text
    ordered = list(distinct.values())
    if ordered:
        ordered[-1] = ordered[-1]._replace(closing=reply, is_last=True)
    return ordered


def _shortened(text: str, length: int) -> str:
    """Return a text without its middle, if it is longer than `length`."""
    if len(text) <= length:
        return text
    half = length // 2
    return f"{text[:half]} […] {text[-half:]}"
