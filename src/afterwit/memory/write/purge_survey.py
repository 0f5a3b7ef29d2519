"""Finding what a purge takes, and what else may give the same text away."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.model.entry import Entry
from afterwit.memory.read.view import View
from afterwit.memory.storage import notes_backup, procedures, rewrite_history, tombstones
from afterwit.memory.storage.eraser import telltales
from afterwit.notes import logbook, procedure
from afterwit.notes.document import MAX_BYTES, Document
from afterwit.notes.folder import walk
from afterwit.notes.note import LOGBOOK_SCOPE, Note
from afterwit.screen import secrets
from afterwit.screen.gate import has_secret_reason
from afterwit.search.terms import content_words
from afterwit.system.git import Git

_ALIKE = 0.7  # The share of the shorter note's words that another version of it has.
_FEWEST_SHARED_WORDS = 3


class Survey(NamedTuple):
    tombstones: frozenset[str]  # Of the entry, and of each note that has the same secret.
    signs: set[str]  # The texts and codes to look for in other files, in lower case.
    similar: list[str]  # The ids of other entries, present or past, that may be versions of it.


def survey(view: View, entry: Entry) -> Survey:
    """Look through every note that the memory has or had."""
    notes = dict(_notes_ever(view, entry))
    own = entry.note
    if has_secret_reason(entry.reasons):  # The entry is masked, and its line is not.
        if entry.id not in notes:
            return Survey(frozenset(), set(), [])
        own = notes[entry.id]
    text_file = procedure.file_of(own)
    text = procedures.last_version(view.drive_of(entry.location), text_file) if text_file else ""
    values = [own.content[secret.start : secret.end] for secret in secrets.find(own.content)]
    purged = [own, *(note for note in notes.values() if _has_a_secret_among(note, values))]
    gists = {note.gist for note in purged}
    codes = telltales(f"{procedure.headline(own)}\n{text}")
    signs = gists.union(code.casefold() for code in codes)
    # A file of several lines has a tombstone of its own, since its note may be in project notes.
    purged += [Note(file) for file in map(procedure.file_of, purged) if file]
    notes |= {hold.entry.id: hold.entry.note for hold in view.holds.all()}
    similar = [
        entry_id
        for entry_id, note in notes.items()
        if entry_id != entry.id and note.gist not in gists and _is_similar(note, own, signs)
    ]
    return Survey(frozenset(map(tombstones.of, purged)), signs, sorted(similar))


def versions(root: Path) -> Iterator[bytes]:
    """Yield a drive's notes files as they are, and every version that they have had."""
    yield from ((root / name).read_bytes() for name, _ in walk(root))
    if (root / ".git" / "HEAD").exists():
        yield from rewrite_history.notes_files(Git(root))


def files_with(signs: Collection[str], roots: Iterable[Path]) -> list[Path]:
    """Return the files of these drives that have any of the signs, hidden ones included."""
    found: list[Path] = []
    for root in roots if signs else ():
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = [name for name in subfolders if name != ".git"]
            found += (Path(folder, name) for name in names if _has_any(Path(folder, name), signs))
    return found


def _has_any(file: Path, signs: Collection[str]) -> bool:
    with suppress(OSError):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= MAX_BYTES:
            text = file.read_text("utf-8", "replace").casefold()
            return any(sign in text for sign in signs)
    return False


def _notes_ever(view: View, entry: Entry) -> Iterator[tuple[str, Note]]:
    """Yield, with its id, each note of the entry's drive and of this project's notes files."""
    root = entry.location.store if entry.location.owner else view.settings.drive
    seen: dict[str, set[str]] = {}
    for data in versions(root):
        document = Document("", data.decode(errors="replace"))
        known = seen.setdefault(document.workspace, set())
        unseen = [block for block in document.blocks if block not in known]
        known.update(unseen)
        for block in unseen:
            yield from (
                (note.id_in(document.workspace), note) for note in Document("", block).notes()
            )
    for file in view.files:
        if file.location.in_project_notes and not file.problem:
            notes = map(logbook.parse, notes_backup.load(file.location).notes())
            yield from ((note.id_in(LOGBOOK_SCOPE), note) for note in notes)


def _has_a_secret_among(note: Note, values: Collection[str]) -> bool:
    if not any(value in note.content for value in values):
        return False
    return any(note.content[each.start : each.end] in values for each in secrets.find(note.content))


def _is_similar(note: Note, purged: Note, signs: Collection[str]) -> bool:
    if any(sign in note.gist for sign in signs):
        return True
    if procedure.file_of(purged) and procedure.headline(note) == procedure.headline(purged):
        return True
    words = set(content_words(procedure.headline(note)))
    purged_words = set(content_words(procedure.headline(purged)))
    shared = len(words & purged_words)
    return shared >= max(_FEWEST_SHARED_WORDS, _ALIKE * min(len(words), len(purged_words)))
