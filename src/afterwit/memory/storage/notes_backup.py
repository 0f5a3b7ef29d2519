"""Copies of the project notes that git has no commit of.

`git clean` and `git reset --hard` take such lines out of the work tree. The copies are in the
repository's own git folder, which those leave alone, and which follows the project wherever it is
moved. A note that only a copy has is read from there, and the next write puts it back.
"""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from afterwit.memory.model.location import Location
from afterwit.memory.storage.backup_paths import copies, project_root
from afterwit.notes import markdown
from afterwit.notes.dates import days_before, iso_date
from afterwit.notes.document import Document
from afterwit.system import files
from afterwit.system.errors import AfterwitError
from afterwit.system.git import Git

_DATED_BULLET = re.compile(r"[-*+] \[(\d{4}-\d\d-\d\d)\] ")
_OUR_METADATA = re.compile(r"[\[ ]by: ")


def load(place: Location) -> Document:
    """Return a file as it should be read: for project notes, with the lines that it has lost."""
    if not place.in_project_notes:
        return Document.load(place.path)
    if not place.is_shared:
        return _load_private(place)
    # The copies first: a write in between has then reached the file, and is not taken for deleted.
    kept = {copy: _lines(copy) for copy in copies(place)}
    document = Document.load(place.store)
    present = {line.rstrip() for line in markdown.split_lines(document.body)}
    lost: list[str] = []
    for number, (copy, lines) in enumerate(kept.items()):
        missing = [line for line in lines if line not in present]
        if missing:
            lost += _lost_lines(place, document, copy, missing, is_inherited=number > 0)
    return _with_lines(document, list(dict.fromkeys(lost)))


def add(place: Location, line: str) -> None:
    """Keep a copy of a bullet that has just been written to a notes file."""
    if not place.is_shared:
        _load_private(place)
        return
    for copy in copies(place)[:1]:
        _save(copy, "".join(f"{each}\n" for each in [*_lines(copy), line]))


def _load_private(place: Location) -> Document:
    """Return the private notes file, and bring its copy up to date. If it is gone, the copy."""
    from afterwit.memory.storage import leaks

    document = Document.load(place.store)
    for copy in copies(place)[:1]:
        kept = Document.load(copy)
        if not place.store.exists():
            return Document(document.name, kept.text)
        if kept.text != document.text:
            _save(copy, leaks.with_new_secrets_masked(document, kept).text)
    return document


def _lost_lines(
    place: Location, document: Document, copy: Path, missing: list[str], *, is_inherited: bool
) -> list[str]:
    """Return those of the missing lines that git took. Forget those that a person deleted."""
    git = Git(project_root(place))
    try:
        deleted = _ever_committed(git, place, missing, "HEAD") if git.head() else set()
        elsewhere = _ever_committed(git, place, missing, "--branches", "--remotes")
        if not is_inherited and not _was_reset(git, place, document):
            deleted |= set(missing) - elsewhere
    except AfterwitError:
        return missing
    if deleted:
        _save(copy, "".join(f"{line}\n" for line in _lines(copy) if line not in deleted))
    # A note that is committed on another branch travels with that branch.
    return [line for line in missing if line not in deleted and line not in elsewhere]


def _ever_committed(git: Git, place: Location, lines: list[str], *revisions: str) -> set[str]:
    """Return those of the lines that a commit behind these revisions has added."""
    days = [iso_date(dated[1]) for dated in map(_DATED_BULLET.match, lines) if dated]
    since = [f"--since={days_before(min(days), 2)}"] if days else []
    options = ("--format=", "--patch", "--unified=0", "--no-color", "--no-ext-diff", "--text")
    patches = git.run("log", *options, *since, *revisions, "--", place.file)
    added = {row[1:].rstrip() for row in patches.decode(errors="replace").split("\n")}
    return added.intersection(lines)


def _was_reset(git: Git, place: Location, document: Document) -> bool:
    """Return whether git has removed or rewritten the file, as opposed to a person editing it."""
    if not place.store.exists():
        return True
    with git.blobs() as read:
        staged = read(f":0:{place.file}").decode(errors="replace").replace("\r\n", "\n")
    text = document.text.replace("\r\n", "\n")
    if not staged or not text.startswith(staged):
        return False
    appended = text.removeprefix(staged)
    if appended.strip():  # A line that was reworded by hand still has our metadata.
        return not _OUR_METADATA.search(appended)
    # Git writes its index after the files. One that an editor saved is newer than the index.
    index = git.folder / git.text("rev-parse", "--git-path", "index")
    return place.store.stat().st_mtime_ns <= index.stat().st_mtime_ns


def _with_lines(document: Document, lines: list[str]) -> Document:
    if not lines:
        return document
    if not document.text:
        document = Document(document.name, "# Project memory\n")
    return document.with_bullets(*(line[len("- ") :] for line in lines))


def _lines(copy: Path) -> list[str]:
    return [line.rstrip() for line in markdown.split_lines(Document.load(copy).text)]


def _save(copy: Path, text: str) -> None:
    with suppress(OSError):  # The notes file itself has been written, or is only being read.
        files.replace(copy, text.encode(), new_mode=0o600)
