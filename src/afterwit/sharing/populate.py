"""Filling a checkout. An agent reads it, so it has only what that agent could be told.

What is left out looks, to a merge, like something that another writer has added since, and so
stays in the drive.
"""

from __future__ import annotations

import zlib

from afterwit.memory.model.screening import path_reasons
from afterwit.memory.snapshot import Snapshot
from afterwit.notes import procedure
from afterwit.notes.document import Document
from afterwit.notes.folder import is_notes_name, walk
from afterwit.sharing.checkout import Checkout, Record

_MAX_PASSED_IDS = 4000


def refresh(checkout: Checkout, snapshot: Snapshot, record: Record) -> Record:
    """Copy the files that have changed since they were given, and return the updated record."""
    wanted = _signatures(snapshot)
    given = dict(record.given)
    passed = list(record.passed)
    removed = [name for name in given if name not in wanted]
    for name in [*removed, *wanted]:  # Removals come first.
        if given.get(name) == wanted.get(name):
            continue
        data = None
        if name in wanted and not path_reasons(name):
            data = snapshot.file_for_an_agent(name)
        before = checkout.base_files([name]).get(name, b"")
        if checkout.give(name, data):
            if is_notes_name(name):
                passed += _removed_ids(name, before, data or b"")
            given[name] = wanted.get(name, "")
    given = {name: signature for name, signature in given.items() if signature}
    return record._replace(given=given, passed=passed[-_MAX_PASSED_IDS:])


def _signatures(snapshot: Snapshot) -> dict[str, str]:
    """Return the files that a checkout gets, each with a signature of what it would be given."""
    root = snapshot.settings.drive
    # What an agent is given of a notes file also depends on the quarantine and the profile.
    visibility = (sorted(snapshot.hidden_ids), snapshot.settings.profile)
    visibility_checksum = zlib.crc32(ascii(visibility).encode())
    signatures = {}
    for file in snapshot.reachable:
        if file.location.store == root and not file.problem:
            signatures[file.location.file] = f"{file.signature} {visibility_checksum}"
    every_file = walk(root, every_file=True)
    other_files = {name: signature for name, signature in every_file if not is_notes_name(name)}
    text_files = set(filter(procedure.is_file_name, other_files))
    for name in text_files - snapshot.text_files_in_reach() if text_files else ():
        del other_files[name]  # It is another project's, or is held.
    return signatures | other_files


def _removed_ids(name: str, before: bytes, after: bytes) -> list[str]:
    """Return the ids of the notes that a file had before, and has no longer."""
    old = Document(name, before.decode())
    new = Document(name, after.decode())
    if not before:
        return []
    return [note.id_in(old.workspace) for note in old.notes_missing_from(new)]
