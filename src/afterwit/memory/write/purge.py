"""Removing an entry's text for good, from every store that the memory has."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.reports import Purge
from afterwit.memory.read.view import View
from afterwit.memory.storage import mounts, purge_drive, rewrite_history, sources, tombstones
from afterwit.memory.storage.eraser import Eraser, telltales
from afterwit.memory.write import placement
from afterwit.memory.write.destination import drive_named
from afterwit.memory.write.writer import Writer
from afterwit.notes import logbook
from afterwit.notes.document import Document
from afterwit.notes.folder import walk
from afterwit.notes.note import Note
from afterwit.screen.gate import has_secret_reason
from afterwit.system import files
from afterwit.system.git import Git

_FORMAT = 1


def purge(writer: Writer, entry_id: str) -> Purge:
    """Purge an entry of any status, or finish the purge of it that was interrupted."""
    view = writer.view
    result = unfinished(view.settings.home)
    if not (result and entry_id.strip() and result.id.startswith(entry_id.strip().lower())):
        entry = writer.lookup.find(entry_id)
        drive_named(view, entry.location.owner)  # Refuses one that is read-only.
        earlier = result.tombstones if result else frozenset()
        result = _planned(writer, entry)
        result = result._replace(tombstones=result.tombstones | earlier)
    placement.init_drive(view)
    roots = _drives_to_purge(view, result.tombstones)
    for root in roots:
        purge_drive.require_rewritable(Git(root))
    plan = {"format": _FORMAT, "id": result.id, "tombstones": sorted(result.tombstones)}
    files.replace(_plan_file(view.settings.home), json.dumps(plan).encode())
    for root in roots:
        purge_drive.erase(root, result.tombstones)
        purge_drive.record(root, result.tombstones)
    steps = list(_erase_in_project_notes(view, result.tombstones))
    erase_holds_and_caches(view, result.tombstones, result.id)
    return result._replace(steps=steps)


def unfinished(home: Path) -> Purge | None:
    """Return the purge that was begun and not finished, if there is one."""
    with suppress(FileNotFoundError):
        plan = json.loads(_plan_file(home).read_bytes())
        return Purge(plan["id"], frozenset(plan["tombstones"]))
    return None


def finish(home: Path) -> None:
    _plan_file(home).unlink(missing_ok=True)


def erase_holds_and_caches(view: View, purged: Collection[str], entry_id: str = "") -> None:
    view.holds.erase(lambda held_id, note: held_id == entry_id or tombstones.of(note) in purged)
    view.index.erase()


def _plan_file(home: Path) -> Path:
    return home / "purge.json"


def _planned(writer: Writer, entry: Entry) -> Purge:
    notes = [entry.note]
    if has_secret_reason(entry.reasons):  # The entry is masked, and its line is not.
        notes = list(_as_written(entry))
    every = (
        other
        for status in Status
        for other in writer.lookup.with_status(status, (), None, everywhere=True)
    )
    gists = {note.gist for note in notes}
    signs = gists.union(*(telltales(gist) for gist in gists))
    similar = {
        other.id
        for other in every
        if other.id != entry.id
        and other.note.gist not in gists
        and any(sign in other.note.gist for sign in signs)
    }
    return Purge(entry.id, frozenset(map(tombstones.of, notes)), similar=sorted(similar))


def _as_written(entry: Entry) -> Iterator[Note]:
    """Yield an entry's note as files have it or had it, if any does."""
    location = entry.location
    if location.in_project_notes:
        notes = map(logbook.parse, Document.load(location.store).notes())
        yield from (note for note in notes if location.id_of(note) == entry.id)
        return
    seen: set[str] = set()
    for data in _versions(location.store):
        document = Document("", data.decode(errors="replace"))
        unseen = Document("", "".join(block for block in document.blocks if block not in seen))
        seen.update(document.blocks)
        yield from (note for note in unseen.notes() if location.id_of(note) == entry.id)


def _versions(root: Path) -> Iterator[bytes]:
    yield from ((root / name).read_bytes() for name, _ in walk(root))
    if (root / ".git" / "HEAD").exists():
        yield from rewrite_history.notes_files(Git(root))


def _drives_to_purge(view: View, purged: Collection[str]) -> list[Path]:
    """Return one's own drive, and the writable mounts that have or had the text."""
    roots = [view.settings.drive]
    for link in mounts.mounted(view.settings.home):
        eraser = Eraser(purged)
        versions = _versions(link.root) if link.is_writable and link.root not in roots else ()
        if any(eraser.file(data) != data for data in versions):
            roots.append(link.root)
    return roots


def _erase_in_project_notes(view: View, purged: Collection[str]) -> Iterator[str]:
    """Erase the text in this project's notes files, and yield what is left to the user."""
    for place in view.project_notes:
        if not place.store.is_file() or sources.is_linked(place):
            continue
        had_it = purge_drive.erase_in_file(place.store, Eraser(purged), is_logbook=True)
        if had_it and place.is_shared:
            yield (
                f"The line is gone from {place.store}. If it was ever committed, the project's own "
                "git history still has it, and afterwit does not rewrite that."
            )
