"""A three-way merge of lines, for text that is not made of entries.

Lines that both sides add in one place all stay.
"""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from afterwit.notes.markdown import split_lines
from afterwit.system.files import newline_of

# Past this, everything between the first and the last change counts as changed.
_MAX_LINES_COMPARED = 5000


class _Hunk(NamedTuple):
    """The lines that take the place of `base[start:end]`."""

    start: int
    end: int
    lines: list[str]


def merged(base: str, ours: str, theirs: str) -> str | None:
    """Return the merged text, or None if both sides changed one line, each in its own way."""
    base_lines = _lines(base)
    hunks = [*_hunks(base_lines, _lines(ours)), *_hunks(base_lines, _lines(theirs))]
    hunks.sort(key=lambda hunk: (hunk.start, hunk.end))

    result: list[str] = []
    position = 0  # The base is dealt with up to here.
    previous = _Hunk(-1, -1, [])
    for hunk in hunks:
        if hunk == previous:
            continue
        if hunk.start < position:
            return None
        result += base_lines[position : hunk.start]
        result += _lines_not_yet_added(hunk, previous)
        position = hunk.end
        previous = hunk
    result += base_lines[position:]

    newline = newline_of(ours)
    return "".join(line + newline for line in result)


def _lines_not_yet_added(hunk: _Hunk, previous: _Hunk) -> list[str]:
    """Return a hunk's lines, less a beginning that the other side has just inserted there."""
    both_insert_here = previous.start == previous.end == hunk.start == hunk.end
    if both_insert_here and hunk.lines[: len(previous.lines)] == previous.lines:
        return hunk.lines[len(previous.lines) :]
    return hunk.lines


def _lines(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(text)]


def _hunks(old: list[str], new: list[str]) -> Iterator[_Hunk]:
    """Yield the changes that turn `old` into `new`."""
    prefix = _common_prefix_length(old, new)
    suffix = _common_prefix_length(old[prefix:][::-1], new[prefix:][::-1])
    old = old[prefix : len(old) - suffix]
    new = new[prefix : len(new) - suffix]
    if len(old) + len(new) > _MAX_LINES_COMPARED:
        yield _Hunk(prefix, prefix + len(old), new)
        return
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    for operation, old_start, old_end, new_start, new_end in opcodes:
        if operation != "equal":
            yield _Hunk(prefix + old_start, prefix + old_end, new[new_start:new_end])


def _common_prefix_length(one: list[str], other: list[str]) -> int:
    shortest = min(len(one), len(other))
    for index in range(shortest):
        if one[index] != other[index]:
            return index
    return shortest
