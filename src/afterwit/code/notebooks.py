"""The source of a Jupyter notebook, without its JSON and its outputs."""

from __future__ import annotations

import json
from typing import NamedTuple

SUFFIX = ".ipynb"


class Source(NamedTuple):
    text: str  # That of all cells, one below the other.
    cell_starts: tuple[int, ...]  # The line, from 0, at which each cell starts.
    prose: tuple[range, ...]  # The lines of the cells that are not code.


def source_of(notebook: str) -> Source | None:
    """Return the text of a notebook's cells, or None if it is no notebook."""
    try:
        cells = json.loads(notebook)["cells"]
        # A cell's source is one string, or a list of lines.
        sources = ["".join(cell["source"]) for cell in cells]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    starts = []
    prose = []
    line = 0
    for cell, source in zip(cells, sources, strict=True):
        starts.append(line)
        line += source.count("\n") + 1
        if cell.get("cell_type") in ("markdown", "raw"):
            prose.append(range(starts[-1], line))
    # JSON can spell half of a surrogate pair, which could not be printed.
    text = "\n".join(sources).encode(errors="replace").decode()
    return Source(text, tuple(starts), tuple(prose))
