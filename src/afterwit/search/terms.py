"""Splitting text into search terms. SQLite's tokenizer then stems them and drops their accents."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from afterwit.system.patterns import deferred

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_QUERY = 4000
NUMERALS = {
    "one": "1",
    "two": "2",
    "three": "3",
    "four": "4",
    "five": "5",
    "six": "6",
    "seven": "7",
    "eight": "8",
    "nine": "9",
    "ten": "10",
    "once": "1",
    "twice": "2",
}

# Scripts in which spaces do not set off words, or not their endings.
_UNSPACED = (
    "\u0e00-\u0eff"  # Thai and Lao
    "\u1000-\u109f"  # Myanmar
    "\u1780-\u17ff"  # Khmer
    "\u3040-\u30ff"  # Kana
    "\u3400-\u9fff"  # Han
    "\uac00-\ud7af"  # Hangul
    "\uf900-\ufaff\U00020000-\U0003134f"  # Rarer Han
)
_CAMEL_CASE_BOUNDARY = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_ENDING = deferred(r"(?<=[a-z]{3})(?:ing|ie[sd]|e[sd]?|y|ys|(?<!s)s)$")
_SYMBOL_NAMES = {"++": "plusplus", "#": "sharp"}
_STOP_WORDS = frozenset(
    """
    a about am an and any are as at be been but by can could did do does for from had has have he
    her him his how i if in into is it its me my of on or our s she should so t than that the their
    them then there these they this those to us was we were what when where which who whom why will
    with would you your
    """.split()  # noqa: SIM905
)


def index_terms(text: str) -> str:
    """Return a text as it goes into the full-text index: its terms, with spaces between."""
    return " ".join(_terms(text, single_characters=True))


def content_words(text: str) -> list[str]:
    """Return a text's stemmed terms without stop words, for comparing texts outside SQLite."""
    terms = _terms(text, single_characters=False)
    return [stem(term) for term in terms if term not in _STOP_WORDS]


def words_by_stem(text: str) -> dict[str, str]:
    """Return, for each of a text's content words in order, a term that SQLite can look up."""
    terms = _terms(text, single_characters=False)
    return {stem(term): term for term in terms if term not in _STOP_WORDS}


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Return a lower-case word with its ending roughly cut."""
    if len(word) <= 3:
        return word
    return _ENDING.sub("", word)


def match_expression(query: str, *, every_word: bool = False) -> str:
    """Return an FTS5 query for any of the words, or all."""
    operator = " AND " if every_word else " OR "
    return operator.join(quoted_terms(query))


def quoted_terms(query: str) -> list[str]:
    """Return a query's words and phrases for FTS5. They are quoted, so none is syntax."""
    query = query[:MAX_QUERY]
    terms = list(_terms(query, single_characters=False))
    wanted = [term for term in terms if term not in _STOP_WORDS]
    if not wanted:
        wanted = terms
    return [f'"{term}"' for term in dict.fromkeys(wanted + _phrases(query))]


def _phrases(query: str) -> list[str]:
    """Return the parts of each compound word as a phrase.

    `src/app.py` should rank the note that has those parts in a row above one that has them apart.
    """
    phrases = []
    for word in query.split():
        if not word.isascii():
            continue
        parts = list(_words(word))
        if len(parts) > 1 and not _STOP_WORDS.issuperset(parts):
            phrases.append(" ".join(parts))
    return phrases


def _terms(text: str, *, single_characters: bool) -> Iterator[str]:
    """Yield a text's words, and each pair of characters in a script without spaces.

    With `single_characters`, each such character is a term as well.
    """
    if text.isascii():
        yield from _words(text)
        return
    runs = re.split(f"([{_UNSPACED}]+)", unicodedata.normalize("NFKC", text))
    for index, run in enumerate(runs):
        is_spaced = index % 2 == 0  # `re.split` puts what it split on at the odd places.
        if is_spaced:
            yield from _words(run)
            continue
        for start in range(len(run) - 1):
            yield run[start : start + 2]
        if single_characters or len(run) == 1:
            yield from run


def _words(text: str) -> Iterator[str]:
    """Yield a text's words in lower case. One in camel case comes in parts, and then whole."""
    if "++" in text or "#" in text:
        text = re.sub(r"\b([A-Za-z])(\+\+|#)", _spell_out_language, text)
    if "yment" in text:
        # SQLite's stemmer makes "deploi" of "deploy", and "deploy" of "deployment".
        text = re.sub(r"(?<=[aeo]y)ments?\b", "", text)
    for word in re.findall(r"[^\W_]+", text):
        if not word[1:].islower():
            parts = re.split(_CAMEL_CASE_BOUNDARY, word)
            if len(parts) > 1:
                yield from map(str.casefold, parts)
        yield word.casefold()


def _spell_out_language(name: re.Match[str]) -> str:
    """Turn C++ into "cplusplus" and C# into "csharp", or both would be found as C."""
    letter, symbol = name.groups()
    return letter.lower() + _SYMBOL_NAMES[symbol]
