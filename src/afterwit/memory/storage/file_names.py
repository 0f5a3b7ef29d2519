"""Which names a file of the drive may have. The drive is shared with machines of every kind."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from afterwit.notes.folder import is_notes_name, walk
from afterwit.system.errors import BadInput
from afterwit.system.windows_names import is_possible_on_windows

_FORBIDDEN_CHARACTERS = frozenset('[]|#<>:"*?\\')


def checked_file(root: Path, given: str) -> str:
    """Return the path of a Markdown file from the drive's root, or raise `BadInput`."""
    path = root / Path(given.replace("\\", "/")).expanduser()
    if not is_notes_name(path.name) and not path.suffix:
        path = Path(f"{path}.md")
    path = Path(os.path.normpath(path))
    if not path.is_relative_to(root) or path.resolve() != path:
        raise BadInput(
            f"{given} is outside the drive {root}, or behind a link. "
            "Give a path such as notes/deploy.md."
        )
    file = path.relative_to(root).as_posix()
    if not is_notes_name(file) or not _is_portable(file) or path.is_dir():
        raise BadInput(
            f"{given!r} cannot hold notes. "
            "Name a Markdown file that is not hidden, such as notes/deploy.md."
        )
    if not is_possible_on_windows(file) and not path.is_file():
        raise BadInput(f"{given!r} could not be a file on Windows. Give it another name.")
    # Two names that differ only in case would be one file on another machine.
    for existing, _ in walk(root):
        if existing.lower() == file.lower() and not path.exists():
            return existing
    return file


def check_names(root: Path, new: Collection[str]) -> None:
    """Raise `BadInput` unless these new files, Markdown or not, can exist on every system."""
    if not new:
        return
    spellings = {existing.lower(): existing for existing, _ in walk(root, every_file=True)}
    for file in new:
        differs_only_in_case = spellings.setdefault(file.lower(), file) != file
        is_portable = _is_portable(file) and is_possible_on_windows(file)
        if not is_portable or differs_only_in_case or (root / file).is_dir():
            raise BadInput(
                f"{file!r} could not be a file of the drive on every system. Give it another name."
            )


def _is_portable(file: str) -> bool:
    # On Windows, `git~1` is another name for `.git`.
    is_hidden = any(part.lower().startswith((".", "git~")) for part in file.split("/"))
    return not is_hidden and file.isprintable() and _FORBIDDEN_CHARACTERS.isdisjoint(file)
