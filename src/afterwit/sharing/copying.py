"""Filling a checkout. An agent reads it, so it has only what that agent could be told.

What is left out looks, to a merge, like something that another writer has added since, and so stays in the drive.
"""

from __future__ import annotations

import zlib

from afterwit.files import newline_of
from afterwit.memory import leaks, sources
from afterwit.memory.entry import MAX_SCREENED
from afterwit.memory.screening import path_reasons
from afterwit.memory.view import View
from afterwit.notes import units
from afterwit.notes.document import Document
from afterwit.notes.note import is_notes_name, one_line
from afterwit.screen.gate import screen
from afterwit.sharing.checkout import Checkout


def refresh(checkout: Checkout, view: View, given: dict[str, str]) -> dict[str, str]:
    """Copy what has changed since it was given. Returns what is given now."""
    root = view.settings.drive
    in_reach = {f.location.file: f for f in view.reachable if f.location.store == root and not f.problem}
    held = f" {zlib.crc32(ascii((sorted(view.quarantined), view.settings.profile)).encode())}"
    others = {name: signature for name, signature in sources.walk(root, every_file=True) if not is_notes_name(name)}
    wanted = {name: file.signature + held for name, file in in_reach.items()} | others
    now = dict(given)
    for name in sorted({*given, *wanted}, key=wanted.__contains__):
        if given.get(name) != wanted.get(name):
            data = None
            if name in wanted and not path_reasons(name):
                data = _notes(view, name, view.passing_ids(in_reach[name])) if name in in_reach else _other(view, name)
            if checkout.give(name, data):
                now[name] = wanted.get(name, "")
    return {name: signature for name, signature in now.items() if signature}


def passes(text: str) -> bool:
    return screen(one_line(text)).ok and not leaks.kinds(text)


def _notes(view: View, name: str, passing: set[str]) -> bytes | None:
    document = Document.load(view.settings.drive / name)
    if not passes(document.head.strip("\ufeff")):
        return None
    every = units.split(document.body)
    shown = [u for u in every.values() if (u.note.id_in(document.workspace) in passing if u.note else passes(u.text))]
    if len(shown) == len(every):
        return document.text.encode()
    return (document.head + units.joined(shown, newline_of(document.text), units.neighbours(every))).encode()


def _other(view: View, name: str) -> bytes | None:
    path = view.settings.drive / name
    if path.stat().st_size > MAX_SCREENED:
        return None
    text = (data := path.read_bytes()).decode("utf-8-sig", "replace")
    return data if "\ufffd" not in text and passes(text) else None
