"""What the index needs to know that only a drive's commits can tell."""

from __future__ import annotations

from pathlib import Path

from afterwit.notes.document import Document
from afterwit.system.errors import AfterwitError
from afterwit.system.git import Git

_COMMITS_RANKED = 1000
_ACTION = "%(trailers:key=Afterwit-Action,valueonly,separator=%x20)"
_IDS = "%(trailers:key=Afterwit-Entry,valueonly,separator=%x20)"


def write_order(drive: Path) -> dict[str, int]:
    """Return a small number for each entry that was written lately. A later one has a higher."""
    rows = _log(drive, f"--max-count={_COMMITS_RANKED}", f"--format={_ACTION} {_IDS}")
    order = {}
    for number, row in enumerate(reversed(rows), 1):
        action, _, ids = row.partition(" ")
        if action in ("retain", "supersede", "restore", "approve", "release"):
            order.update(dict.fromkeys(ids.split(), number))
    return order


def was_begun_as_global(drive: Path, file: str) -> bool:
    """Return whether afterwit itself made a file for global notes, and it never named a project.

    Version 0.2.0 did that under `projects/` if asked to, and left no mark in the file.
    """
    path = f":(literal){file}"
    begun = _log(drive, "-1", "--diff-filter=A", f"--format=%H {_ACTION}", "--", path)
    revision, _, action = "".join(begun).partition(" ")
    if action not in ("retain", "approve", "release"):
        return False
    first = Git(drive).run("cat-file", "blob", f"{revision}:{file}").decode(errors="replace")
    if Document(file, first).workspace:
        return False
    return not _log(drive, "-1", "--format=%H", "-G^workspace:", "--", path)


def _log(drive: Path, *arguments: str) -> list[str]:
    if not (drive / ".git" / "HEAD").exists():
        return []
    try:
        return Git(drive).text("log", *arguments).splitlines()
    except AfterwitError:  # There is no commit yet, or no git.
        return []
