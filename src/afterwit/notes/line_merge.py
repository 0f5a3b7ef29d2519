"""A three-way merge of lines, for what is not made of entries. Lines that both sides add in one place all stay."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from afterwit.notes.markdown import split_lines
from afterwit.system.files import newline_of

_MOST_COMPARED = (
    5000  # Lines. Past that, all between the first and the last change counts as changed.
)


class _Hunk(NamedTuple):
    start: int
    end: int
    lines: list[str]


def merged(base: str, ours: str, theirs: str) -> str | None:
    """None if both changed one line, each in its own way."""
    old, result, done, last = _lines(base), list[str](), 0, _Hunk(-1, -1, [])
    for hunk in sorted(
        [*_hunks(old, _lines(ours)), *_hunks(old, _lines(theirs))], key=lambda hunk: hunk[:2]
    ):
        if hunk == last:
            continue
        if hunk.start < done:
            return None
        is_in_one_place = last.start == last.end == hunk.start == hunk.end
        repeats = is_in_one_place and hunk.lines[: len(last.lines)] == last.lines
        result += [*old[done : hunk.start], *hunk.lines[len(last.lines) if repeats else 0 :]]
        done, last = hunk.end, hunk
    return "".join(line + newline_of(ours) for line in (*result, *old[done:]))


def _lines(text: str) -> list[str]:
    return [line.rstrip("\r\n") for line in split_lines(text)]


def _hunks(old: list[str], new: list[str]) -> Iterator[_Hunk]:
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) + len(new) > _MOST_COMPARED:
        yield _Hunk(head, head + len(old), new)
        return
    for change, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            yield _Hunk(head + start, head + end, new[first:last])


def _shared(one: list[str], other: list[str]) -> int:
    return next(
        (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b),
        min(len(one), len(other)),
    )
