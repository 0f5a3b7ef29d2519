"""The values in a text, which a model may neither invent nor lose: numbers, paths, addresses, options and names."""

from __future__ import annotations

import re

_CODE = re.compile(r"`([^`]+)`")
_LOOKS_LIKE_A_VALUE = re.compile(r"[\d/\\@=$_]|\w\.\w\w|^\.\w|^--?[A-Za-z]")
_WORD = re.compile(r"[^\s,;()\[\]{}\"“”‘’`\u2013\u2014\u2e80-\uffff]+")
_PROSE_PAIR = re.compile(r"[A-Za-z]+/[A-Za-z]+")  # Such as "read/write".


def missing(text: str, source: str) -> list[str]:
    """The values of `text` that `source` lacks."""
    source = _plain(source)
    return [value for value in _values(text) if not _stands_in(value, source)]


def _values(text: str) -> list[str]:
    text = text.replace("\\`", "`")
    quoted = (f"`{code}`" for code in _CODE.findall(text))
    words = (word.removesuffix("'s").strip("'*").rstrip(".:!?") for word in _WORD.findall(_plain(_CODE.sub(" ", text))))
    return [*dict.fromkeys([*quoted, *filter(_LOOKS_LIKE_A_VALUE.search, words)])]


def _stands_in(value: str, source: str) -> bool:
    if _PROSE_PAIR.fullmatch(value) and all(_stands_in(part, f"{source} and or") for part in value.split("/")):
        return True
    wanted = re.escape(_plain(value).removesuffix("()").rstrip("/"))
    ending = r"(?![\d_a-z]|\.\d)" if not wanted[-1:].isdigit() else r"(?![\d_]|\.\d)"
    pattern = rf"(?<![a-z\d_])(?<!\d\.){wanted}(?:s\b)?{ending}"
    has_an_option = re.search(r"(?:^|[ `])-[A-Za-z]", value)  # `-d` is not `-D`.
    return bool(re.search(pattern, source, 0 if has_an_option else re.IGNORECASE))


def _plain(text: str) -> str:
    """One spelling for 1,000 and 1000, for 10 MB and 10MB, and for a command with and without its backticks."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", re.sub(r"\\?`", " ", text))
    text = re.sub(r"\b(\d+)-?(?=[A-Za-z]+\b)", r"\1 ", text)
    return " ".join(text.split())
