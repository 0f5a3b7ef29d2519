"""The terms by which a file is found: those of its path, of what it defines, and of its text."""

from __future__ import annotations

import re
import string
import zlib
from typing import NamedTuple

from afterwit.code import kinds
from afterwit.code.word_cache import WordCache
from afterwit.search.terms import index_terms
from afterwit.syntax.outline import defined_names

_HEADING = re.compile(r"\n#{1,6} +([^\n]+)|\n([^\n]{1,200})\n(?:={3,}|-{3,}|~{3,}|`{4,})(?=\n)")

# All punctuation but `+` and `#`, which may belong to C++ or C#.
_SEPARATORS = bytes(set(string.punctuation.encode()) - set(b"+#"))
_SEPARATORS_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


class FileTerms(NamedTuple):
    """A file's terms, separated by spaces, in the order of `database.FIELDS`."""

    path: str
    definitions: str  # The words of the names that it defines, or of its headings.
    names: str  # Those names, each as its `name_term`.
    body: str

    def compressed(self) -> bytes:
        return zlib.compress("\n".join(self).encode(), 1)

    @classmethod
    def decompressed(cls, data: bytes) -> FileTerms:
        return cls(*zlib.decompress(data).decode().split("\n"))


def of_file(path: str, masked_text: str) -> FileTerms:
    """Return the terms under which a file is indexed."""
    without_suffix = path.rpartition(".")[0] or path
    language = kinds.language_of(path, masked_text)
    names = defined_names(masked_text, language) if language else []
    titles = headings(masked_text) if kinds.is_prose(path) else names
    return FileTerms(
        path=terms(without_suffix),
        definitions=terms(" ".join(titles)),
        names=" ".join(map(name_term, names)),
        body=terms(f"{path} {masked_text}"),
    )


def headings(prose: str) -> list[str]:
    """Return the headings in Markdown or reStructuredText."""
    return [marked or underlined for marked, underlined in _HEADING.findall(f"\n{prose}\n")]


def name_term(name: str) -> str:
    """Return the term for exactly this name: a number, which SQLite neither stems nor folds."""
    return str(zlib.crc32(name.encode(errors="replace")))


def terms(text: str) -> str:
    """Return the index terms of a text, separated by spaces."""
    words = text.encode(errors="replace").translate(_SEPARATORS_TO_SPACES).split()
    return " ".join(_TERMS.of_each(words))


def _terms_of_word(word: bytes) -> str:
    return index_terms(word.decode())


_TERMS = WordCache(_terms_of_word)
