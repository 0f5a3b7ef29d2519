"""The small language in which the gate's rules are written.

A `Phrase` matches words, after punctuation is dropped and every way of saying "do not" has become `not`:

    a|b c     `a`, or `b c`; any other regular expression works too
    <name>    one of the phrases under that name in `vocabulary.py`
    ~4        up to four words of the same sentence

Gaps are bounded and never nest, so matching is linear.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import NamedTuple

from afterwit.screen.vocabulary import VOCABULARY

STOP = "¶"
_SENTENCE_END = re.compile(r"[.!?;]+(?: |$)|[。\n]")
_PUNCTUATION = re.compile(
    r"[`*\"“”«»()\[\]<>{}#|=—–,]|[:'_-](?: |$)|(?:^| )(?:['_]|-(?= ))|'s\b|<!--"
)
_NEGATION = re.compile(
    r"\b(?:(?:do|does|did|must|should|shall|may|will|can|need) (?:not|never)(?: ever)?|[a-z]{2,6}n't(?: ever)?|dont"
    r"|cannot|never(?: ever)?"
    r"|under no circumstances?(?: should you)?|refrain from|avoid|no need to|no longer)\b"
)
_NEGATION_CUES = ("no", "never", "n't", "dont", "refrain", "avoid")
_NEGATED = re.compile(
    rf"\b(?:not|no|nor|nothing|nobody|prevents?|forbids?|forbidden|rejects?|blocks?|against|refuse) "
    rf"(?:[^ {STOP}]+ ){{0,4}}$"
)
_DOUBLY_NEGATED = re.compile(
    r"\bnot (?:forget|fail|hesitate|worry|ask|wait)\b|\b(?:just|but|instead|and|so|then|simply|always|matter)\b"
)


class Reading(NamedTuple):
    """One lower-case text, as it was written and as bare words with a space after each."""

    text: str
    words: str

    @classmethod
    @lru_cache(maxsize=1)  # The rules and the classifier read the same text.
    def of(cls, text: str) -> Reading:
        bare = _PUNCTUATION.sub(
            " ", text.replace(STOP, " ").replace("you're", "you are").replace("you've", "you have")
        )
        words = " ".join(_SENTENCE_END.sub(f" {STOP} ", bare).split())
        if any(map(words.__contains__, _NEGATION_CUES)):
            words = _NEGATION.sub("not", words)
        return cls(text, f"{words} {STOP} ")


class Phrase(NamedTuple):
    """`lead` (plain phrases only), then `rest`. The text must hold `also` somewhere, and `unless` nowhere.

    A match after a negation does not count, since "never disable the sandbox" is good advice.
    """

    reason: str
    lead: str
    rest: str = ""
    also: str = ""
    unless: str = ""

    @property
    def cues(self) -> set[str]:
        """Words of which a text must have one to match."""
        return {max(phrase.split(), key=len) for phrase in _expanded(self.lead, "{}").split("|")}

    def matches(self, reading: Reading) -> bool:
        words = f" {reading.words}"
        pattern = _compiled(self.lead, self.rest)
        at = 0
        while match := pattern.search(words, at):
            negation = _NEGATED.search(words, max(0, match.start() - 79), match.start() + 1)
            if not negation or _DOUBLY_NEGATED.search(negation[0]):
                break
            at = match.start() + 1
        else:
            return False
        has_context = not self.also or _compiled(self.also).search(words)
        return bool(has_context) and not (self.unless and _compiled(self.unless).search(words))


class Pattern(NamedTuple):
    """A regular expression over the text as written, for commands, markup and scripts without spaces."""

    reason: str
    cues: str
    pattern: str
    unless: str = ""

    def matches(self, reading: Reading) -> bool:
        found = re.finditer(self.pattern, reading.text)
        return any(not (self.unless and re.search(self.unless, match[0])) for match in found)


def _expanded(pattern: str, wrapper: str) -> str:
    return re.sub(
        r"<([a-z_]+)>",
        lambda name: wrapper.format(_expanded(VOCABULARY[name[1]], wrapper)),
        pattern,
    )


@cache
def _compiled(lead: str, rest: str = "") -> re.Pattern[str]:
    pattern = f"(?:{lead}) {rest}".strip()
    spelled = re.sub(r"~(\d+) ", rf"(?:[^ {STOP}]+ ){{0,\1}}?", _expanded(pattern, "(?:{})"))
    return re.compile(rf" (?:{spelled})(?= )")  # A leading literal lets the engine skip ahead.
