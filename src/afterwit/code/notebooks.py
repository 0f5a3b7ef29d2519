"""The source of a Jupyter notebook, without its JSON and its outputs."""

from __future__ import annotations

import json
from typing import NamedTuple

SUFFIX = ".ipynb"


class Source(NamedTuple):
    text: str  # That of all cells, one below the other.
    cell_starts: tuple[int, ...]  # The line, from 0, at which each cell starts.


def source_of(notebook: str) -> Source | None:
    """Return the text of a notebook's cells, or None if it is no notebook."""
    try:
        # A cell's source is one string, or a list of lines.
        cells = ["".join(cell["source"]) for cell in json.loads(notebook)["cells"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    starts = []
    line = 0
    for cell in cells:
        starts.append(line)
        line += cell.count("\n") + 1
    # JSON can spell half of a surrogate pair, which could not be printed.
    text = "\n".join(cells).encode(errors="replace").decode()
    return Source(text, tuple(starts))
