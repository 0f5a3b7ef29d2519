"""The `---` block at the top of a file.

Only its flat `key: value` lines are read, and only those are edited.
"""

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
    rf"(?:---[ \t]*{_END}|(?=workspace:))"
    rf"(?P<lines>(?:{_LINE}){{0,200}}?)"
    rf"(?:---|\.\.\.)[ \t]*(?:{_END}|\Z)"
)
_FIELD = re.compile(r"(?<![^\r\n])([A-Za-z][\w-]*)[ \t]*:[ \t]*([^\r\n]*)")


def split(text: str) -> tuple[str, str]:
    """Return a file's head, which is its BOM and front matter, and the body that follows."""
    body_start = len(BOM) if text.startswith(BOM) else 0
    block = _BLOCK.match(text, body_start)
    if block and _is_front_matter(block):
        body_start = block.end()
    return text[:body_start], text[body_start:]


def fields(head: str) -> dict[str, str]:
    """Return the fields of some front matter, with their keys in lower case."""
    return {key.lower(): _unquoted(value.strip()) for key, value in _FIELD.findall(head)}


def render(values: Mapping[str, str]) -> str:
    """Return front matter with these fields, or "" if there are none."""
    if not values:
        return ""
    lines = "".join(f"{key}: {_quoted(value)}\n" for key, value in values.items())
    return f"---\n{lines}---\n"


def updated(head: str, key: str, value: str) -> str:
    """Return the front matter with one field set."""
    line = f"{key}: {_quoted(value)}"
    for field in _FIELD.finditer(head):
        if field[1].lower() == key:
            return head[: field.start()] + line + head[field.end() :]
    closing = len(head.rstrip()) - len("---")
    return head[:closing] + line + newline_of(head) + head[closing:]


def _is_front_matter(block: re.Match[str]) -> bool:
    keys = [key.lower() for key, _ in _FIELD.findall(block["lines"])]
    if block["above"].strip():
        # Under a title the dashes could be two horizontal rules. But a project's file must not
        # turn global for having a title.
        return "workspace" in keys
    return bool(keys)


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w/~][\w./:~+-]*(?<!:)", value):
        return value
    return json.dumps(value)


def _unquoted(value: str) -> str:
    """Read a YAML scalar, without its quotes or a comment after it."""
    if value.startswith('"'):
        try:
            return str(json.JSONDecoder().raw_decode(value)[0])
        except ValueError:
            return value.strip('"')
    if value.startswith("'"):
        return value[1:].rpartition("'")[0].replace("''", "'")
    return value.partition(" #")[0].rstrip()
