"""Filling a checkout. An agent reads it, so it has only what that agent could be told.

What is left out looks, to a merge, like something that another writer has added since, and so stays in the drive.
"""

from __future__ import annotations

import zlib

from afterwit.memory.model.entry import MAX_SCREENED
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.read.view import View
from afterwit.memory.storage import leaks, sources
from afterwit.notes import units
from afterwit.notes.document import Document
from afterwit.notes.note import is_notes_name, one_line
from afterwit.notes.units import Key, Unit
from afterwit.screen.gate import screen
from afterwit.sharing.checkout import Checkout, Record

_REMEMBERED = 4000


def refresh(checkout: Checkout, view: View, record: Record) -> Record:
    """Copy what has changed since it was given."""
    given, passed = record.given, list(record.passed)
    root = view.settings.drive
    in_reach = {
        f.location.file: f for f in view.reachable if f.location.store == root and not f.problem
    }
    held = f" {zlib.crc32(ascii((sorted(view.quarantined), view.settings.profile)).encode())}"
    others = {
        name: signature
        for name, signature in sources.walk(root, every_file=True)
        if not is_notes_name(name)
    }
    wanted = {name: file.signature + held for name, file in in_reach.items()} | others
    now = dict(given)
    for name in sorted({*given, *wanted}, key=wanted.__contains__):
        if given.get(name) != wanted.get(name):
            data = None
            if name in wanted and not path_reasons(name):
                data = (
                    _notes(view, name, view.passing_ids(in_reach[name]))
                    if name in in_reach
                    else _other(view, name)
                )
            before = checkout.versions([name])[0].get(name, b"")
            if checkout.give(name, data):
                passed += (
                    _lost(name, before, data or b"")
                    if name in in_reach or name not in wanted
                    else ()
                )
                now[name] = wanted.get(name, "")
    now = {name: signature for name, signature in now.items() if signature}
    return record._replace(given=now, passed=passed[-_REMEMBERED:])


def _lost(name: str, before: bytes, after: bytes) -> list[str]:
    old, new = (Document(name, data.decode()) for data in (before, after))
    return [note.id_in(old.workspace) for note in old.notes_missing_from(new)] if before else []


def passes(text: str) -> bool:
    return screen(one_line(text)).ok and not leaks.kinds(text)


def _notes(view: View, name: str, passing: set[str]) -> bytes | None:
    document = Document.load(view.settings.drive / name)
    if not passes(document.head.strip("\ufeff")):
        return None

    withheld: set[Key | None] = set()

    def shown(key: Key, unit: Unit) -> Unit | None:
        """Not what stands under a withheld line, or it would be read as standing under the one above."""
        is_fit = unit.note.id_in(document.workspace) in passing if unit.note else passes(unit.text)
        if is_fit and unit.parent not in withheld:
            return unit
        withheld.add(key)
        return None

    return units.rewritten(document, shown).encode()


def _other(view: View, name: str) -> bytes | None:
    path = view.settings.drive / name
    if path.stat().st_size > MAX_SCREENED:
        return None
    text = (data := path.read_bytes()).decode("utf-8-sig", "replace")
    return data if "\ufffd" not in text and passes(text) else None
