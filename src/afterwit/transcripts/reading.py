"""Getting records out of a file that its host may be writing right now."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from afterwit.errors import BadFile
from afterwit.transcripts.rows import Row

_MAX_LINE = 12_000_000  # A longer one is an image or a dump, and parsing it would take ten times that in memory.
T = TypeVar("T")


def json_lines(path: Path, start: int = 0) -> Iterator[Any]:
    """A line that is cut, at either end, is skipped. Each object gains `line`, its number counted from `start`."""
    with path.open("rb") as file:
        file.seek(start)
        number = 1
        while line := file.readline(_MAX_LINE):
            with suppress(ValueError, RecursionError):
                if isinstance(record := json.loads(line), dict):
                    yield {"line": number, **record}
            number += line.endswith(b"\n")


def query(path: Path, select: str, *parameters: object) -> Iterator[Any]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=2)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield from database.execute(select, parameters)
    except sqlite3.DatabaseError as error:
        raise BadFile(f"{path} cannot be read as a host's database of sessions: {error}.") from None


def understood(records: Iterable[T], parse: Callable[[T], Iterable[Row]]) -> Iterator[Row]:
    """No host promises a stable format, so a record of an unknown shape is skipped."""
    for record in records:
        with suppress(AttributeError, LookupError, TypeError, ValueError, RecursionError):
            yield from parse(record)
