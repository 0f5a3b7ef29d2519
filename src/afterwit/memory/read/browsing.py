"""Looking through the whole memory, a page at a time. None of it counts as use."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import islice

from afterwit.memory.model.browsing import EVERYWHERE, GLOBAL, HERE, OWN, EntryPage, Selection
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.location import Location
from afterwit.memory.read import retracted
from afterwit.memory.read.lookup import Lookup
from afterwit.memory.read.recall import recall
from afterwit.memory.read.view import View

PER_PAGE = 50
_MAX_TAGS = 30


def browse(view: View, wanted: Selection) -> EntryPage:
    """Return one page of the selected entries."""
    view = view.narrowed(partial(_is_selected, view, wanted))
    end = wanted.page * PER_PAGE
    found = _matching(view, wanted, limit=end + 1)  # One more shows whether there is a next page.
    return EntryPage(
        entries=view.marked(found[end - PER_PAGE : end], everywhere=True),
        has_more=len(found) > end,
        total=view.count_active(view.reachable),
        projects=_project_names(view),
        drives=[drive.owner for drive in view.index.drives if drive.owner],
        tags=_tag_counts(view).most_common(_MAX_TAGS),
    )


def _is_selected(view: View, wanted: Selection, location: Location) -> bool:
    """Return whether a location is in the selected drive and project."""
    if wanted.drive not in ("", location.owner or OWN):
        return False
    if wanted.project == HERE:
        return view.is_in_reach(location)
    if location.in_project_notes and wanted.project in view.workspaces:
        return True
    return wanted.project in (EVERYWHERE, location.scope.workspace or GLOBAL)


def _matching(view: View, wanted: Selection, limit: int) -> list[Entry]:
    """Return the selected entries, in order."""
    tags = [wanted.tag] if wanted.tag else []
    if wanted.is_retracted:
        lookup = Lookup(view)

        def is_shown(entry: Entry) -> bool:
            is_visible = lookup.is_visible(entry, everywhere=True)
            return is_visible and _is_selected(view, wanted, entry.location)

        matches: Iterable[Entry] = lookup.each_retracted(tags, is_shown)
        if wanted.query.strip():
            matches = retracted.matching(list(matches), wanted.query)
        return list(islice(matches, min(limit, sys.maxsize)))
    if wanted.query.strip():
        return recall(view, wanted.query, tags, limit)
    return view.active(tags, limit)


def _project_names(view: View) -> dict[str, str]:
    """Return the name of each project in the drives, by workspace, in order of name."""
    scopes = {file.location.scope for file in view.files if not file.location.in_project_notes}
    by_name = sorted(scopes, key=lambda scope: (scope.name, scope))
    by_workspace = {scope.workspace: scope for scope in by_name if scope.workspace}
    counts = Counter(scope.name for scope in by_workspace.values())
    names = {}
    for workspace, scope in by_workspace.items():
        is_unique = counts[scope.name] == 1
        names[workspace] = scope.name if is_unique else scope.remote or scope.folder or workspace
    return names


def _tag_counts(view: View) -> Counter[str]:
    counts: Counter[str] = Counter()
    for tag_list, count in view.tag_lists():
        counts.update({tag: count for tag in tag_list.split(",") if tag})
    return counts
