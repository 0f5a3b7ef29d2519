"""Whether two notes say the same. A yes folds one into the other, so every doubt is a no."""

from __future__ import annotations

import re

_CONTRACTIONS = {
    "never": ("not",),
    "don't": ("not",),
    "doesn't": ("not",),
    "it's": ("it", "is"),
    "won't": ("will", "not"),
    "isn't": ("is", "not"),
    "aren't": ("are", "not"),
    "can't": ("can", "not"),
    "cannot": ("can", "not"),
    "mustn't": ("must", "not"),
    "shouldn't": ("should", "not"),
}
# Only these verbs lose their ending. A plural may be a name (`user` and `users`), and a past
# tense is another fact.
_VERBS = frozenset(
    {"uses", "needs", "requires", "lives", "prefers", "owns", "listens", "depends", "expires"}
)
_OPENERS = frozenset({"in", "on", "for", "before", "after", "when", "during"})
_NOT_NOUNS = frozenset({"little", "before", "after", "must", "should", "from", "with", "into"})
_TOKEN = r"""`[^`]*`|"[^"]*"|\S+"""
_FINAL_MARK = r"(?<=[\w`)])\.$|(?<=[a-z]{3})!$"


def wording(text: str) -> tuple[str, ...]:
    """Return a note's words in a standard form, which is equal for two that say the same."""
    text = re.sub(_FINAL_MARK, "", text.strip().replace("’", "'"))
    words: list[str] = re.findall(_TOKEN, text)
    if not words:
        return ()
    if re.fullmatch(r"[A-Z][a-z']+", words[0]):
        words[0] = words[0].lower()
    words = _with_opening_phrase_last(words)
    following_words = [*words[1:], ""]
    kept: list[str] = []
    for index, word in enumerate(words):
        following = following_words[index]
        if _is_filler(word, following, is_first=index == 0):
            continue
        if word in _CONTRACTIONS:
            kept += _CONTRACTIONS[word]
        elif word in _VERBS and following:
            kept.append(word.removesuffix("s"))
        else:
            kept.append(word)
    return tuple(kept)


def _with_opening_phrase_last(words: list[str]) -> list[str]:
    """Put "in tests, mock time" in the order of "mock time in tests"."""
    if words[0] not in _OPENERS or "and" in words or "or" in words:
        return words
    breaks = [index for index, word in enumerate(words) if word.endswith((",", ";", "."))]
    if len(breaks) != 1:
        return words
    comma = breaks[0]
    if not words[comma].endswith(","):
        return words
    phrase = [*words[:comma], words[comma].removesuffix(",")]
    return words[comma + 1 :] + phrase


def _is_filler(word: str, following: str, *, is_first: bool) -> bool:
    """Return whether a word can be left out with no change of meaning."""
    if word in ("do", "does"):
        return following == "not"
    if word in ("a", "an"):
        # "a" is also a name ("column a is empty"), and "a few" is not "few".
        return _is_likely_a_noun(following)
    if not following:
        return False
    return word == "the" or (is_first and word == "please")


def _is_likely_a_noun(word: str) -> bool:
    if word in _NOT_NOUNS or word.endswith(("s", "ed")):
        return False
    return word.isalpha() and len(word) > 3
