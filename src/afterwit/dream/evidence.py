"""Checking a lesson against the messages that it cites."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from afterwit.dream import values
from afterwit.dream.answer import Fields, Refused
from afterwit.dream.digest import Message
from afterwit.dream.task import Task
from afterwit.notes.contradiction import contradicts
from afterwit.provenance.claim import Claim
from afterwit.transcripts.rows import Role

_SHORTEST_QUOTE = 3
_MOST_QUOTES = 20
_COPIED = 0.6  # The share of a lesson's words that one text must have to count as its source.
_PLAIN_MARKS = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "`": None, "*": None})


class Quote(NamedTuple):
    message: Message
    words: str

    @property
    def is_typed_by_the_user(self) -> bool:
        return _plain(self.words) in _plain(self.message.typed)


def checked(task: Task, given: Sequence[object]) -> list[Quote]:
    """The quotes, the latest first. Each must stand in the row that it names."""
    if not 0 < len(given) <= _MOST_QUOTES:
        raise Refused(f"it needs from 1 to {_MOST_QUOTES} quotes as `evidence`")
    quotes = []
    for number, fields in enumerate(map(Fields, given), 1):
        message = task.message(fields.text("row"))
        words = fields.text("quote")
        if not message:
            raise Refused(f"its quote {number} names a row that is not in this task")
        if len(_plain(words)) < _SHORTEST_QUOTE or _plain(words) not in _plain(message.text):
            raise Refused(f"its quote {number} does not stand in the row that it names")
        if fields.text("role", message.role).lower() != message.role:
            raise Refused(f"its quote {number} is from the {message.role}")
        quotes.append(Quote(message, words))
    return sorted(
        quotes,
        key=lambda quote: (quote.message.role == Role.USER, quote.message.time),
        reverse=True,
    )


def require_support(text: str, quotes: Sequence[Quote], replaced: str) -> None:
    """Refuse a lesson with a value that its sources lack, or that plainly says the opposite of the latest."""
    cited = "\n".join(quote.message.text for quote in quotes)
    if invented := values.missing(text, f"{cited}\n{replaced}"):
        raise Refused(f"it has a value that the rows it cites lack: {invented[0][:80]}")
    clauses = re.split(r"[.!?;\n]|, (?:so|and|but) ", quotes[0].message.text)
    quoted = (clause for clause in clauses if _plain(quotes[0].words) in _plain(clause))
    if any(contradicts(clause, text) for clause in quoted):
        raise Refused("it says the opposite of the sentence that it quotes")


def is_the_users(text: str, quotes: Sequence[Quote], replaced: str, task: Task) -> bool:
    """Whether the user typed all of its evidence, and the lesson is drawn from that.

    The second half keeps a "yes, go ahead" from vouching for a paste, or for what the agent had read on a web page.
    """
    typed = "\n".join(quote.message.typed for quote in quotes)
    if not all(quote.is_typed_by_the_user for quote in quotes) or values.missing(
        text, f"{typed}\n{replaced}"
    ):
        return False
    claim = Claim(text)
    others = (
        each.text
        for each in task.messages.values()
        if claim.words_in(each.text) > claim.words_in(each.typed)
    )
    is_copied = any(
        claim.words_in(each) > max(claim.words_in(typed), _COPIED * len(claim.words))
        for each in others
    )
    return claim.is_about(typed) and not is_copied


def latest_about(text: str, quotes: Sequence[Quote]) -> Message:
    """The message that dates a lesson. A later "thanks" among its quotes does not."""
    claim = Claim(text)
    return next(
        (quote.message for quote in quotes if claim.is_about(quote.message.typed)),
        quotes[-1].message,
    )


def _plain(text: str) -> str:
    return " ".join(
        unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold().split()
    ).strip(".… ")
