"""The `---` block at the top of a file. Only its flat `key: value` lines are read, and only those are edited."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping

from afterwit.system.files import BOM, newline_of

_END = r"(?:\r?\n|\r(?!\n))"
_LINE = rf"[^\r\n]*{_END}"
_BLANKS = rf"(?:[ \t]*{_END}){{0,20}}"
_BLOCK = re.compile(
    rf"(?P<above>{_BLANKS}(?:[^-*+\s]{_LINE}{_BLANKS}){{0,3}}?)"
    rf"(?:---[ \t]*{_END}|(?=workspace:))(?P<lines>(?:{_LINE}){{0,200}}?)(?:---|\.\.\.)[ \t]*(?:{_END}|\Z)"
)
_FIELD = re.compile(r"(?<![^\r\n])([A-Za-z][\w-]*)[ \t]*:[ \t]*([^\r\n]*)")


def split(text: str) -> tuple[str, str]:
    """The BOM and front matter, and all that follows."""
    start = len(BOM) if text.startswith(BOM) else 0
    block = _BLOCK.match(text, start)
    keys = [key.lower() for key, _ in _FIELD.findall(block["lines"])] if block else []
    # Under a title the dashes could be two rules. But a project's file must not turn global for having a title.
    if block and keys and ("workspace" in keys or not block["above"].strip()):
        start = block.end()
    return text[:start], text[start:]


def fields(head: str) -> dict[str, str]:
    return {key.lower(): _unquoted(value.strip()) for key, value in _FIELD.findall(head)}


def render(values: Mapping[str, str]) -> str:
    lines = "".join(f"{key}: {_quoted(value)}\n" for key, value in values.items())
    return f"---\n{lines}---\n" if lines else ""


def updated(head: str, key: str, value: str) -> str:
    """Front matter with one field set."""
    line = f"{key}: {_quoted(value)}"
    for field in _FIELD.finditer(head):
        if field[1].lower() == key:
            return head[: field.start()] + line + head[field.end() :]
    closing = len(head.rstrip()) - len("---")
    return head[:closing] + line + newline_of(head) + head[closing:]


def _quoted(value: str) -> str:
    return value if re.fullmatch(r"[\w/~][\w./:~+-]*(?<!:)", value) else json.dumps(value)


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        try:
            return str(json.JSONDecoder().raw_decode(value)[0])
        except ValueError:
            return value.strip('"')
    if value.startswith("'"):
        return value[1:].rpartition("'")[0].replace("''", "'")
    return value.partition(" #")[0].rstrip()
