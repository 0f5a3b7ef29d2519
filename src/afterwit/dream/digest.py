"""A session, cut down to what a model needs: what the user typed, each with the end of the reply before it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from afterwit.provenance import own_words
from afterwit.screen.gate import screen
from afterwit.screen.masking import mask
from afterwit.transcripts.rows import Role, Row
from afterwit.transcripts.transcript import Transcript

# In characters. A longer prompt is mostly a paste, with the user's own words at its ends.
_LONGEST_PROMPT, _ENDS_OF_A_PASTE = 2000, 600
_END_OF_A_REPLY, _CLOSING_WORDS = 180, 300
_WITHHELD = "[withheld]"
_A_TASK = "You keep the long-term memory of a coding agent"  # How its instructions begin.


class Message(NamedTuple):
    """`text` has passed the gate. `typed` is the part of it that the user wrote, and did not paste."""

    session: str
    row: str
    role: str
    time: float
    text: str
    typed: str = ""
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
            yield self._of_the_agent(self.reply, _END_OF_A_REPLY)
        yield self.prompt_message()
        if self.closing:
            yield self._of_the_agent(self.closing, _CLOSING_WORDS)

    def prompt_message(self) -> Message:
        whole = mask(self.prompt.text)  # Before it is cut, since half a secret has no shape.
        typed = _shortened("\n".join(own_words.sentences(whole)), _LONGEST_PROMPT)
        if len(whole) <= _LONGEST_PROMPT:
            text = whole
        else:
            text = typed if len(typed) > _ENDS_OF_A_PASTE else _shortened(whole, _ENDS_OF_A_PASTE)
        is_dated = bool(self.prompt.time) or self.is_last
        time = self.prompt.time or self.modified
        return Message(
            self.session, self.prompt.id, Role.USER.value, time, _screened(text), typed, is_dated
        )

    def _of_the_agent(self, row: Row, length: int) -> Message:
        text = " ".join(mask(row.text).replace("**", "").split())
        if len(text) > length:
            text = "…" + text[-length:].split(" ", 1)[-1]
        return Message(
            self.session, row.id, Role.ASSISTANT.value, row.time or self.modified, _screened(text)
        )


@lru_cache(maxsize=100)  # Each task of a backlog looks through the sessions before it.
def exchanges(transcript: Transcript, modified: float) -> list[Exchange]:
    """Each once, though some hosts write a message again, or a whole history when it is resumed."""
    found: dict[tuple[str, str], Exchange] = {}
    reply = None
    last_reply = ""
    for row in transcript.messages():
        if (
            _A_TASK in row.text
        ):  # Someone has piped one into their agent. Each would bring about the next.
            continue
        if row.role is Role.USER:
            found.setdefault(
                (last_reply, row.text), Exchange(transcript.name, modified, reply, row)
            )
            reply = None
        else:
            reply = row
            last_reply = row.text
    ordered = [*found.values()]
    if ordered:
        ordered[-1] = ordered[-1]._replace(closing=reply, is_last=True)
    return ordered


def _shortened(text: str, length: int) -> str:
    half = length // 2
    return text if len(text) <= length else f"{text[:half]} […] {text[-half:]}"


def _screened(text: str) -> str:
    """Without the sentences that the gate holds: the model may be an agent with tools."""
    if not _passes(text):
        sentences = re.split(r"(?<=[.!?])\s+|\n+", text)
        text = " ".join(sentence if _passes(sentence) else _WITHHELD for sentence in sentences)
        return text if _passes(text) else _WITHHELD
    return text.strip()


def _passes(masked: str) -> bool:
    return all(reason.startswith("secret:") for reason in screen(masked).reasons)
