"""The conventions of a drive that every writer follows: sizes, file names and commit messages."""

from __future__ import annotations

import re
from collections.abc import Iterable

from afterwit.memory.model.scope import Scope
from afterwit.memory.model.screening import path_reasons
from afterwit.system.windows_names import is_possible_on_windows

# Past this size, entries go to another file, because every session loads `MEMORY.md`.
ENTRY_POINT_SIZE = 4000
_MAX_SLUG_LENGTH = 50
_MAX_SUMMARY_LENGTH = 60


def slug(scope: Scope) -> str:
    """Return the stem of a project's file name, or "project" if its own name cannot be used."""
    name = re.sub(r"\W+", "-", scope.name.lower()).strip("-")[:_MAX_SLUG_LENGTH]
    if not name or not is_possible_on_windows(name) or path_reasons(scope.name):
        return "project"
    return name


def commit_message(text: str, action: str, by: str, ids: Iterable[str] = ()) -> str:
    """Add the trailers by which history knows what a commit did, and to which entries."""
    trailers = [f"Afterwit-Action: {action}", f"Afterwit-By: {by}"]
    trailers += (f"Afterwit-Entry: {entry_id}" for entry_id in ids)
    return f"{text}\n\n" + "\n".join(trailers) + "\n"


def summary_of(text: str) -> str:
    """Return as much of an entry as a commit's subject shows."""
    if len(text) <= _MAX_SUMMARY_LENGTH:
        return text
    return text[: _MAX_SUMMARY_LENGTH - 1] + "…"
