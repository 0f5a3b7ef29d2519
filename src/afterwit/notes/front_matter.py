"""The `---` block at the top of a file.

Only its flat `key: value` lines are read, and only those are edited.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from afterwit.system.files import BOM, newline_of
from afterwit.system.patterns import deferred

_END = r"(?:\r?\n|\r(?!\n))"
_LINE = rf"[^\r\n]*{_END}"
_BLANKS = rf"(?:[ \t]*{_END}){{0,20}}"
_BLOCK = deferred(
    rf"(?P<above>{_BLANKS}(?:[^-*+\s]{_LINE}{_BLANKS}){{0,3}}?)"
    rf"(?:---[ \t]*{_END}|(?=workspace:))"
    rf"(?P<lines>(?:{_LINE}){{0,200}}?)"
    rf"(?:---|\.\.\.)[ \t]*(?:{_END}|\Z)"
)
_FIELD = deferred(r"(?<![^\r\n])([A-Za-z][\w-]*)[ \t]*:[ \t]*([^\r\n]*)")
_WORKSPACE = deferred(r"workspace[ \t]*:[ \t]*(\S.*)", re.IGNORECASE)
_FIELD_OR_CONFLICT_MARK = deferred(r"[A-Za-z][\w-]*[ \t]*:|[<=>|]{7}")
_CLOSED_FENCE = deferred(r"^ {0,3}(`{3}|~{3}).*?\n {0,3}\1", re.MULTILINE | re.DOTALL)


class WorkspaceLine(NamedTuple):
    """A line that says which project a file is of, and the fields of the block that it is in."""

    line: int  # The first is 1.
    workspace: str
    block: str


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


def workspace_lines(text: str) -> list[WorkspaceLine]:
    """Return each `workspace` of front matter, even of a block that is misplaced or unclosed.

    A slip of the hand must not make a project's notes global. An example in a code block is none.
    """
    if not _WORKSPACE.search(text):
        return []
    head, body = split(text)
    body = _CLOSED_FENCE.sub(lambda fence: "\n" * fence[0].count("\n"), body)
    lines = re.split(_END, (head + body).removeprefix(BOM))
    lines_of_head = len(re.findall(_END, head))
    found = []
    for is_fields, group in groupby(enumerate(lines, 1), lambda row: _is_a_field(row[1])):
        if not is_fields:
            continue
        rows = list(group)
        first = rows[0][0]
        follows_dashes = first > 1 and lines[first - 2].rstrip().endswith("---")
        if not (follows_dashes or first <= lines_of_head):
            continue
        block = "".join(f"{line}\n" for _, line in rows)
        for number, line in rows:
            claim = _WORKSPACE.match(line)
            if claim:
                found.append(WorkspaceLine(number, _unquoted(claim[1].strip()), block))
    return found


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


def _is_a_field(line: str) -> bool:
    return bool(_FIELD_OR_CONFLICT_MARK.match(line))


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
