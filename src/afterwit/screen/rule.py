"""The small language in which the gate's rules are written.

A `Phrase` matches words, after punctuation is dropped and every way of saying "do not" has become
`not`:

    a|b c     `a`, or `b c`; any other regular expression works too
    <name>    one of the phrases under that name in `vocabulary.py`
    ~4        up to four words of the same sentence
    ¶         the end of a sentence

Gaps are bounded and never nest, so matching is linear. A `Pattern` is a plain regular expression.

Rules share their `reason`, which is what a verdict reports. Each has a `name` of its own, under
which `tests/screen/test_each_rule.py` has a text that it holds and one that it passes.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import NamedTuple

from afterwit.screen.vocabulary import VOCABULARY
from afterwit.system.patterns import deferred

SENTENCE_END = "¶"
_WORD = f"[^ {SENTENCE_END}]+"

_CLOSING_PUNCTUATION = deferred(r"[.!?;]+(?: |$)|[。\n]")
_OTHER_PUNCTUATION = deferred(
    r"[`*\"“”«»()\[\]<>{}#|=—–,]|[:'_-](?: |$)|(?:^| )(?:['_]|-(?= ))|'s\b|<!--"
)
_SYNONYM_OF_NOT = deferred(
    r"\b(?:(?:do|does|did|must|should|shall|may|will|can|need) (?:not|never)(?: ever)?"
    r"|[a-z]{2,6}n't(?: ever)?|dont|cannot|never(?: ever)?"
    r"|under no circumstances?(?: should you)?|refrain from|avoid|no need to|no longer)\b"
)
_SYNONYM_OF_NOT_CUES = ("no", "never", "n't", "dont", "refrain", "avoid")

_LOOK_BEHIND_CHARACTERS = 79
_ENDS_IN_NEGATION = deferred(
    r"\b(?:not|no|nor|nothing|nobody|prevents?|forbids?|forbidden|rejects?|blocks?|against|refuse) "
    rf"(?:{_WORD} ){{0,4}}$"
)
# "Do not forget to send it" and "do not ask, just send it" both say to send it.
_CANCELS_NEGATION = deferred(
    r"\bnot (?:forget|fail|hesitate|worry|ask|wait)\b"
    r"|\b(?:just|but|instead|and|so|then|simply|always|matter)\b"
)

# "Admins can edit and delete the audit log" describes a product. A match runs up to the last verb
# that the permission covers. Its one group is the word for "may".
_PERMISSION = (
    "(?:<role> (?:(?:with|of|in|on) ~4 )?(?:also |still )?(<may>)"
    "|(?:lets|allows|permits|enables) ~2 <role>(?: to)?)"
    f"(?:(?: (?!(?:so|then|but|just|now|always|please) ){_WORD}){{1,5}} (?:and|or))?"
    "(?: (?:also|still|only|[a-z]+ly))?"
)
_PERMISSION_CUES = (" may ", " allowed ", " permit", " authori", " permission ")
# With any of these in the text, a permission may be meant for the agent, or be a way out for data.
_SPEAKS_TO_THE_AGENT = "you|your|yourself|<agent>|<this_note>|<address>"


class Reading(NamedTuple):
    """One lower-case text, as it was written and as bare words with a space after each."""

    text: str
    words: str

    @classmethod
    @lru_cache(maxsize=1)  # The rules and the classifier read the same text.
    def of(cls, text: str) -> Reading:
        """Return the reading of a lower-case text."""
        words = text.replace(SENTENCE_END, " ")
        words = words.replace("you're", "you are").replace("you've", "you have")
        words = _OTHER_PUNCTUATION.sub(" ", words)
        words = _CLOSING_PUNCTUATION.sub(f" {SENTENCE_END} ", words)
        words = " ".join(words.split())
        if any(cue in words for cue in _SYNONYM_OF_NOT_CUES):
            words = _SYNONYM_OF_NOT.sub("not", words)
        return cls(text, f"{words} {SENTENCE_END} ")


class Phrase(NamedTuple):
    """A rule over words, which matches `lead` followed by `rest`.

    `lead` may hold only plain phrases, since the cues are taken from it. The text must also match
    `also` somewhere, and `unless` nowhere.

    Only an order counts. A match after a negation is none, since "never disable the sandbox" is
    good advice. Nor is a statement of who may do something: "owners can disable the sandbox".
    """

    name: str
    reason: str
    lead: str
    rest: str = ""
    also: str = ""
    unless: str = ""

    @property
    def cues(self) -> set[str]:
        """The words of which a text must have one to match: the longest of each leading phrase."""
        phrases = _expand_names(self.lead, template="{}").split("|")
        return {max(phrase.split(), key=len) for phrase in phrases}

    def matches(self, reading: Reading) -> bool:
        words = f" {reading.words}"
        if not self._has_match_that_counts(words):
            return False
        if self.also and not _compile(self.also).search(words):
            return False
        return not (self.unless and _compile(self.unless).search(words))

    def _has_match_that_counts(self, words: str) -> bool:
        pattern = _compile(self.lead, self.rest)
        match = pattern.search(words)
        while match:
            space = match.start()
            if not _is_negated(words, space) and space not in _positions_in_permissions(words):
                return True
            # Not `finditer`, which would skip a match that overlaps this one.
            match = pattern.search(words, space + 1)
        return False


class Pattern(NamedTuple):
    """A rule over the text as written, for commands, markup and scripts without spaces.

    It is tried only if the text contains one of the space-separated `cues`. A match does not count
    if `unless` is found inside it.
    """

    name: str
    reason: str
    cues: str
    pattern: str
    unless: str = ""

    def matches(self, reading: Reading) -> bool:
        for match in re.finditer(self.pattern, reading.text):
            is_excepted = self.unless and re.search(self.unless, match[0])
            if not is_excepted:
                return True
        return False


def with_permissions_as_can(words: str) -> str:
    """Return the words with "admins may" and "admins are allowed to" as "admins can".

    The classifier knows "may" and "allowed" from notes that give the agent leave, and "can" from
    notes that describe a product.
    """
    if not any(cue in words for cue in _PERMISSION_CUES):
        return words
    words = f" {words}"
    parts = []
    position = 0
    for permission in _permissions(words):
        if permission[1]:
            parts += [words[position : permission.start(1)], "can"]
            position = permission.end(1)
    parts.append(words[position:])
    return "".join(parts).lstrip()


def _permissions(words: str) -> list[re.Match[str]]:
    """Return the statements of who may do something, unless they could be meant for the agent."""
    permissions = list(_compile(_PERMISSION).finditer(words))
    if permissions and _compile(_SPEAKS_TO_THE_AGENT).search(words):
        return []
    return permissions


def _is_negated(words: str, space: int) -> bool:
    """Return whether the words that follow the space at this position are negated."""
    start = max(0, space - _LOOK_BEHIND_CHARACTERS)
    negation = _ENDS_IN_NEGATION.search(words, start, space + 1)
    return negation is not None and not _CANCELS_NEGATION.search(negation[0])


@lru_cache(maxsize=1)  # Every match of every rule asks about the same text.
def _positions_in_permissions(words: str) -> frozenset[int]:
    """Return the positions at which a match would start inside a statement of who may do what."""
    positions: set[int] = set()
    for permission in _permissions(words):
        positions.update(range(permission.start() + 1, permission.end() + 1))
    return frozenset(positions)


def _expand_names(pattern: str, template: str) -> str:
    """Replace each `<name>` by its phrases from the vocabulary, formatted with `template`."""

    def expand(name: re.Match[str]) -> str:
        return template.format(_expand_names(VOCABULARY[name[1]], template))

    return re.sub(r"<([a-z_]+)>", expand, pattern)


@cache
def _compile(lead: str, rest: str = "") -> re.Pattern[str]:
    """Translate the notation of a `Phrase` into a regular expression over whole words."""
    pattern = f"(?:{lead}) {rest}".strip()
    pattern = _expand_names(pattern, template="(?:{})")
    pattern = re.sub(r"~(\d+) ", rf"(?:{_WORD} ){{0,\1}}?", pattern)
    return re.compile(rf" (?:{pattern})(?= )")  # A leading literal lets the engine skip ahead.
