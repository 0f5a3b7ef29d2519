"""Browsing and editing entries."""

from __future__ import annotations

from collections.abc import Mapping

from afterwit import briefing
from afterwit.memory.model.browsing import EVERYWHERE, GLOBAL, HERE, OWN, Selection
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.prompt_format import BYTES_PER_TOKEN
from afterwit.memory.model.revision import Place
from afterwit.memory.projects import Projects
from afterwit.provenance.verify import why
from afterwit.system.errors import Changed
from afterwit.web import places
from afterwit.web.outcomes import offer_to_restore, outcome_message
from afterwit.web.visit import Done, Visit, refusal


def list_page(visit: Visit) -> Mapping[str, object]:
    """Return one page of the entries that match the search and the filters."""
    wanted = Selection(
        query=visit.query.get("q", ""),
        project=visit.query.get("project", ""),
        drive=visit.query.get("drive", ""),
        tag=visit.query.get("tag", ""),
        is_retracted="retracted" in visit.query,
        page=visit.page_number(),
    )
    # Only a project's own folder has its notes files.
    folder = ""
    if wanted.project not in (HERE, GLOBAL, EVERYWHERE):
        folder = _folder_of(visit, wanted.project)
    listing = (visit.memory_at(folder) if folder else visit.memory).browse(wanted)
    place = _place_under(wanted, is_here=bool(folder) and folder == visit.folder)
    name = listing.projects.get(wanted.project, wanted.project)
    choices = places.choices(visit, place.workspace, name)
    if places.value_of(place) not in choices:  # The drive takes no writes.
        place = place._replace(to="")
    return {
        "wanted": wanted,
        "listing": listing,
        "notes_folder": folder,
        "places": choices,
        "place": places.value_of(place),
    }


def _folder_of(visit: Visit, workspace: str) -> str:
    if visit.folder and workspace in Projects(visit.memory).status().notes:
        return visit.folder
    return visit.folders.with_notes_of(workspace)


def _place_under(wanted: Selection, *, is_here: bool) -> Place:
    """Return where a new entry has to go, to be seen under these filters."""
    to = "" if wanted.drive == OWN else wanted.drive
    if is_here or wanted.project in (HERE, EVERYWHERE):
        return Place(to=to)
    if wanted.project == GLOBAL:
        return Place(is_global=True, to=to)
    return Place(to=to, workspace=wanted.project)


def entry_page(visit: Visit) -> Mapping[str, object]:
    """Return one entry, with its origin, history and use."""
    return {"explanation": why(visit.memory, visit.query.get("id", ""))}


def context_page(visit: Visit) -> Mapping[str, object]:
    """Return what the next session would be told, without counting that as use."""
    text = briefing.preview(visit.memory)
    return {
        "text": text,
        "used": len(text.encode()) // BYTES_PER_TOKEN,
        "budget": visit.memory.settings.prime_tokens,
    }


def _add(visit: Visit) -> Done:
    place = places.parse(visit.field("place"))
    outcome = visit.memory.retain(Draft.at(place, visit.field("content"), (visit.field("tags"),)))
    scope = outcome.entry.location.scope.name or "every project"
    done = outcome_message(outcome, f"Remembered for {scope}")
    if visit.field("rescued"):
        return done._replace(then=visit.url("/entry", id=outcome.entry.id))
    return done


def _edit(visit: Visit) -> Done:
    draft = Draft(visit.field("content"), tags=(visit.field("tags"),), to=visit.field("to"))
    try:
        outcome = visit.as_shown().supersede(visit.field("id"), draft, only_these_tags=True)
    except Changed as error:
        present = _latest_version(visit, visit.field("id"))
        return refusal(error, visit.form)._replace(then=visit.url("/entry", id=present))
    done = outcome_message(outcome, "Saved")
    return done._replace(then=visit.url("/entry", id=outcome.entry.id))


def _latest_version(visit: Visit, entry_id: str) -> str:
    """Return the id of the entry that has replaced this one, or else its own."""
    passed = []
    while entry_id not in passed:
        passed.append(entry_id)
        entry = visit.memory.entries_by_id([entry_id]).get(entry_id)
        if entry and entry.superseded_by:
            entry_id = entry.superseded_by
    return entry_id


def _retract(visit: Visit) -> Done:
    outcome = visit.as_shown().retract(visit.field("id"), visit.field("to"))
    entry = outcome.entry
    if entry.location.owner:  # Its page is gone with it.
        message = f"Retracted in {entry.location.owner}: {entry.label}. {outcome.notice}"
        return Done(message, then=visit.url("/") if "id" in visit.query else "")
    return Done(f"Retracted: {entry.label}", offer=offer_to_restore(visit, entry.id))


def _restore(visit: Visit) -> Done:
    return outcome_message(visit.as_shown().restore(visit.field("id")), "Restored")


def _quarantine(visit: Visit) -> Done:
    outcome = visit.as_shown().quarantine(visit.field("id"))
    return Done(f"Held out of every prompt, and waiting under Review: {outcome.entry.label}")


ACTIONS = {
    "add": _add,
    "edit": _edit,
    "retract": _retract,
    "restore": _restore,
    "quarantine": _quarantine,
}
