"""How each language writes a definition, a comment and a string, as regular expressions.

Notes store hashes of what these find, so a change here can make them stale. A form that only code
search needs goes into `outline.py`.
"""

from __future__ import annotations

import re
from typing import NamedTuple


class Form(NamedTuple):
    """One way to define a name: what stands before it on its line, and what follows it."""

    before: str
    after: str = ""
    is_value: bool = False


class Language(NamedTuple):
    suffixes: str  # And whole names, such as `makefile`.
    forms: tuple[Form, ...]  # The surest first.
    comment: str
    string: str  # Besides those in double quotes.
    # Words that carry a definition on, though they are not indented below its first line.
    continuations: tuple[str, ...] = ("{", "where")
    indents_have_meaning: bool = False
    quotes_are_alike: bool = False  # Then a formatter may swap them.

    @property
    def any_string(self) -> str:
        return f"{_DOUBLE_QUOTES}|{self.string}"


_PYTHON_KEYWORD = Form(r"(?:async +)?(?:c?p?def|class) +", r" *[(\[:]")
_KEYWORD = Form(
    r"(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract"
    r"|final|async|open|data|sealed|override|unsafe|local|const|extern|\"C\"|inline|suspend|partial"
    r"|typedef|case|enum|mutating|@\w+) +)*"
    r"(?:defp?|defmodule|class|function|func(?: \([^)\n]{0,200}\))?|fn|fun(?: <[^>\n]{0,200}>)?"
    r"|sub|struct|enum|union|trait|interface|protocol|type|record|object|module|message|#define"
    r"|(?i:create table(?: if not exists)?))[ *]+(?:\w+[.:])*",
    r"(?![.,]| +\*| +[a-z_]\w*[;,)])",  # Not C's `struct name *p`, nor an imported `type Name,`.
)
_C_LIKE_FUNCTION = Form(
    r"(?!(?:if|for|while|switch|case|else|return|new|await)\b)"
    r"(?:[\w@<*][\w:<>\[\],.?*&@ ]*[ *&:]|\*)?(?<!new )#?",  # Modifiers and the return type.
    r"(?:<[^(\n]{1,200}>)? ?"
    r"\((?:[^()]|\((?:[^()]|\([^()]{0,200}\)){0,200}\)){0,2000}\)"  # The parameters.
    r"(?:[^;=(){}\n]{0,200}(?:\s*\{| =>)|\s*(?::|throws )[^;{}]{0,500}\{)",  # Up to the body.
)
_PLAIN_ASSIGNMENT = Form("", r"(?:: [^=\n]{1,200})? +[:?]?=(?!=)", is_value=True)
_DECLARATION = Form(
    r"(?!(?:if|for|while|return)\b)(?:\w[\w:<>\[\](),?*& ]*[ *&])?\$?",
    r"(?:\[\w*\]|: [^=\n]{1,200}| +[\w.]+)? *:?=(?![=>])",
    is_value=True,
)
_KEY = Form(r"[\"']?", r"[\"']? *:", is_value=True)
_C_LIKE = (_KEYWORD, _C_LIKE_FUNCTION, _DECLARATION)

_DOUBLE_QUOTES = r'"""(?:[^\\]|\\[\s\S]?)*?(?:"""|\Z)|"(?:[^"\\\n]|\\[\s\S])*"'
_HASH = r"(?<![$\w{])#(?!\{).*"  # Not a shell's `$#`, `${#list}` or `${a#b}`, nor Ruby's `#{a}`.
_SLASHES = r"(?<!:)//.*|/\*[\s\S]*?(?:\*/|\Z)"  # Not the `//` of an address.
_SINGLE_QUOTES = r"(?<!\w)'(?:[^'\\\n]|\\.)*'"
_HEREDOC = r"<<[-~ ]?['\"]?(?P<tag>[A-Z_]+)\b[\s\S]{0,20000}?\n[ \t]*(?P=tag)\b"
_CHARACTER = r"'\\?.'"  # Rust's `'a` opens nothing.

_LANGUAGES = (
    Language(
        "py pyi pyx bzl",
        (_PYTHON_KEYWORD, _PLAIN_ASSIGNMENT),
        "#.*",
        r"'''(?:[^\\]|\\[\s\S]?)*?(?:'''|\Z)|'(?:[^'\\\n]|\\[\s\S])*'",
        continuations=(),
        indents_have_meaning=True,
        quotes_are_alike=True,
    ),
    Language(
        "js jsx mjs cjs ts tsx mts cts vue svelte",
        _C_LIKE,
        _SLASHES,
        rf"`(?:[^`\\]|\\[\s\S])*`|{_SINGLE_QUOTES}",
        quotes_are_alike=True,
    ),
    Language("go", (_KEYWORD, _DECLARATION), _SLASHES, rf"`[^`]*`|{_CHARACTER}"),
    Language("rs kt kts scala swift zig", (_KEYWORD, _DECLARATION), _SLASHES, _CHARACTER),
    Language("c h cc cpp cxx hh hpp cs java", _C_LIKE, _SLASHES, _CHARACTER),
    Language("php dart groovy gradle proto", _C_LIKE, _SLASHES, _SINGLE_QUOTES),
    Language("sh bash zsh", _C_LIKE, _HASH, f"{_HEREDOC}|{_SINGLE_QUOTES}"),
    Language(
        "rb rake ex exs pl pm r jl tf toml ini cfg",
        (_KEYWORD, _DECLARATION),
        _HASH,
        f"{_HEREDOC}|{_SINGLE_QUOTES}",
        continuations=("{", "rescue", "else", "ensure"),
    ),
    Language("lua sql", (_KEYWORD, _DECLARATION), "--.*", _SINGLE_QUOTES, continuations=("(",)),
    Language("json jsonc", (_KEY,), _SLASHES, _SINGLE_QUOTES),
    Language(
        "yml yaml mk makefile justfile",
        (_KEY, _DECLARATION),
        _HASH,
        _SINGLE_QUOTES,
        continuations=("-",),
        indents_have_meaning=True,
    ),
)
_BY_SUFFIX = {suffix: each for each in _LANGUAGES for suffix in each.suffixes.split()}


def language_of(path: str, text: str) -> Language | None:
    """Return a file's language, by its `#!` line or else by its name."""
    suffix = path.rpartition("/")[2].rpartition(".")[2].lower()
    program = re.match(r"#!.{0,80}?\b(?:(py)thon|(sh|bash|zsh)\b)", text)
    if program:
        suffix = program[1] or program[2]
    return _BY_SUFFIX.get(suffix)
