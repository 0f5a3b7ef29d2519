"""Cutting a record into the passages that are searched."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afterwit.history.record import Message, Record
from afterwit.system.patterns import deferred

_LENGTH = 900
# A passage's start says what it is about as well as all of it does, in half the time.
_EMBEDDED_LENGTH = 500
_CODE_BLOCK = deferred(r"```.*?(?:```|$)", re.DOTALL)
_MARKUP = deferred(r"[^\w\s.,?']+|_")
_PIECE = deferred(rf"[^\n]{{1,{_LENGTH}}}(?=\s|$)|[^\n]{{{_LENGTH}}}")


class Passage(NamedTuple):
    """A few hundred characters of one turn: pieces of its messages, in order."""

    pieces: Sequence[Message]
    position: int  # Of the message that it begins in, among those of its record.

    @property
    def text(self) -> str:
        return "\n".join(piece.text for piece in self.pieces)

    @property
    def prose(self) -> str:
        """The text from which its vector is made."""
        words = _MARKUP.sub(" ", _CODE_BLOCK.sub(" ", self.text)).split()
        return " ".join(words)[:_EMBEDDED_LENGTH]


def of(record: Record) -> Iterator[Passage]:
    pieces: list[Message] = []
    first = 0
    length = 0
    for position, message in enumerate(record.messages):
        is_begun = False
        for line in filter(None, map(str.strip, _PIECE.findall(message.text))):
            if pieces and (length + len(line) > _LENGTH or message.turn != pieces[-1].turn):
                yield Passage(pieces, first)
                pieces = []
                length = 0
            if not pieces:
                first = position
            if pieces and is_begun:
                pieces[-1] = message._replace(text=f"{pieces[-1].text}\n{line}")
            else:
                pieces.append(message._replace(text=line))
            is_begun = True
            length += len(line) + 1
    if pieces:
        yield Passage(pieces, first)
