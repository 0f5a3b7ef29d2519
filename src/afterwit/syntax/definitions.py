"""What a file defines under a name, without its layout and comments.

There is no parser. A definition starts at a line of a known form, and goes on while a bracket is
open or the lines are indented below it. Notes store hashes of the result, so it must stay as it is.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from afterwit.syntax.languages import Form, Language, language_of

_MAX_MENTIONS = 2000
_MAX_DEFINITIONS = 30
_MAX_TOKENS = 20_000  # About 3,000 lines.
_MAX_COLUMN = 160  # No definition has its name farther right, unless the file is minified.
_MAX_DECORATOR_LINES = 100
_OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")


class _Header(NamedTuple):
    """The line that names what is defined."""

    start: int  # Its offset in the file.
    indent: int


class _Line(NamedTuple):
    start: int
    indent: int
    tokens: list[str]


def definitions_of(name: str, path: str, text: str) -> list[str]:
    """Return each definition of a name in a file, as a text that only its code decides.

    There is none in a language that is not known, or if the file only uses the name.
    """
    language = language_of(path, text)
    if not language:
        return []
    headers = _headers(name, text, language)[:_MAX_DEFINITIONS]
    return [_as_text(_statements(header, text, language), language) for header in headers]


def _headers(name: str, text: str, language: Language) -> list[_Header]:
    """Return the lines that define a name, in the surest form that any of them has."""
    mentions = list(islice(re.finditer(rf"{re.escape(name)}(?!\w)", text), _MAX_MENTIONS))
    for form in language.forms:
        headers = list(_headers_of_form(form, mentions, text))
        if headers and form.is_value:  # The deeper ones are local variables.
            outermost = min(header.indent for header in headers)
            return [header for header in headers if header.indent == outermost]
        if headers:
            return headers
    return []


def _headers_of_form(form: Form, mentions: list[re.Match[str]], text: str) -> Iterator[_Header]:
    for mention in mentions:
        start = text.rfind("\n", 0, mention.start()) + 1
        if mention.start() - start > _MAX_COLUMN:
            continue
        before = text[start : mention.start()]
        if not re.fullmatch(form.before, before.lstrip()):
            continue
        if re.compile(form.after).match(text, mention.end()):
            yield _Header(start, indent_of(before))


def _start_of_decorators(header: _Header, text: str) -> int:
    """Return where the decorators or attributes above a line start, or else the line itself."""
    start = header.start
    position = header.start
    lines_above = text[: header.start].rsplit("\n", _MAX_DECORATOR_LINES)[:-1]
    for line in reversed(lines_above):
        position -= len(line) + 1
        code = line.strip()
        if indent_of(line) > header.indent or code.startswith((")", "]", "})", "# ", "//")):
            continue  # A comment, or perhaps the rest of a decorator.
        is_decorator = code.startswith(("@", "#[")) and not re.search(r"[;}]$|^@\w+ =", code)
        if not is_decorator or indent_of(line) < header.indent:
            break
        start = position
    return start


def _statements(header: _Header, text: str, language: Language) -> list[_Line]:
    """Return a definition's lines. Those within brackets are joined to the one that opens them."""
    statements: list[_Line] = []
    depth = 0
    previous_indent = 0
    for line in _lines_from(_start_of_decorators(header, text), text, language):
        if depth:
            statements[-1].tokens.extend(line.tokens)
        elif line.start > header.start and _is_outside(line, header, language):
            break
        else:
            statements.append(line)
        closed = sum(map(line.tokens.count, CLOSERS))
        is_a_closing_line = line.tokens[0] in CLOSERS or line.tokens == ["end"]
        if is_a_closing_line and line.indent == header.indent < previous_indent:
            depth = min(depth, closed)  # A regular expression may have left a bracket open.
        depth = max(0, depth + sum(map(line.tokens.count, _OPENERS)) - closed)
        previous_indent = line.indent
    return statements


def _is_outside(line: _Line, header: _Header, language: Language) -> bool:
    if line.indent == header.indent:
        return line.tokens[0] not in language.continuations
    return line.indent < header.indent


def _lines_from(start: int, text: str, language: Language) -> Iterator[_Line]:
    """Yield the lines that have code. A string or a backslash may carry one over a line break."""
    pattern = re.compile(
        rf"(?P<skipped>{language.comment}|\\\n)|{language.any_string}|\\.|\w+|\S|\n"
    )
    tokens: list[str] = []
    for match in islice(pattern.finditer(text, start), _MAX_TOKENS):
        if match[0] == "\n":
            if tokens:
                yield _Line(start, indent_of(text[start : match.start()]), tokens)
            start = match.end()
            tokens = []
        elif not match["skipped"]:
            tokens.append(match[0])
    if tokens:
        yield _Line(start, indent_of(text[start:]), tokens)


def indent_of(line: str) -> int:
    """Return the column at which a line's text starts."""
    return len(line[: len(line) - len(line.lstrip())].expandtabs())


def _as_text(statements: list[_Line], language: Language) -> str:
    """Return the tokens, with how deep each statement is nested if its indent says so."""
    tokens: list[str] = []
    indents: list[int] = []
    for statement in statements:
        if language.indents_have_meaning:
            indents = [indent for indent in indents if indent < statement.indent]
            tokens.append(f"<{len(indents)}>")
            indents.append(statement.indent)
        for token in statement.tokens:
            if token in CLOSERS and tokens[-1:] == [","]:  # A formatter adds and removes it.
                tokens.pop()
            tokens.append(_without_style(token, language))
    return " ".join(tokens).removesuffix(" ,")


def _without_style(token: str, language: Language) -> str:
    """Return a token, and if it is a string, without its choice of quotes and its indents."""
    if language.quotes_are_alike and token.startswith("'"):
        token = re.sub(r"^'(?:'')?|'(?:'')?$", lambda quotes: '"' * len(quotes[0]), token)
    return "\n".join(map(str.strip, token.split("\n")))
