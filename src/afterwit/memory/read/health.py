"""Finding what is wrong with the memory, for `afterwit doctor`."""

from __future__ import annotations

from collections.abc import Iterator

from afterwit.memory.model import file_faults
from afterwit.memory.model.entry import Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.scope import question_about
from afterwit.memory.read.lookup import Lookup
from afterwit.memory.read.view import View
from afterwit.memory.storage import leaks, links, notes_backup

_MAX_LINKS_NAMED = 5


def problems(view: View) -> Iterator[str]:
    """Describe each thing that a person should see to."""
    yield from view.notices
    yield from filter(None, [question_about(view.doubtful_scopes(), naming=False)])
    for file in view.files:
        if not file.problem:
            yield from _problems_in(file.location)
    pairs = view.conflicts()
    if pairs:
        yield f"{len(pairs)} pair(s) of entries contradict each other. See `afterwit conflicts`."
    for status in (Status.PROPOSED, Status.QUARANTINED):
        held = Lookup(view).with_status(status, (), None, everywhere=True)
        held = [entry for entry in held if not entry.is_kept_hidden]
        if held:
            command = f"afterwit list --status {status.value} --all-workspaces"
            yield f"{len(held)} {status.value}. See `{command}`."


def _problems_in(location: Location) -> Iterator[str]:
    document = notes_backup.load(location)
    yield from file_faults.blemishes(document)
    if leaks.has_secret(document):
        yield f"{location.path} holds a secret. Take it out; `afterwit memory` shows where."
    if location.in_project_notes:
        return
    broken = links.broken_links(document, location.store)
    if broken:
        named = ", ".join(broken[:_MAX_LINKS_NAMED])
        yield f"{location.path} links to nothing: {named}. Correct or remove that."
