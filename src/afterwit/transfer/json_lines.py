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
    """Return how many lines stand above the first object. None if this is not JSON Lines."""
    non_blank = [index for index, line in enumerate(lines) if line.strip()]
    for index in non_blank[: _MAX_TITLE_LINES + 1]:
        line = lines[index]
        if line.lstrip().startswith("{"):
            return index
        if not _TITLE.fullmatch(line):
            return None
    return None


def read(path: Path, text: str) -> tuple[list[Fields], tuple[str, ...]]:
    """Return the objects, and a notice for each line of a title."""
    lines = split_lines(text)
    last_title_line = title_length(lines) or 0
    objects = []
    notices = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        if number <= last_title_line:
            notices.append(f"{place}: taken for a title, and left out.")
        else:
            objects.append(_parse_object(place, line))
    return objects, tuple(notices)


def _parse_object(place: str, line: str) -> Fields:
    try:
        # A dict would hide a key that is given twice.
        pairs = json.loads(line, object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        pairs = None
    if not isinstance(pairs, tuple):
        raise refusal(place, "this is not one whole JSON object, as each line must be")
    return Fields.of(place, pairs)
