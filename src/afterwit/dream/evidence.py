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

_MIN_QUOTE_LENGTH = 3
_MAX_QUOTES = 20
_COPIED_SHARE = 0.6  # The share of a lesson's words that one text must have to be its source.
_PLAIN_MARKS = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "`": None, "*": None})
_CLAUSE_BREAK = re.compile(r"[.!?;\n]|, (?:so|and|but) ")


class Quote(NamedTuple):
    """Words that a model cites, and the message that they stand in."""

    message: Message
    words: str

    @property
    def is_typed_by_the_user(self) -> bool:
        return _contains(self.message.typed, self.words)


def checked_quotes(task: Task, evidence: Sequence[object]) -> list[Quote]:
    """Return a lesson's quotes: the user's before the agent's, and the latest first.

    Each must stand in the row that it names.
    """
    if not 0 < len(evidence) <= _MAX_QUOTES:
        raise Refused(f"it needs from 1 to {_MAX_QUOTES} quotes as `evidence`")
    quotes = []
    for number, fields in enumerate(map(Fields, evidence), 1):
        message = task.message(fields.text("row"))
        words = fields.text("quote")
        if not message:
            raise Refused(f"its quote {number} names a row that is not in this task")
        if not is_quoted_from(message.text, words):
            raise Refused(f"its quote {number} does not stand in the row that it names")
        if fields.text("role", message.role).lower() != message.role:
            raise Refused(f"its quote {number} is from the {message.role}")
        quotes.append(Quote(message, words))
    quotes.sort(
        key=lambda quote: (quote.message.role == Role.USER, quote.message.time), reverse=True
    )
    return quotes


def is_quoted_from(text: str, words: str) -> bool:
    """Return whether some words stand in a text, and are enough to be a quote."""
    return len(_normalized(words)) >= _MIN_QUOTE_LENGTH and _contains(text, words)


def is_copied_from_a_file(claim: Claim, sources: str, task: Task) -> bool:
    """Return whether an instruction file's line has most of a text's words.

    It must also have more of them than the text's own `sources` have.
    """
    threshold = _threshold_for_a_copy(claim, sources)
    return any(claim.words_in(line) > threshold for lines in task.files.values() for line in lines)


def require_support(lesson: str, quotes: Sequence[Quote], replaced_text: str) -> None:
    """Refuse a lesson that has a value which its sources lack, or reverses its latest quote."""
    cited = "\n".join(quote.message.text for quote in quotes)
    invented = values.missing(lesson, f"{cited}\n{replaced_text}")
    if invented:
        raise Refused(f"it has a value that the rows it cites lack: {invented[0][:80]}")
    latest = quotes[0]
    for clause in _CLAUSE_BREAK.split(latest.message.text):
        if _contains(clause, latest.words) and contradicts(clause, lesson):
            raise Refused("it says the opposite of the sentence that it quotes")


def is_the_users(lesson: str, quotes: Sequence[Quote], replaced_text: str, task: Task) -> bool:
    """Return whether the user typed all of a lesson's evidence, and the lesson is drawn from that.

    The second half keeps a "yes, go ahead" from vouching for a paste, or for what the agent had
    read on a web page.
    """
    if not all(quote.is_typed_by_the_user for quote in quotes):
        return False
    typed = "\n".join(quote.message.typed for quote in quotes)
    if values.missing(lesson, f"{typed}\n{replaced_text}"):
        return False
    claim = Claim(lesson)
    if is_copied_from_a_file(claim, typed, task):
        return False
    return claim.is_about(typed) and not _is_copied(claim, typed, task)


def latest_about(lesson: str, quotes: Sequence[Quote]) -> Message:
    """Return the message that dates a lesson. A later "thanks" among its quotes does not."""
    claim = Claim(lesson)
    for quote in quotes:
        if claim.is_about(quote.message.typed):
            return quote.message
    return quotes[-1].message


def _is_copied(claim: Claim, typed: str, task: Task) -> bool:
    """Return whether a paste or a reply has most of a lesson's words, and more than `typed` has."""
    threshold = _threshold_for_a_copy(claim, typed)
    for message in task.messages.values():
        shared = claim.words_in(message.text)
        if shared > threshold and shared > claim.words_in(message.typed):
            return True
    return False


def _threshold_for_a_copy(claim: Claim, sources: str) -> float:
    return max(claim.words_in(sources), _COPIED_SHARE * len(claim.words))


def _contains(text: str, words: str) -> bool:
    return _normalized(words) in _normalized(text)


def _normalized(text: str) -> str:
    """Return a text without the differences in case, spacing and marks that a quote may have."""
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS).casefold()
    return " ".join(text.split()).strip(".… ")
