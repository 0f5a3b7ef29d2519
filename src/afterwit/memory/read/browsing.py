"""Looking through the whole memory, a page at a time. None of it counts as use."""

from __future__ import annotations

from collections import Counter

from afterwit.memory.model.browsing import EVERYWHERE, GLOBAL, HERE, OWN, EntryPage, Selection
from afterwit.memory.model.entry import Location, Status
from afterwit.memory.read.lookup import Lookup
from afterwit.memory.read.recall import recall
from afterwit.memory.read.view import View

PER_PAGE = 50
_MOST_TAGS = 30


def browse(view: View, wanted: Selection) -> EntryPage:
    def is_wanted(location: Location) -> bool:
        workspace = location.scope.workspace or GLOBAL
        is_here = location.in_project_notes or location.scope in view.scopes
        is_in_project = (
            is_here if wanted.project == HERE else wanted.project in (EVERYWHERE, workspace)
        )
        return is_in_project and wanted.drive in ("", location.owner or OWN)

    view = view.narrowed(is_wanted)
    tags, end = [wanted.tag] if wanted.tag else [], wanted.page * PER_PAGE
    if wanted.is_retracted:
        gone = Lookup(view).with_status(Status.RETRACTED, tags, None, everywhere=True)
        found = [
            e
            for e in gone
            if is_wanted(e.location) and wanted.query.casefold() in e.note.content.casefold()
        ]
    elif wanted.query.strip():
        found = recall(view, wanted.query, tags, end + 1)
    else:
        found = view.active(tags, end + 1)
    scopes = (file.location.scope for file in view.files if not file.location.in_project_notes)
    counts: Counter[str] = Counter()
    for written, count in view.tag_lists():
        counts.update(dict.fromkeys(filter(None, written.split(",")), count))
    return EntryPage(
        view.marked(found[end - PER_PAGE : end], everywhere=True),
        len(found) > end,
        view.count_active(view.reachable),
        {
            scope.workspace: scope.name
            for scope in sorted(set(scopes), key=lambda each: each.name)
            if scope.workspace
        },
        [drive.owner for drive in view.index.drives if drive.owner],
        counts.most_common(_MOST_TAGS),
    )
