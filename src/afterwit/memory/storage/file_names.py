"""Which names a file of the drive may have. The drive is shared with machines of every kind."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from afterwit.notes.folder import walk
from afterwit.notes.note import is_notes_name
from afterwit.system.errors import BadInput


def checked_file(root: Path, given: str) -> str:
    """A Markdown file inside the drive, as a path from its root."""
    path = root / Path(given.replace("\\", "/")).expanduser()
    path = path if is_notes_name(path.name) or path.suffix else Path(f"{path}.md")
    plain = Path(os.path.normpath(path))
    if not plain.is_relative_to(root) or plain.resolve() != plain:
        raise BadInput(
            f"{given} is outside the drive {root}, or behind a link. Give a path such as notes/deploy.md."
        )
    file = plain.relative_to(root).as_posix()
    if not is_notes_name(file) or not _is_portable(file) or plain.is_dir():
        raise BadInput(
            f"{given!r} cannot hold notes. Name a Markdown file that is not hidden, such as notes/deploy.md."
        )
    # Two names that differ only in case would be one file on another machine.
    return next(
        (known for known, _ in walk(root) if known.lower() == file.lower() and not plain.exists()),
        file,
    )


def check_names(root: Path, new: Collection[str]) -> None:
    """Of new files of any kind."""
    taken = {known.lower(): known for known, _ in walk(root, every_file=True)} if new else {}
    for file in new:
        if (
            not _is_portable(file)
            or taken.setdefault(file.lower(), file) != file
            or (root / file).is_dir()
        ):
            raise BadInput(
                f"{file!r} could not be a file of the drive on every system. Give it another name."
            )


def _is_portable(file: str) -> bool:
    is_hidden = any(
        part.startswith(".") or part.lower().startswith("git~") for part in file.split("/")
    )
    return not is_hidden and file.isprintable() and not set(file) & set('[]|#<>:"*?\\')
