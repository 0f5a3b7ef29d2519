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
# Only verbs lose their ending: a plural may be a name (`user` and `users`), and a past tense is another fact.
_VERBS = frozenset(
    {"uses", "needs", "requires", "lives", "prefers", "owns", "listens", "depends", "expires"}
)
_OPENERS = frozenset({"in", "on", "for", "before", "after", "when", "during"})
_TOKEN = r"""`[^`]*`|"[^"]*"|\S+"""


def wording(text: str) -> tuple[str, ...]:
    """Equal for two notes that say the same."""
    words: list[str] = re.findall(
        _TOKEN, re.sub(r"(?<=[\w`)])\.$|(?<=[a-z]{3})!$", "", text.strip().replace("’", "'"))
    )
    if words and re.fullmatch(r"[A-Z][a-z']+", words[0]):
        words[0] = words[0].lower()
    words = _opener_last(words)
    kept: list[str] = []
    for at, word in enumerate(words):
        if not _says_nothing(word, words[at + 1] if at + 1 < len(words) else "", opens=at == 0):
            kept += _CONTRACTIONS.get(word) or [
                word[:-1] if word in _VERBS and at + 1 < len(words) else word
            ]
    return tuple(kept)


def _opener_last(words: list[str]) -> list[str]:
    """Puts "in tests, mock time" in the order of "mock time in tests"."""
    commas = [at for at, word in enumerate(words) if word.endswith((",", ";", "."))]
    if (
        len(commas) != 1
        or words[0] not in _OPENERS
        or not words[commas[0]].endswith(",")
        or {"and", "or"} & set(words)
    ):
        return words
    (at,) = commas
    return [*words[at + 1 :], *words[:at], words[at][:-1]]


def _says_nothing(word: str, following: str, *, opens: bool) -> bool:
    if word in ("do", "does"):
        return following == "not"
    if word in ("a", "an"):
        # "a" is also a name ("column a is empty"), and "a few" is not "few".
        is_noun = following.isalpha() and len(following) > 3 and not following.endswith(("s", "ed"))
        return is_noun and following not in {
            "little",
            "before",
            "after",
            "must",
            "should",
            "from",
            "with",
            "into",
        }
    return bool(following) and (word == "the" or (opens and word == "please"))
