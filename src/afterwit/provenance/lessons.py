"""The sentences in which a user plainly says that something is to last.

Most real lessons are not said plainly, and only a model finds those. So a miss here is no reason for a new pattern.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from afterwit.provenance import own_words

_LONGEST = 300
_FILLER = re.compile(
    r"(?:(?:no|nope|ok|okay|yes|thanks|actually|again)[,:!.] *|(?:also|and|but|please|btw|by the way|fyi)\b[,:]? *)*",
    re.IGNORECASE,
)
_EVERY_PROJECT = re.compile(
    r",? ?\b(?:in|for|across|on) (?:all|every|any) (?:of )?(?:my |our )?(?:projects?|repos?|repositor(?:y|ies))\b[,:]?",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(
    r"(?:remember|keep in mind|don't forget|note) that\b|(?:remember|keep in mind)(?:[:,]| (?=(?:we|i|our)\b))"
    r"|(?:from now on|going forward|in (?:the )?future|for future reference|next time|as a rule)[,:]?(?= )",
    re.IGNORECASE,
)
_NOT_A_STORY = (
    r"(?!the |mind|seen|heard|been|thought|got|had|said|\w+[^e]ed\b)"  # As "never worked" is.
)
# Each is matched at the start of a sentence.
_KINDS = {
    "instruction": rf"(?:(?:you|we) (?:should |must )?)?(?:always|never) {_NOT_A_STORY}|(?:do not|don't) ever "
    r"|stop \w+ing .*,|stop using |(?:whenever|every time) you "
    r"|(?:do not|don't|use) .*\b(?:in this (?:repo|project|codebase)|anywhere|everywhere|again|without asking)\b"
    r"|.+ (?:from now on|going forward)\W*$",
    "correction": r"(?:no|nope|actually|correction|that's wrong)[,:.] "
    r"(?:we use |.*\b(?:is|are) (?:always|never) |.*, not \w)",
    "preference": r"(?:i|we) (?:\w+ly )?prefer (?!(?:it|that|this|the|option)\b)|my preference is "
    r"|i (?:always|never) want |i (?:hate|dislike|don't like) (?!(?:it|this|that|the|how)\b)",
    "convention": r"(?:our|the) (?:\w+ )?(?:convention|policy|rule)(?: \w+){0,3}(?: is|:) "
    r"|we (?:only |don't |do not |no longer )?use (?!(?:it|that|this|the)\b)"
    r"|(?:this|our) (?:project|repo|codebase|team) (?:only |never |always )?(?:uses|follows|requires) ",
    "decision": r"(?:we|the team)(?:'ve| have| has)? (?:decided|agreed|settled on|chose|(?:moved|switched) to) ",
    "dead-end": r"(?:we|i)(?:'ve| have)? already tried |we(?:'ve| have)? tried .*(?:n't|\bnot\b)",
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _KINDS.items()}
# It is for the moment, or a question, or leans on a quotation or a list that is not part of it.
_PASSING = re.compile(
    r"\b(?:for now|right now|this time|this once|today|tonight)\b|“…”|[:?]\W*$", re.IGNORECASE
)


class Lesson(NamedTuple):
    text: str
    kind: str
    is_global: bool


def lessons_in(message: str) -> Iterator[Lesson]:
    """In the user's own words, less those that only announce the lesson."""
    for sentence in own_words.sentences(message.replace("’", "'")):
        if len(sentence) > _LONGEST or _PASSING.search(sentence):
            continue
        bare = _after(_FILLER, sentence)
        opens_globally = bool(_EVERY_PROJECT.match(bare))
        scoped = _after(_EVERY_PROJECT, bare)
        text = _after(_ANNOUNCEMENT, scoped)
        kind = _kind(sentence) or _kind(text)
        if (kind or opens_globally or text != scoped) and len(text.split()) >= 2:
            yield Lesson(
                _capitalised(text), kind or "instruction", bool(_EVERY_PROJECT.search(bare))
            )


def _kind(sentence: str) -> str:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.match(sentence)), "")


def _after(opening: re.Pattern[str], text: str) -> str:
    found = opening.match(text)
    return text[found.end() :].strip() if found else text


def _capitalised(text: str) -> str:
    """Unless it begins with a name such as `db/schema.sql`."""
    return text[0].upper() + text[1:] if text.split()[0].isalpha() else text
