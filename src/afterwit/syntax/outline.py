"""Everything that a file defines, and which lines belong to each definition.

A definition starts at a line of a known form, and goes on while the lines are indented below it.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from math import inf
from typing import NamedTuple

from afterwit.syntax.definitions import CLOSERS, indent_of
from afterwit.syntax.languages import Form, Language

_NAME = r"(?P<name>(?:[^\W\d]|\$)[\w$]*)(?![\w$])"
# `res.send = function`, `send: async (body) =>` and `send = (body) =>`, at any depth.
_FUNCTION_AS_VALUE = Form(
    r"(?:(?:export|const|let|var|static|public|private|readonly) +)*(?:[\w$]+\.)*",
    r" *[:=] *(?:async +)?(?:function\b|(?:\([^()]{0,500}\)(?:: [^=\n]{1,80})?|\w+) *=> *[{(\n])",
)
# C++'s `class EXPORT Name`, Ruby's `class Outer::Name` and Rust's `mod name`.
_TYPE_AFTER_A_PREFIX = Form(
    r"(?:(?:class|struct) +[A-Z][A-Z\d_]+ +(?!final\b)|(?:class|module) +(?:\w+::)+"
    r"|(?:pub\S{0,20} +)?mod +)",
    r" *(?:final\b|[:{<\n])",
)
# Rust's `impl Trait for Type` and Swift's `extension Type` hold methods, but define no name.
_EXTENSION = Form(
    r"(?:\w+ +)?(?:impl(?:<[^\n{]{1,200}?>)?|extension) +(?:[^\n{]{1,200} for +&?)?(?:\w+::)*",
    r"(?!::)",
)
_TYPE_KEYWORD = re.compile(
    r"\b(?:class|struct|enum|union|trait|interface|protocol|object|record|mod|(?:def)?module)\b"
)
# Go's `func (c *Cart) `, or the `Cart::` or `Cart.prototype.` just before a name.
_OWNER = re.compile(r"func \((?:\w+ )?\*?(\w+)\b[^)]*\) *$|\b(\w+)(?:\.prototype)?(?:::|[.:])$")
# A preprocessor's line, a label or Ruby's `private` may stand anywhere, and ends nothing.
_UNINDENTED_BY_CUSTOM = re.compile(r"#|(?:\w+:|private|protected|public)$")
_DEEP_INDENT = " " * 200  # For what follows a long string on its last line, which ends no scope.
_FIRST_TOKEN = re.compile(r"\w+|\S")


class Definition(NamedTuple):
    name: str
    owners: tuple[str, ...]  # The classes and functions around it, outermost first.
    line: int  # From 0.
    is_value: bool
    owner_lines: tuple[int, ...]  # Where the definitions around it start.

    @property
    def full_name(self) -> str:
        return ".".join((*self.owners, self.name))


class Outline(NamedTuple):
    """A file's definitions, and for each of its lines the code and the definition around it."""

    definitions: list[Definition]
    code: list[str]  # Without comments, and with strings emptied.
    enclosing: list[Definition | None]


class _Header(NamedTuple):
    """A line that has the form of a definition."""

    name: str
    before: str
    form: Form


class _Scope(NamedTuple):
    definition: Definition
    indent: int
    has_members: bool  # If not, a value in it is a local variable.


def defined_names(text: str, language: Language) -> list[str]:
    """Return the names of a file's functions, types and top-level values.

    This is much quicker than `outline_of`, and may also take a name from a comment or a string.
    """
    lines = f"\n{text}\n"
    names = []
    for form in _forms_of(language):
        names += [name for _, name in _pattern(form, is_top_level=form.is_value).findall(lines)]
    return names


def outline_of(text: str, language: Language) -> Outline:
    """Return a file's functions and types, and the values at its top level or in a type."""
    code = _without_comments_and_strings(text, language)
    comment_indents = _comment_indents(text, language)
    headers = _headers_by_line(code, language)
    outline = Outline([], code.split("\n"), [])
    scopes: list[_Scope] = []
    macro = None  # It belongs to no scope and ends none.
    for number, line in enumerate(outline.code):
        header = headers.get(number)
        if not macro and header and header.before.startswith("#define"):
            macro = Definition(header.name, (), number, is_value=False, owner_lines=())
            outline.definitions.append(macro)
        if macro:
            outline.enclosing.append(macro)
            if not line.rstrip().endswith("\\"):
                macro = None
            continue
        _leave_scopes(scopes, line, language, is_header=bool(header))
        is_local = header and header.form.is_value and scopes and not scopes[-1].has_members
        if header and not is_local:
            definition = _enter_scope(scopes, header, number, indent_of(line))
            if header.form is not _EXTENSION:
                outline.definitions.append(definition)
        # A comment ends no scope, but the one above a function is not in the function before.
        indent = inf if line.strip() else comment_indents.get(number, inf)
        outline.enclosing.append(_innermost(scopes, indent))
    return outline


def _innermost(scopes: list[_Scope], indent: float) -> Definition | None:
    """Return the innermost definition that is indented less than this."""
    count = bisect_left(scopes, indent, key=lambda scope: scope.indent)
    return scopes[count - 1].definition if count else None


def _enter_scope(scopes: list[_Scope], header: _Header, number: int, indent: int) -> Definition:
    """Add the scope that a header opens, and return its definition."""
    definition = Definition(
        name=header.name,
        owners=_owners(header, scopes),
        line=number,
        is_value=header.form.is_value,
        owner_lines=tuple(scope.definition.line for scope in scopes),
    )
    has_members = header.form is _EXTENSION or bool(_TYPE_KEYWORD.search(header.before))
    scopes.append(_Scope(definition, indent, has_members))
    return definition


def _leave_scopes(scopes: list[_Scope], line: str, language: Language, *, is_header: bool) -> None:
    """Drop the scopes that have ended before this line."""
    token = _FIRST_TOKEN.search(line)
    if not token or not scopes or token.start() > scopes[-1].indent:
        return
    indent = indent_of(line)
    if not is_header:  # JavaScript's `#total() {` only looks like a preprocessor's line.
        if not language.indents_have_meaning and _UNINDENTED_BY_CUSTOM.match(line.strip()):
            return
        if token[0] in CLOSERS or token[0] in language.continuations:
            indent += 1  # It still belongs to the scope that it lines up with.
    while scopes and scopes[-1].indent >= indent:
        scopes.pop()


def _owners(header: _Header, scopes: list[_Scope]) -> tuple[str, ...]:
    owners: tuple[str, ...] = ()
    if scopes:
        around = scopes[-1].definition
        owners = (*around.owners, around.name)
    named = _OWNER.search(header.before)
    if named and named[2] not in ("self", "this"):
        return (*owners, named[1] or named[2])
    return owners


def _headers_by_line(code: str, language: Language) -> dict[int, _Header]:
    """Return the lines that look like definitions, each in the surest form that it has."""
    headers: dict[int, _Header] = {}
    forms = _forms_of(language)
    if not language.indents_have_meaning:
        forms = (_EXTENSION, *forms)
    for form in forms:
        for number, header in _headers_of_form(form, f"\n{code}\n"):
            headers.setdefault(number, header)
    return headers


def _headers_of_form(form: Form, lines: str) -> Iterator[tuple[int, _Header]]:
    number = 0
    position = 0
    for match in _pattern(form, is_top_level=False).finditer(lines):
        number += lines.count("\n", position, match.start())
        position = match.start()
        yield number, _Header(match["name"], match["before"], form)


def _forms_of(language: Language) -> tuple[Form, ...]:
    if "js" in language.suffixes.split():
        return (_FUNCTION_AS_VALUE, *language.forms)
    if language.indents_have_meaning:
        return language.forms
    return (_TYPE_AFTER_A_PREFIX, *language.forms)


@cache
def _pattern(form: Form, *, is_top_level: bool) -> re.Pattern[str]:
    indent = "" if is_top_level else r"[ \t]*(?![ \t])"
    return re.compile(rf"\n{indent}(?P<before>{form.before}){_NAME}(?={form.after})")


def _without_comments_and_strings(text: str, language: Language) -> str:
    """Return the code alone. Each line keeps its number."""
    return _comment_or_string(language).sub(_emptied, text)


def _comment_indents(text: str, language: Language) -> dict[int, int]:
    """Return, for each line of a comment, the indent of the line on which that comment starts."""
    lines = text.split("\n")
    indents: dict[int, int] = {}
    number = 0
    position = 0
    for match in _comment_or_string(language).finditer(text):
        if not match["comment"]:
            continue
        number += text.count("\n", position, match.start())
        position = match.start()
        if number not in indents:  # Or a line of many comments would take quadratic time.
            indents[number] = indent_of(lines[number])
        for below in range(match[0].count("\n")):
            indents[number + below + 1] = indents[number]
    return indents


def _comment_or_string(language: Language) -> re.Pattern[str]:
    # An escaped quote opens no string. Trying each would take quadratic time.
    return re.compile(rf"(?P<comment>{language.comment})|{language.any_string}|\\['\"`]")


def _emptied(match: re.Match[str]) -> str:
    if match[0] == '"C"':  # Part of `extern "C" fn`.
        return match[0]
    line_breaks = "\n" * match[0].count("\n")
    if match["comment"]:
        return line_breaks
    if line_breaks:
        return f'""{line_breaks}{_DEEP_INDENT}'
    return '""'
