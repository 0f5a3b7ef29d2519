"""The conventions of a drive that every writer follows: sizes, file names and commit messages."""

from __future__ import annotations

import re
from collections.abc import Iterable

from afterwit.memory.model.scope import Scope
from afterwit.memory.model.screening import path_reasons

ENTRY_POINT_SIZE = 4000  # Past this, entries go to another file: every session loads `MEMORY.md`.


def slug(scope: Scope) -> str:
    name = re.sub(r"\W+", "-", scope.name.lower()).strip("-")[:50]
    is_reserved_on_windows = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", name)
    return (
        name if name and not is_reserved_on_windows and not path_reasons(scope.name) else "project"
    )


def commit_message(text: str, action: str, by: str, ids: Iterable[str] = ()) -> str:
    """Add the trailers by which history knows what a commit did, and to which entries."""
    trailers = [f"Afterwit-Action: {action}", f"Afterwit-By: {by}"]
    trailers += (f"Afterwit-Entry: {entry_id}" for entry_id in ids)
    return f"{text}\n\n" + "\n".join(trailers) + "\n"


def summary_of(text: str) -> str:
    """Return as much of an entry as a commit's subject shows."""
    return text if len(text) <= 60 else f"{text[:59]}…"
