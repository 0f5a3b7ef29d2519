"""A file with one JSON object a line."""

from __future__ import annotations

import json
import re
from pathlib import Path

from afterwit.notes.markdown import split_lines
from afterwit.transfer.fields import Fields, refusal

# What is left of a damaged record has JSON's marks in it, so it is not taken for a title.
_TITLE = re.compile(r'[^{}\[\]"]*')
_MAX_TITLE_LINES = 5


def title_length(lines: list[str]) -> int | None:
    """How many lines stand above the first object. None if the text does not open like JSON Lines."""
    written = [at for at, line in enumerate(lines) if line.strip()][: _MAX_TITLE_LINES + 1]
    first = next((at for at in written if not _TITLE.fullmatch(lines[at])), None)
    return first if first is not None and lines[first].lstrip().startswith("{") else None


def read(path: Path, text: str) -> tuple[list[Fields], tuple[str, ...]]:
    """The objects, and a notice for each line of a title."""
    lines = split_lines(text)
    start = title_length(lines) or 0
    written = [(at + 1, line) for at, line in enumerate(lines) if line.strip()]
    return (
        [_object(f"{path}, line {number}", line) for number, line in written if number > start],
        tuple(
            f"{path}, line {number}: taken for a title, and left out."
            for number, _ in written
            if number <= start
        ),
    )


def _object(place: str, line: str) -> Fields:
    try:
        pairs = json.loads(
            line, object_pairs_hook=tuple
        )  # A dict would hide a key that is given twice.
    except (ValueError, RecursionError):
        pairs = None
    if not isinstance(pairs, tuple):
        raise refusal(place, "this is not one whole JSON object, as each line must be")
    return Fields.of(place, pairs)
