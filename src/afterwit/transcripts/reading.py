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

# A longer line is an image or a dump, and parsing it would take ten times that in memory.
_MAX_LINE = 12_000_000
_LENIENT_DECODER = json.JSONDecoder(strict=False)
T = TypeVar("T")


def records(path: Path, start: int = 0) -> Iterator[Any]:
    """Yield a JSON Lines file's objects from the byte `start` on, or a `.json` file's only one."""
    if path.suffix == ".json":
        with suppress(ValueError, RecursionError):
            whole = parse_json(path.read_bytes())
            return iter([whole] if isinstance(whole, dict) else [])
    return _json_lines(path, start)


def _json_lines(path: Path, start: int) -> Iterator[Any]:
    """Yield each line's object, with `line` added: its number, counted from `start`.

    A line that is cut, at either end, is skipped.
    """
    with path.open("rb") as file:
        file.seek(start)
        number = 1
        for line in iter(lambda: file.readline(_MAX_LINE), b""):
            with suppress(ValueError, RecursionError):
                record = parse_json(line)
                if isinstance(record, dict):
                    yield {"line": number, **record}
            if line.endswith(b"\n"):  # An overlong line comes in several pieces.
                number += 1


def parse_json(data: bytes | str) -> Any:
    """Parse JSON, in which a bad byte or a raw control character spoils only itself."""
    text = data.decode(errors="replace") if isinstance(data, bytes) else data
    text = text.lstrip("\ufeff\0")  # A crash can leave zeros before the next row.
    return _LENIENT_DECODER.decode(text)


def query(path: Path, select: str, *parameters: object) -> Iterator[Any]:
    """Yield the rows of a query on a host's database, which is opened read-only."""
    try:
        uri = f"{path.resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=2)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield from database.execute(select, parameters)
    except sqlite3.DatabaseError as error:
        raise BadFile(f"{path} cannot be read as a host's database of sessions: {error}.") from None


def parse_each(records: Iterable[T], parse: Callable[[T], Iterable[Row]]) -> Iterator[Row]:
    """Yield the rows that `parse` makes of each record.

    No host promises a stable format, so a record of an unknown shape is skipped.
    """
    for record in records:
        with suppress(AttributeError, LookupError, TypeError, ValueError, RecursionError):
            yield from parse(record)
