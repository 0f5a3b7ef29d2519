"""The terms by which a file is found: those of its path, of what it defines, and of its text."""

from __future__ import annotations

import re
import string
from functools import lru_cache
from typing import NamedTuple

from afterwit.code import kinds
from afterwit.search.terms import index_terms

# There is no parser: these three forms are how most languages define things. Each captures a name.
_KEYWORD_AND_NAME = (
    r"\n[ \t]*"
    r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final"
    r"|async|open|data|sealed|override|unsafe|local) ){0,4}"
    r"(?:def|defp|defmodule|class|function\*?|func(?: \([^)\n]{1,80}\))?|fn|fun|sub|struct|enum"
    r"|union|trait|impl|interface|protocol|type|record|object|module|namespace|#define"
    r"|(?i:create (?:table|view|function)))"
    r" +([\w$.]+)"
)
_TOP_LEVEL_ASSIGNMENT = (
    r"\n(?:export )?(?:(?:const|let|var) )?([A-Za-z_$][\w$]*)(?:: [^=\n]{1,80})? = "
)
_C_LIKE_FUNCTION = (
    r"\n[ \t]{0,8}(?!(?:if|for|while|switch|catch|else|return|new|await)\b)"
    r"(?:[\w:<>\[\],*&]{1,60} ){0,5}[*&]?"  # Modifiers and the return type.
    r"([\w:]{1,80})\([^;\n]{0,200}\)"  # The name and the parameters.
    r"[^;=\n]{0,60}\s{1,9}\{\r?(?=\n)"  # Up to the brace that opens the body.
)
_DEFINITION = re.compile(f"{_KEYWORD_AND_NAME}|{_TOP_LEVEL_ASSIGNMENT}|{_C_LIKE_FUNCTION}")
_HEADING = re.compile(r"\n#{1,6} +([^\n]+)|\n([^\n]{1,200})\n(?:={3,}|-{3,}|~{3,}|`{4,})\r?(?=\n)")

# All punctuation but `+` and `#`, which may belong to C++ or C#.
_SEPARATORS = bytes(set(string.punctuation.encode()) - set(b"+#"))
_SEPARATORS_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


class FileTerms(NamedTuple):
    """A file's terms, separated by spaces, in the order of `database.FIELDS`."""

    path: str
    definitions: str
    body: str


def of_file(path: str, masked_text: str) -> FileTerms:
    """Return the terms under which a file is indexed."""
    without_suffix = path.rpartition(".")[0] or path
    return FileTerms(
        path=terms(without_suffix),
        definitions=terms(definitions(path, masked_text)),
        body=terms(f"{path} {masked_text}"),
    )


def definitions(path: str, text: str) -> str:
    """Return the names of the functions, types and constants in code, or the headings in prose."""
    pattern = _HEADING if kinds.is_prose(path) else _DEFINITION
    matches = pattern.findall(f"\n{text}\n")
    return " ".join("".join(groups) for groups in matches)  # Only one group of a match is filled.


def terms(text: str) -> str:
    """Return the index terms of a text, separated by spaces."""
    words = text.encode(errors="replace").translate(_SEPARATORS_TO_SPACES).split()
    return " ".join(map(_terms_of_word, words))


@lru_cache(maxsize=100_000)  # Code repeats its words, so each is split only once.
def _terms_of_word(word: bytes) -> str:
    return index_terms(word.decode())
