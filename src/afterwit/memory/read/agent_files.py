"""The drive's files as an agent may read them: without what is held, or is another project's."""

from __future__ import annotations

from afterwit.memory.model.entry import MAX_SCREENED
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.read.view import View
from afterwit.memory.storage import leaks, links
from afterwit.notes import units
from afterwit.notes.document import Document
from afterwit.notes.note import one_line
from afterwit.notes.units import Key, Unit
from afterwit.screen.gate import screen
from afterwit.system.files import BOM


def passes_gate(text: str) -> bool:
    """Return whether a text of any number of lines passes the gate and has no secret."""
    return screen(one_line(text)).ok and not leaks.kinds(text)


def notes_file(view: View, file: IndexedFile) -> bytes | None:
    """Return a notes file without its withheld lines. None if its front matter fails the gate."""
    document = Document.load(file.location.path)
    if not passes_gate(document.head.strip(BOM)):
        return None
    passing_ids = view.passing_ids(file)
    out_of_reach = files_out_of_reach(view)
    withheld: set[Key | None] = set()

    def may_be_shown(unit: Unit) -> bool:
        # What stands under a withheld line goes too, or it would seem to be under the one above.
        if unit.parent in withheld or links.listed_file(unit.text) in out_of_reach:
            return False
        if unit.note:
            return unit.note.id_in(document.workspace) in passing_ids
        return passes_gate(unit.text)

    def keep_or_drop(key: Key, unit: Unit) -> Unit | None:
        if may_be_shown(unit):
            return unit
        withheld.add(key)
        return None

    return units.rewritten(document, keep_or_drop).encode()


def other_file(view: View, name: str) -> bytes | None:
    """Return a file of the drive that is not Markdown, if it is text that passes the gate."""
    path = view.settings.drive / name
    if path.stat().st_size > MAX_SCREENED:
        return None
    data = path.read_bytes()
    text = data.decode("utf-8-sig", "replace")
    is_utf8 = "\ufffd" not in text
    if is_utf8 and passes_gate(text):
        return data
    return None


def files_out_of_reach(view: View) -> set[str]:
    """Return the names of other projects' files. Even a name may tell who a client is."""
    reachable = {file.key for file in view.reachable if not file.problem}
    own = view.files_in(view.settings.drive)
    return {file.location.file for file in own if file.key not in reachable}
