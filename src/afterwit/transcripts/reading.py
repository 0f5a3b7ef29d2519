"""Getting records out of a file that its host may be writing right now."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from afterwit.system.errors import BadFile
from afterwit.transcripts.rows import Row

_MAX_LINE = 12_000_000  # A longer one is an image or a dump, and parsing it would take ten times that in memory.
_LENIENT = json.JSONDecoder(strict=False)
T = TypeVar("T")


def records(path: Path, start: int = 0) -> Iterator[Any]:
    """The objects of a JSON Lines file from the byte `start` on, or the one object of a `.json` file."""
    if path.suffix == ".json":
        with suppress(ValueError, RecursionError):
            whole = parsed(path.read_bytes())
            return iter([whole] if isinstance(whole, dict) else [])
    return _json_lines(path, start)


def _json_lines(path: Path, start: int) -> Iterator[Any]:
    """A line that is cut, at either end, is skipped. Each object gains `line`, its number counted from `start`."""
    with path.open("rb") as file:
        file.seek(start)
        number = 1
        while line := file.readline(_MAX_LINE):
            with suppress(ValueError, RecursionError):
                if isinstance(record := parsed(line), dict):
                    yield {"line": number, **record}
            number += line.endswith(b"\n")


def parsed(data: bytes | str) -> Any:
    """JSON in which a bad byte or a raw control character costs only itself."""
    text = data.decode(errors="replace") if isinstance(data, bytes) else data
    return _LENIENT.decode(text.lstrip("\ufeff\0"))  # A crash can leave zeros before the next row.


def query(path: Path, select: str, *parameters: object) -> Iterator[Any]:
    try:
        with closing(
            sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=2)
        ) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield from database.execute(select, parameters)
    except sqlite3.DatabaseError as error:
        raise BadFile(f"{path} cannot be read as a host's database of sessions: {error}.") from None


def understood(records: Iterable[T], parse: Callable[[T], Iterable[Row]]) -> Iterator[Row]:
    """No host promises a stable format, so a record of an unknown shape is skipped."""
    for record in records:
        with suppress(AttributeError, LookupError, TypeError, ValueError, RecursionError):
            yield from parse(record)
