"""Filling a checkout. An agent reads it, so it has only what that agent could be told.

What is left out looks, to a merge, like something that another writer has added since, and so stays in the drive.
"""

from __future__ import annotations

import zlib

from afterwit.memory.model.screening import path_reasons
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.document import Document
from afterwit.notes.folder import walk
from afterwit.notes.note import is_notes_name
from afterwit.sharing.checkout import Checkout, Record

_REMEMBERED = 4000


def refresh(checkout: Checkout, snapshot: Snapshot, record: Record) -> Record:
    """Copy the files that have changed since they were given, and return the updated record."""
    wanted = _signatures(snapshot)
    given = dict(record.given)
    passed = list(record.passed)
    for name in sorted({*given, *wanted}, key=wanted.__contains__):  # Removals come first.
        if given.get(name) == wanted.get(name):
            continue
        data = None
        if name in wanted and not path_reasons(name):
            data = snapshot.file_for_an_agent(name)
        before = checkout.versions([name])[0].get(name, b"")
        if checkout.give(name, data):
            if is_notes_name(name):
                passed += _lost(name, before, data or b"")
            given[name] = wanted.get(name, "")
    given = {name: signature for name, signature in given.items() if signature}
    return record._replace(given=given, passed=passed[-_REMEMBERED:])


def _signatures(snapshot: Snapshot) -> dict[str, str]:
    """Return the files that a checkout gets, each with a signature of what it would be given."""
    root = snapshot.settings.drive
    hidden = zlib.crc32(ascii((sorted(snapshot.hidden_ids), snapshot.settings.profile)).encode())
    notes = {
        file.location.file: f"{file.signature} {hidden}"
        for file in snapshot.reachable
        if file.location.store == root and not file.problem
    }
    every = walk(root, every_file=True)
    return notes | {name: signature for name, signature in every if not is_notes_name(name)}


def _lost(name: str, before: bytes, after: bytes) -> list[str]:
    old, new = (Document(name, data.decode()) for data in (before, after))
    return [note.id_in(old.workspace) for note in old.notes_missing_from(new)] if before else []
