"""The values in a text, which a model may neither invent nor lose: numbers, days, paths, addresses and names."""

from __future__ import annotations

import re

from afterwit.search.terms import content_words

_CODE = re.compile(r"`([^`]+)`")
_WEEKDAY = r"(?i:^(?:mon|tues|wednes|thurs|fri|satur|sun)days?$)"
_LOOKS_LIKE_A_VALUE = re.compile(rf"[\d/\\@=$_]|\w\.\w\w|^\.\w|^--?[A-Za-z]|{_WEEKDAY}")
_WORD = re.compile(r"[^\s,;()\[\]{}\"“”‘’`\u2013\u2014\u2e80-\uffff]+")
_ABBREVIATION = re.compile(r"[A-Za-z]\d+[A-Za-z]")  # Such as "e2e".
_PROSE_PAIR = re.compile(r"[A-Za-z]+/[A-Za-z]+")  # Such as "read/write".
_NUMERALS = {
    "one": "1",
    "two": "2",
    "three": "3",
    "four": "4",
    "five": "5",
    "six": "6",
    "seven": "7",
    "eight": "8",
}
_NUMERALS |= {"nine": "9", "ten": "10", "once": "1", "twice": "2"}


def missing(text: str, source: str) -> list[str]:
    """The values of `text` that `source` lacks."""
    spelled = _spelled_numbers(source)
    source = " ".join([_plain(source), *spelled.values()])
    lacking = [value for value in _values(text) if not _stands_in(value, source)]
    # "The two agents" needs no number in its source. "Five reviewers" does, where that speaks of two.
    own = _spelled_numbers(text)
    if set(spelled.values()) - {"1", *own.values()}:
        lacking += (
            word for word, number in own.items() if number != "1" and not _stands_in(number, source)
        )
    return lacking


def _spelled_numbers(text: str) -> dict[str, str]:
    return {
        word: _NUMERALS[word] for word in re.findall(r"[a-z]+", text.lower()) if word in _NUMERALS
    }


def _values(text: str) -> list[str]:
    text = text.replace("\\`", "`")
    quoted = (f"`{code}`" for code in _CODE.findall(text))
    words = (
        word.removesuffix("'s").strip("'*").rstrip(".:!?")
        for word in _WORD.findall(_plain(_CODE.sub(" ", text)))
    )
    bare = (
        word
        for word in words
        if _LOOKS_LIKE_A_VALUE.search(word) and not _ABBREVIATION.fullmatch(word)
    )
    return [*dict.fromkeys([*quoted, *bare])]


def _stands_in(value: str, source: str) -> bool:
    if _PROSE_PAIR.fullmatch(value) and all(
        word in source.lower() for word in content_words(value)
    ):
        return True
    wanted = _plain(value).removesuffix("()").rstrip("/")
    wanted = wanted.removesuffix("s") if re.match(_WEEKDAY, wanted) else wanted
    spellings = re.escape(wanted).replace(r"\.js", r"\.?js")
    ending = r"(?![\d_]|\.\d)" if wanted[-1:].isdigit() else r"(?![\d_a-z]|\.\d)"
    pattern = rf"(?<![a-z\d_])(?<!\d\.){spellings}(?:s\b)?{ending}"
    has_an_option = re.search(r"(?:^|[ `])-[A-Za-z]", value)  # `-d` is not `-D`.
    return bool(re.search(pattern, source, 0 if has_an_option else re.IGNORECASE))


def _plain(text: str) -> str:
    """One spelling for 1,000 and 1000, 10MB and 10 MB, python3 and python 3, and code with or without backticks."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", re.sub(r"\\?`", " ", text))
    text = re.sub(r"\b([A-Za-z]{3,})(?=\d+\b)", r"\1 ", text)
    text = re.sub(r"\b(\d+)-?(?=[A-Za-z]+\b)", r"\1 ", text)
    return " ".join(text.split())
