"""The values in a text, which a model may neither invent nor lose.

Those are numbers, days, paths, addresses and names.
"""

from __future__ import annotations

import re

from afterwit.search.terms import NUMERALS, content_words

_CODE = re.compile(r"`([^`]+)`")
_WEEKDAY = r"(?i:^(?:mon|tues|wednes|thurs|fri|satur|sun)days?$)"
_LOOKS_LIKE_A_VALUE = re.compile(rf"[\d/\\@=$_]|\w\.\w\w|^\.\w|^--?[A-Za-z]|{_WEEKDAY}")
_WORD = re.compile(r"[^\s,;()\[\]{}\"“”‘’`\u2013\u2014\u2e80-\uffff]+")
_ABBREVIATION = re.compile(r"[A-Za-z]\d+[A-Za-z]")  # Such as "e2e".
_PROSE_PAIR = re.compile(r"[A-Za-z]+/[A-Za-z]+")  # Such as "read/write".


def missing(text: str, source: str) -> list[str]:
    """Return the values of `text` that `source` lacks."""
    source_numbers = _spelled_numbers(source).values()
    source = " ".join([_normalized(source), *source_numbers])
    lacking = [value for value in _values(text) if not _occurs_in(value, source)]
    # "The two agents" needs no number in its source. "Five reviewers" does, if the source
    # speaks of two.
    text_numbers = _spelled_numbers(text)
    has_another_number = set(source_numbers) - set(text_numbers.values()) - {"1"}
    if has_another_number:
        for word, digits in text_numbers.items():
            if digits != "1" and not _occurs_in(digits, source):
                lacking.append(word)
    return lacking


def _spelled_numbers(text: str) -> dict[str, str]:
    """Return the digits for each number that a text has as a word."""
    words = re.findall(r"[a-z]+", text.lower())
    return {word: NUMERALS[word] for word in words if word in NUMERALS}


def _values(text: str) -> list[str]:
    """Return a text's code spans, then its other values, each once."""
    text = text.replace("\\`", "`")
    values = [f"`{code}`" for code in _CODE.findall(text)]
    prose = _normalized(_CODE.sub(" ", text))
    for token in _WORD.findall(prose):
        word = token.removesuffix("'s").strip("'*").rstrip(".:!?")
        if _LOOKS_LIKE_A_VALUE.search(word) and not _ABBREVIATION.fullmatch(word):
            values.append(word)
    return list(dict.fromkeys(values))


def _occurs_in(value: str, source: str) -> bool:
    """Return whether a normalized source has a value, and not just as part of a longer one."""
    is_prose = _PROSE_PAIR.fullmatch(value)
    if is_prose and all(word in source.lower() for word in content_words(value)):
        return True
    wanted = _normalized(value).removesuffix("()").rstrip("/")
    if re.match(_WEEKDAY, wanted):
        wanted = wanted.removesuffix("s")
    spellings = re.escape(wanted).replace(r"\.js", r"\.?js")  # Node.js is also nodejs.
    # A unit may follow a number, but no letter may follow a word.
    ending = r"(?![\d_]|\.\d)" if wanted[-1:].isdigit() else r"(?![\d_a-z]|\.\d)"
    pattern = rf"(?<![a-z\d_])(?<!\d\.){spellings}(?:s\b)?{ending}"
    has_an_option = re.search(r"(?:^|[ `])-[A-Za-z]", value)
    flags = 0 if has_an_option else re.IGNORECASE  # `-d` is not `-D`.
    return bool(re.search(pattern, source, flags))


def _normalized(text: str) -> str:
    """Return a text with one spelling for each value."""
    text = re.sub(r"\\?`", " ", text)  # Code is the same with or without backticks.
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)  # 1,000 is 1000.
    text = re.sub(r"\b([A-Za-z]{3,})(?=\d+\b)", r"\1 ", text)  # python3 is python 3.
    text = re.sub(r"\b(\d+)-?(?=[A-Za-z]+\b)", r"\1 ", text)  # 10MB is 10 MB.
    return " ".join(text.split())
