"""Finding the sentences in which a user plainly says that something is to last.

Most real lessons are not said plainly, and only a model finds those. So a miss here is no reason
for a new pattern.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit.transcripts import own_words

_MAX_LENGTH = 300
_FILLER = re.compile(
    r"(?:(?:no|nope|ok|okay|yes|thanks|actually|again)[,:!.] *"
    r"|(?:also|and|but|please|btw|by the way|fyi)\b[,:]? *)*",
    re.IGNORECASE,
)
_EVERY_PROJECT = re.compile(
    r",? ?\b(?:in|for|across|on) (?:all|every|any) (?:of )?(?:my |our )?"
    r"(?:projects?|repos?|repositor(?:y|ies))\b[,:]?",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(
    r"(?:remember|keep in mind|don't forget|note) that\b"
    r"|(?:remember|keep in mind)(?:[:,]| (?=(?:we|i|our)\b))"
    r"|(?:from now on|going forward|in (?:the )?future|for future reference|next time|as a rule)"
    r"[,:]?(?= )",
    re.IGNORECASE,
)
# What follows "always" or "never" in a story, such as "never worked", and not in an instruction.
_NOT_A_STORY = r"(?!the |mind|seen|heard|been|thought|got|had|said|\w+[^e]ed\b)"
# Each is matched at the start of a sentence.
_KINDS = {
    "instruction": (
        rf"(?:(?:you|we) (?:should |must )?)?(?:always|never) {_NOT_A_STORY}"
        r"|(?:do not|don't) ever "
        r"|stop \w+ing .*,"
        r"|stop using "
        r"|(?:whenever|every time) you "
        r"|(?:do not|don't|use) .*"
        r"\b(?:in this (?:repo|project|codebase)|anywhere|everywhere|again|without asking)\b"
        r"|.+ (?:from now on|going forward)\W*$"
    ),
    "correction": (
        r"(?:no|nope|actually|correction|that's wrong)[,:.] "
        r"(?:we use |.*\b(?:is|are) (?:always|never) |.*, not \w)"
    ),
    "preference": (
        r"(?:i|we) (?:\w+ly )?prefer (?!(?:it|that|this|the|option)\b)"
        r"|my preference is "
        r"|i (?:always|never) want "
        r"|i (?:hate|dislike|don't like) (?!(?:it|this|that|the|how)\b)"
    ),
    "convention": (
        r"(?:our|the) (?:\w+ )?(?:convention|policy|rule)(?: \w+){0,3}(?: is|:) "
        r"|we (?:only |don't |do not |no longer )?use (?!(?:it|that|this|the)\b)"
        r"|(?:this|our) (?:project|repo|codebase|team) (?:only |never |always )?"
        r"(?:uses|follows|requires) "
    ),
    "decision": (
        r"(?:we|the team)(?:'ve| have| has)? "
        r"(?:decided|agreed|settled on|chose|(?:moved|switched) to) "
    ),
    "dead-end": r"(?:we|i)(?:'ve| have)? already tried |we(?:'ve| have)? tried .*(?:n't|\bnot\b)",
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _KINDS.items()}
# A sentence that is for the moment, or a question, or leans on a quotation or a list outside it.
_NOT_LASTING = re.compile(
    r"\b(?:for now|right now|this time|this once|today|tonight)\b|“…”|[:?]\W*$", re.IGNORECASE
)


class Lesson(NamedTuple):
    """A sentence that is to last. `kind`, such as "preference", becomes its tag."""

    text: str
    kind: str
    is_global: bool


def lessons_in(message: str) -> Iterator[Lesson]:
    """Yield a message's lessons in the user's own words, less those that only announce one."""
    for sentence in own_words.sentences(message.replace("’", "'")):
        if len(sentence) > _MAX_LENGTH or _NOT_LASTING.search(sentence):
            continue
        without_filler = _without_opening(_FILLER, sentence)
        without_scope = _without_opening(_EVERY_PROJECT, without_filler)
        text = _without_opening(_ANNOUNCEMENT, without_scope)
        is_announced = text != without_scope or _EVERY_PROJECT.match(without_filler)
        kind = _kind(sentence) or _kind(text)
        if (kind or is_announced) and len(text.split()) >= 2:
            is_global = bool(_EVERY_PROJECT.search(without_filler))
            yield Lesson(_capitalised(text), kind or "instruction", is_global)


def _kind(sentence: str) -> str:
    """Return the kind of lesson that a sentence is, or "" if it is none."""
    for kind, pattern in _PATTERNS.items():
        if pattern.match(sentence):
            return kind
    return ""


def _without_opening(opening: re.Pattern[str], text: str) -> str:
    match = opening.match(text)
    if not match:
        return text
    return text[match.end() :].strip()


def _capitalised(text: str) -> str:
    """Return a text with a capital, unless it begins with a name such as `db/schema.sql`."""
    if not text.split()[0].isalpha():
        return text
    return text[0].upper() + text[1:]
