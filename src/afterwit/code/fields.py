"""The terms by which a file is found: those of its path, of what it defines, and of all its text."""

from __future__ import annotations

import re
import string
from functools import lru_cache

from afterwit.code import kinds
from afterwit.search.terms import index_terms

# No parser: a keyword and a name, or the shape of a C-like function's head, is how most languages define things.
_DEFINITION = re.compile(
    r"\n[ \t]*(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|async"
    r"|open|data|sealed|override|unsafe|local) ){0,4}"
    r"(?:def|defp|defmodule|class|function\*?|func(?: \([^)\n]{1,80}\))?|fn|fun|sub|struct|enum|union|trait|impl"
    r"|interface|protocol|type|record|object|module|namespace|#define|(?i:create (?:table|view|function))) +([\w$.]+)"
    r"|\n(?:export )?(?:(?:const|let|var) )?([A-Za-z_$][\w$]*)(?:: [^=\n]{1,80})? = "
    r"|\n[ \t]{0,8}(?!(?:if|for|while|switch|catch|else|return|new|await)\b)(?:[\w:<>\[\],*&]{1,60} ){0,5}[*&]?"
    r"([\w:]{1,80})\([^;\n]{0,200}\)[^;=\n]{0,60}\s{1,9}\{\r?(?=\n)"
)
_HEADING = re.compile(r"\n#{1,6} +([^\n]+)|\n([^\n]{1,200})\n(?:={3,}|-{3,}|~{3,}|`{4,})\r?(?=\n)")
_SEPARATORS = bytes(
    set(string.punctuation.encode()) - set(b"+#")
)  # Those two may belong to C++ or C#.
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


def of_file(path: str, masked_text: str) -> tuple[str, str, str]:
    """In the order of `database.FIELDS`."""
    stem = path.rpartition(".")[0] or path
    return terms(stem), terms(definitions(path, masked_text)), terms(f"{path} {masked_text}")


def definitions(path: str, text: str) -> str:
    """The names of functions, types and constants; in prose, the headings."""
    pattern = _HEADING if kinds.is_prose(path) else _DEFINITION
    return " ".join(map("".join, pattern.findall(f"\n{text}\n")))


def terms(text: str) -> str:
    """Code repeats its words, so each is split only once."""
    return " ".join(
        map(_terms_of_word, text.encode(errors="replace").translate(_TO_SPACES).split())
    )


@lru_cache(maxsize=100_000)
def _terms_of_word(word: bytes) -> str:
    return index_terms(word.decode())
