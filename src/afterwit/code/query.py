"""What a query says: a few words, or a whole report with a headline, names and messages."""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from afterwit.code import fields
from afterwit.code.kinds import Kind
from afterwit.search.terms import content_words, match_expression
from afterwit.system.errors import BadInput

MAX_LENGTH = 1_000_000
_MAX_READ_LENGTH = 50_000  # Of a longer query, only the start and the end count.
_MAX_HEADLINE_WORDS = 32
_MAX_HEADLINE_LENGTH = 400
_MAX_NAMES = 200
_MAX_MESSAGES = 10
_MAX_MESSAGE_TERMS = 24

_ASKS_FOR_KIND = {
    Kind.TEST: re.compile(r"(?i)(?<![a-z])(?:tests?|specs?|fixtures?)(?![a-z])"),
    Kind.DOCUMENT: re.compile(
        r"(?i)\b(?:docs?|documentation|readme|guide|manual|tutorial|changelog)\b"
    ),
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# A code fence, a rule, or a heading or a comment of a form that the reporter has filled in.
_FORM_LINE = re.compile(r"```|\W*$|##|<!--|\*\*[^*]*\*\*:?$")
_PYTHON_TRACEBACK = "Traceback (most recent call last)"
_PYTHON_FRAME = re.compile(r'File "[^"]{1,500}", line \d+')
# With an underscore or an inner capital, before a bracket, or after a dot or a backtick.
_NAME_IN_CODE = re.compile(r"\b(?:(?=\w*_|\w+[A-Z]|\w+\()|(?<=[.`]))[^\W\d]\w*")
_SNAKE_CASE = re.compile(r"(?<![^\W_])[^\W_]{1,40}(?:_{1,2}[^\W_]{1,40}){1,10}")
_MESSAGE = re.compile(
    r"(?i:error|exception|warning|panic|fatal)[\w\[\]]{0,20}: (.{15,})"
    r"|[\"“`]([^\"“”`\n/\\]{15,300})[\"”`]"
)


class Words(NamedTuple):
    """A line as FTS5 expressions, each empty if it does not apply.

    Every term is quoted, so nothing that the user typed is syntax.
    """

    any_word: str
    any_word_pair: str  # Any two words that follow each other.
    verbatim: str
    all_words_near: str  # All the words close to each other, in any order.

    @classmethod
    def of(cls, line: str) -> Words:
        terms = fields.terms(line).split()[:_MAX_HEADLINE_WORDS]
        return cls(
            any_word=match_expression(line),
            any_word_pair=_any_pair_expression(terms),
            verbatim=phrase(terms) if len(terms) > 1 else "",
            all_words_near=_near_expression(terms),
        )

    @property
    def phrases(self) -> list[str]:
        """Each word, and all of them in a row."""
        return [each for each in (*self.any_word.split(" OR "), self.verbatim) if each]


class Query(NamedTuple):
    text: str
    headline: Words  # Of a report, its first line. Otherwise the whole query.
    is_report: bool
    wanted_kinds: frozenset[str]  # Values of `Kind`.

    @classmethod
    def parse(cls, text: str) -> Query:
        lines = _lines_of(text)
        text = "\n".join(lines)
        is_report = len(lines) > 1 or len(text.split()) > _MAX_HEADLINE_WORDS
        # A report that speaks of a test or the docs is still about the source.
        asked_for = [] if is_report else _kinds_named_in(text)
        wanted_kinds = frozenset(kind.value for kind in (Kind.SOURCE, *asked_for))
        return cls(text, Words.of(_headline(lines)), is_report, wanted_kinds)

    @property
    def is_bare_traceback(self) -> bool:
        """Whether it has no title. Its last line may then say as little as `KeyError: 'x'`."""
        return _begins_with_a_traceback(self.text.split("\n"))

    def term_counts(self) -> Counter[str]:
        """Count the words, and each name in snake case as a row of words.

        Repeated lines and the paths in a traceback are left out.
        """
        lines = dict.fromkeys(self.text.split("\n"))
        prose = _PYTHON_FRAME.sub("", "\n".join(lines))
        counts = Counter(filter(content_words, fields.terms(prose).split()))
        counts.update(fields.terms(name) for name in _SNAKE_CASE.findall(prose))
        return counts

    def names(self) -> list[str]:
        """Return the words that are written like names in code."""
        return list(dict.fromkeys(_NAME_IN_CODE.findall(self.text)))[:_MAX_NAMES]

    def messages(self) -> list[list[str]]:
        """Return the terms of each error message and each quoted text."""
        found = dict.fromkeys(error or quoted for error, quoted in _MESSAGE.findall(self.text))
        messages = list(found)[:_MAX_MESSAGES]
        return [fields.terms(message).split()[:_MAX_MESSAGE_TERMS] for message in messages]


def phrase(terms: list[str]) -> str:
    """Return the FTS5 expression for these terms in a row."""
    return '"' + " ".join(terms) + '"'


def _lines_of(text: str) -> list[str]:
    """Return the lines that count, without indents."""
    if len(text) > MAX_LENGTH:
        raise BadInput(f"The query has over {MAX_LENGTH:,} characters. Give only what matters.")
    if len(text) > _MAX_READ_LENGTH:
        half = _MAX_READ_LENGTH // 2
        text = f"{text[:half]}\n{text[-half:]}"
    text = text.removeprefix("\ufeff").encode(errors="replace").decode()
    lines = [line.strip() for line in _COLOUR.sub("", text).splitlines() if line.strip()]
    if not lines:
        raise BadInput("The query is empty. Give some words to look for.")
    return lines


def _telling(lines: list[str]) -> list[str]:
    return [line for line in lines if not _FORM_LINE.match(line)] or lines


def _begins_with_a_traceback(lines: list[str]) -> bool:
    return _telling(lines)[0].startswith(_PYTHON_TRACEBACK)


def _headline(lines: list[str]) -> str:
    """Return the line that sums a report up: its first, or the last of a bare traceback."""
    line = _telling(lines)[-1 if _begins_with_a_traceback(lines) else 0]
    return " ".join(line.split()[:_MAX_HEADLINE_WORDS])[:_MAX_HEADLINE_LENGTH]


def _kinds_named_in(text: str) -> list[Kind]:
    return [kind for kind, pattern in _ASKS_FOR_KIND.items() if pattern.search(text)]


def _any_pair_expression(terms: list[str]) -> str:
    pairs = (phrase(list(pair)) for pair in pairwise(terms) if all(map(content_words, pair)))
    return " OR ".join(dict.fromkeys(pairs))


def _near_expression(terms: list[str]) -> str:
    quoted = [phrase([term]) for term in dict.fromkeys(terms) if content_words(term)]
    if len(quoted) < 2:
        return ""
    return f"NEAR({' '.join(quoted)}, {len(quoted)})"
