"""Whether a model's words keep to what they were made from. It may join, order and trim, and nothing else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations

from afterwit.memory.entry import MAX_CHARACTERS
from afterwit.notes.note import Note
from afterwit.screen.gate import screen
from afterwit.search import lexicon
from afterwit.search.contradiction import contradicts
from afterwit.search.terms import content_words

_GLUE = frozenset(content_words("also both while use uses user prefers wants"))
_DENIAL = re.compile(r"\b(?:not|no|never|none|nor|without|avoid|cannot|stop)\b|n['’]t\b|[不没別别禁]", re.IGNORECASE)
_DENYING = frozenset(content_words("not no never none nor cannot don doesn isn aren"))
_LIMITING = frozenset(content_words("only always unless except until before after must may sometimes"))
_VALUE = re.compile(r"`[^`]+`|\S*[\d/_@=]\S*|\w+\.\w\S*|--?\w\S*")
_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|,? (?:and|but|while) |, ")
_KEPT_OF_EACH = 0.75


def fault_of_a_merge(text: str, originals: Sequence[str]) -> str:
    if any(contradicts(*pair) for pair in combinations(originals, 2)):
        return "its entries contradict each other"
    if fault := fault_of_a_text(text, originals):
        return fault
    for original in originals:
        words = _words(original)
        lost = words - _words(text)
        is_vital = any(word in _LIMITING or lexicon.stem(word) in lexicon.SCOPES for word in lost)
        names = set(content_words(" ".join(re.findall(r"(?<!^)\b[A-Z]\w+", original))))
        if (
            _values(original) - _values(text)
            or lost & names
            or is_vital
            or len(lost) > (1 - _KEPT_OF_EACH) * len(words)
        ):
            return "it drops something"
        if not _denied(original) <= _denied(text) | lost or (_denied(original) and not _denied(text)):
            return "it drops a negation"
    return ""


def fault_of_a_text(text: str, originals: Sequence[str]) -> str:
    if not text or len(text) > MAX_CHARACTERS or not text.isprintable() or Note.parse(text).metadata:
        return "its text is no entry"
    if not screen(text).ok:
        return "it does not pass the gate"
    if _words(text) - _words(" ".join(originals)) or _values(text) - _values(" ".join(originals)):
        return "it says something that its sources do not"
    denied = set().union(*map(_denied, originals))
    if _denied(text) - denied or any(contradicts(original, text) for original in originals):
        return "it turns a meaning round"
    for clause in _CLAUSE_END.split(text):
        for value in _values(clause):  # "A is 1, B is 2" must not become "A is 2, B is 1".
            around = _words(" ".join(each for each in originals if value in _values(each)))
            if 2 * len(_words(clause) - around) >= max(len(_words(clause)), 2):
                return "it gives a value to something else"
    return ""


def fault_of_a_lesson(text: str, quote: str, said: str) -> str:
    if len(quote.split()) < 3 or quote.casefold() not in said.casefold():
        return "its quote is not in that message"
    # The sentence around it, so that a quote cannot begin just after the "never".
    start = said.casefold().index(quote.casefold())
    sentence = re.split(r"[.!?]\s", said[:start])[-1] + said[start : start + len(quote)]
    if _denied(sentence) & _words(text) - _denied(text):
        return "it drops a negation"
    return fault_of_a_text(text, [sentence])


def _words(text: str) -> set[str]:
    return set(content_words(text)) - _GLUE - _DENYING


def _values(text: str) -> set[str]:
    return {value.strip("`.,;:()\"'“”") for value in _VALUE.findall(text)}


def _denied(text: str) -> set[str]:
    """The first word that says something, after each negation."""
    following = (content_words(text[denial.end() :][:100]) for denial in _DENIAL.finditer(text))
    return {next((word for word in words if word not in _GLUE | _DENYING), "") for words in following}
