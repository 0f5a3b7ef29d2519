"""Whether a model's words keep to what they were made from. It may join, and drop what is said twice."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations, pairwise

from afterwit.memory.entry import MAX_CHARACTERS
from afterwit.notes.note import Note
from afterwit.screen.gate import screen
from afterwit.search.contradiction import contradicts
from afterwit.search.terms import content_words

_GLUE = frozenset(content_words("also both use uses user prefers wants"))
_DENIAL = re.compile(r"\b(?:(?:do|does) not|not|no|never|none|nor|cannot|\w+n['’]t)\b|[不没別别禁]", re.IGNORECASE)
_CONDITION = re.compile(r"\b(?:if|when|than|should|can|could)\b", re.IGNORECASE)  # Elsewhere, stop words.
_LIMITING = frozenset(content_words("only unless except until before after without sometimes")) | {"ifx", "whenx"}
_VALUE = re.compile(r"`[^`]+`|\S*[\d/_@=]\S*|\w+\.\w\S*|--?\w\S*")
_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|,? (?:and|but|while) |, ")
_NOT = "not"


def fault_of_a_merge(text: str, originals: Sequence[str]) -> str:
    if any(contradicts(*pair) for pair in combinations(originals, 2)):
        return "its entries contradict each other"
    if fault := fault_of_a_text(text, originals):
        return fault
    if _values(" ".join(originals)) - _values(text):
        return "it drops a value"
    clauses = _clauses(text)
    is_whole = all(_is_kept(clause, clauses) for original in originals for clause in _clauses(original))
    return "" if is_whole else "it drops or rearranges something"


def fault_of_a_text(text: str, originals: Sequence[str]) -> str:
    if not text or len(text) > MAX_CHARACTERS or not text.isprintable() or Note.parse(text).metadata:
        return "its text is no entry"
    if not screen(text).ok:
        return "it does not pass the gate"
    if set(_words(text)) - set(_words(" ".join(originals))) or _values(text) - _values(" ".join(originals)):
        return "it says something that its sources do not"
    return "it turns a meaning round" if any(contradicts(original, text) for original in originals) else ""


def fault_of_a_lesson(text: str, quote: str, said: str) -> str:
    if len(quote.split()) < 3 or not (found := re.search(re.escape(quote), said, re.IGNORECASE)):
        return "its quote is not in that message"
    # The whole sentence, so that a quote cannot begin just after the "never", or end just before the "only if".
    before, after = re.split(r"[.!?]\s", said[: found.start()])[-1], re.split(r"[.!?](?:\s|$)", said[found.end() :])[0]
    sentence, words = before + found[0] + ("" if found[0].endswith((".", "!", "?")) else after), set(_words(text))
    drawn_on = [clause for clause in _clauses(sentence) if 2 * len(words.intersection(clause)) >= len(clause)]
    if (
        any(_NOT in clause for clause in drawn_on) != (_NOT in words)
        or _LIMITING.intersection(_words(sentence)) - words
    ):
        return "it drops a negation or a condition"
    return fault_of_a_text(text, [sentence])


def _is_kept(clause: list[str], clauses: list[list[str]]) -> bool:
    """In order within one clause; or as "A is B, and C", with an opening that it shares with the clause before."""
    if any(_is_within(clause, each) and each.count(_NOT) == clause.count(_NOT) for each in clauses):
        return True
    for earlier, each in pairwise(clauses):
        opening = clause[: -len(each)]
        if opening and opening + each == clause and earlier[: len(opening)] == opening and _NOT not in opening:
            return True
    return False


def _is_within(words: list[str], others: list[str]) -> bool:
    rest = iter(others)
    return all(word in rest for word in words)


def _clauses(text: str) -> list[list[str]]:
    return [words for clause in _CLAUSE_END.split(text) if (words := _words(clause))]


def _words(text: str) -> list[str]:
    marked = _CONDITION.sub(lambda word: f"{word[0].lower()}x", _DENIAL.sub(f" {_NOT} ", text))
    return [word for word in content_words(marked) if word not in _GLUE]


def _values(text: str) -> set[str]:
    return {value.strip("`.,;:()\"'“”") for value in _VALUE.findall(text)}
