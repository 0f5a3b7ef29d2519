"""A session, cut down to what a model needs: what the user typed, each with the end of the reply before it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit.provenance import own_words
from afterwit.provenance.past_sessions import PastSession
from afterwit.screen.gate import screen
from afterwit.screen.masking import mask
from afterwit.transcripts.rows import Role, Row

# In characters. A longer prompt is mostly a paste, of which the start is enough to tell what it was.
_SHOWN_WHOLE, _LONGEST_PROMPT, _START_OF_A_PASTE = 600, 2000, 100
_END_OF_A_REPLY, _CLOSING_WORDS = 180, 300
_WITHHELD = "[withheld]"


class Message(NamedTuple):
    """`text` has passed the gate. `typed` is the part of it that the user wrote, and did not paste."""

    session: str
    row: str
    role: str
    time: float
    text: str
    typed: str = ""


class Exchange(NamedTuple):
    """A prompt, with the reply before it. The last of a session has the reply after it too."""

    session: str
    reply: Row | None
    prompt: Row
    closing: Row | None = None

    def messages(self) -> Iterator[Message]:
        if self.reply:
            yield self._of_the_agent(self.reply, _END_OF_A_REPLY)
        yield self.prompt_message()
        if self.closing:
            yield self._of_the_agent(self.closing, _CLOSING_WORDS)

    def prompt_message(self) -> Message:
        whole = mask(self.prompt.text)  # Before it is cut, since half a secret has no shape.
        typed = _shortened("\n".join(own_words.sentences(whole)))
        if len(whole) <= _SHOWN_WHOLE:
            text = whole
        else:
            text = typed if len(typed) > _START_OF_A_PASTE else f"{typed}\n[pasted] {whole[:_START_OF_A_PASTE]}…"
        return Message(self.session, self.prompt.id, Role.USER.value, self.prompt.time, _screened(text), typed)

    def _of_the_agent(self, row: Row, length: int) -> Message:
        text = " ".join(mask(row.text).replace("**", "").split())
        if len(text) > length:
            text = "…" + text[-length:].split(" ", 1)[-1]
        return Message(self.session, row.id, Role.ASSISTANT.value, row.time, _screened(text))


def exchanges(session: PastSession) -> list[Exchange]:
    """Each once, though some hosts write a message again, or a whole history when it is resumed."""
    found: dict[tuple[str, str], Exchange] = {}
    reply = None
    last_reply = ""
    for row in session.transcript.messages():
        row = row._replace(time=row.time or session.modified)
        if row.role is Role.USER:
            found.setdefault((last_reply, row.text), Exchange(session.transcript.name, reply, row))
            reply = None
        else:
            reply = row
            last_reply = row.text
    ordered = [*found.values()]
    if ordered:
        ordered[-1] = ordered[-1]._replace(closing=reply)
    return ordered


def _shortened(text: str) -> str:
    half = _LONGEST_PROMPT // 2
    return text if len(text) <= _LONGEST_PROMPT else f"{text[:half]} […] {text[-half:]}"


def _screened(text: str) -> str:
    """Without the sentences that the gate holds: the model may be an agent with tools."""
    if not _passes(text):
        sentences = re.split(r"(?<=[.!?])\s+|\n+", text)
        text = " ".join(sentence if _passes(sentence) else _WITHHELD for sentence in sentences)
        return text if _passes(text) else _WITHHELD
    return text.strip()


def _passes(masked: str) -> bool:
    return all(reason.startswith("secret:") for reason in screen(masked).reasons)
