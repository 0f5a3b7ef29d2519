"""How much one import takes. It holds all of its records in memory, to store them in one commit."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from afterwit.system.errors import TooLarge

_MAX_BYTES = 100 * 1024 * 1024
_MAX_RECORDS = 500_000
_ADVICE = "Nothing was imported. Split it, and import the parts."


def check_size(source: Path, files: Iterable[Path]) -> None:
    """Raise `TooLarge` if a source's files are past the limit. None of them is opened."""
    if sum(file.stat().st_size for file in files) > _MAX_BYTES:
        raise TooLarge(f"{source} is past the limit of 100 MB for one import. {_ADVICE}")


def check_count(source: object, count: int) -> None:
    """Raise `TooLarge` if a source has too many lines or rows."""
    if count > _MAX_RECORDS:
        raise TooLarge(f"{source} is past the limit of {_MAX_RECORDS:,} records. {_ADVICE}")
