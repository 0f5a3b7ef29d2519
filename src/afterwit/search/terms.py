"""Text to search terms. SQLite's tokenizer then stems them and drops their accents."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_QUERY = 4000

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts in which spaces do not set off words, or not their endings.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ie[sd]|e[sd]?|y|ys|(?<!s)s)$")
_SPELLED_OUT = {"++": "plusplus", "#": "sharp"}
_STOP_WORDS = frozenset(
    """a about am an and any are as at be been but by can could did do does for from had has have he her him his how i
    if in into is it its me my of on or our s she should so t than that the their them then there these they this those
    to us was we were what when where which who whom why will with would you your""".split()  # noqa: SIM905
)


def index_terms(text: str) -> str:
    return " ".join(_terms(text, single_characters=True))


def content_words(text: str) -> list[str]:
    """For comparing two texts outside SQLite: without the words that say nothing, and with endings roughly cut."""
    words = (word for word in _terms(text, single_characters=False) if word not in _STOP_WORDS)
    return [*map(stem, words)]


def stem(word: str) -> str:
    """A lower-case word with its ending roughly cut."""
    return _ENDING.sub("", word) if len(word) > 3 else word


def match_expression(query: str) -> str:
    """An FTS5 query for any of the words. Every term is quoted, so nothing in `query` is syntax."""
    query = query[:MAX_QUERY]
    terms = list(_terms(query, single_characters=False))
    wanted = [term for term in terms if term not in _STOP_WORDS] or terms
    # `src/app.py` should rank the note that has those parts in a row above one that has them apart.
    compounds = (
        " ".join(_terms(word, single_characters=False)) for word in query.split() if word.isascii()
    )
    phrases = [
        compound
        for compound in compounds
        if " " in compound and not _STOP_WORDS.issuperset(compound.split())
    ]
    return " OR ".join(f'"{term}"' for term in dict.fromkeys(wanted + phrases))


def _terms(text: str, *, single_characters: bool) -> Iterator[str]:
    if text.isascii():
        yield from _words(text)
        return
    for at, run in enumerate(re.split(f"([{_UNSPACED}]+)", unicodedata.normalize("NFKC", text))):
        if at % 2 == 0:
            yield from _words(run)
            continue
        yield from (run[start : start + 2] for start in range(len(run) - 1))
        if single_characters or len(run) == 1:
            yield from run


def _words(text: str) -> Iterator[str]:
    if "++" in text or "#" in text:
        text = re.sub(
            r"\b([A-Za-z])(\+\+|#)", lambda name: name[1].lower() + _SPELLED_OUT[name[2]], text
        )
    # The stemmer makes "deploi" of "deploy", and "deploy" of "deployment".
    for word in re.findall(
        r"[^\W_]+", re.sub(r"(?<=[aeo]y)ments?\b", "", text) if "yment" in text else text
    ):
        if word[1:].islower() or len(parts := re.split(_HUMP, word)) == 1:
            yield word.casefold()
        else:
            yield from (part.casefold() for part in (*parts, word))
