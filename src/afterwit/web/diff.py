"""A patch, cut into files and lines to show."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_MAX_LINES = 3000
_MAX_LINE_LENGTH = 1000
_CSS_CLASSES = {"+": "added", "-": "removed", "@": "place"}
_SHOWN_HEADERS = ("GIT binary", "rename from", "deleted file", "old mode", "new mode")


class Line(NamedTuple):
    kind: str  # Its CSS class.
    text: str
    cut: int = 0  # How many more characters it has.


class FileDiff(NamedTuple):
    name: str
    lines: Sequence[Line]
    added: int
    removed: int
    cut: int = 0  # How many more lines it has.


def files_in(patch: str) -> list[FileDiff]:
    """Return each file of a patch, with all of its lines."""
    files = []
    for section in re.split("^(?=diff --git )", patch, flags=re.MULTILINE)[1:]:
        header, *rest = section.removesuffix("\n").split("\n")
        lines = list(_lines(rest))
        kinds = [line.kind for line in lines]
        files.append(FileDiff(_name(header), lines, kinds.count("added"), kinds.count("removed")))
    return files


def fitted(files: Sequence[FileDiff]) -> list[FileDiff]:
    """Return the first files and lines, as many as one page shows."""
    room = _MAX_LINES
    shown = []
    for file in files:
        if room <= 0:
            break
        lines = file.lines[:room]
        shown.append(file._replace(lines=lines, cut=len(file.lines) - len(lines)))
        room -= len(lines) + 1
    return shown


def _lines(section: Sequence[str]) -> Iterator[Line]:
    """Yield the lines of one file's patch. Most of git's headers are left out."""
    is_in_a_hunk = False
    for line in section:
        if is_in_a_hunk or line.startswith("@@"):
            is_in_a_hunk = True
            whole = line.removesuffix("\r")
            text = whole[:_MAX_LINE_LENGTH]
            yield Line(_CSS_CLASSES.get(line[:1], "same"), text, len(whole) - len(text))
        elif line.startswith(_SHOWN_HEADERS):
            yield Line("place", line.replace("GIT binary patch", "A binary file"))


def _name(header: str) -> str:
    """Return the name in a `diff --git` line. For a renamed file, that is its new name."""
    # A name may itself contain " b/", so first try for one name that is there twice.
    same_name = re.fullmatch(r'diff --git "?a/(.+?)"? "?b/\1"?', header)
    name = same_name[1] if same_name else re.split(' "?b/', header)[-1].removesuffix('"')
    if not header.endswith('"'):
        return name
    # Git quotes an unusual name as C does, byte by byte.
    return name.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
