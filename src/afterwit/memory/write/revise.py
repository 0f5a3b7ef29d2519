"""Letting a held entry in with other words, tags or scope."""

from __future__ import annotations

from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Entry, Outcome, Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.origin import Origin
from afterwit.memory.model.revision import Place, Revision
from afterwit.memory.policy import Way
from afterwit.memory.write.destination import location_for
from afterwit.memory.write.writer import Writer
from afterwit.notes import procedure
from afterwit.notes.note import parse_tags
from afterwit.system.errors import BadInput, NotAllowed


def accept_revised(writer: Writer, held: Entry, revision: Revision) -> Outcome:
    """Store the revised entry as active, and end the hold. What is typed has to pass the gate."""
    location = _location(writer, held, revision.place)
    is_moved = location != held.location
    is_reworded = revision.content is not None and revision.content.strip() != held.whole_text
    is_retagged = revision.tags is not None and parse_tags([revision.tags]) != held.note.tags
    if not (is_moved or is_reworded or is_retagged):
        return Outcome(writer.activate(held, _action(held)))
    if writer.is_in_a_mount(held):
        raise NotAllowed(
            f"{held.id} is a line of the drive {held.location.owner}, so it cannot be edited here."
        )

    new = _revised(writer, held, revision, location, is_reworded=is_reworded)
    hold = writer.lookup.hold(held.id)
    target = hold.replacing if hold else ""
    if writer.view.lines_with_id(held.id):
        target = held.id
    # An entry for one project is no correction of what all are told, nor the other way round.
    replacing = "" if is_moved else target
    if replacing != new.id:
        new = new._replace(note=new.note.with_fields(supersedes=replacing))
    if held.status is Status.QUARANTINED and not is_reworded:
        writer.view.holds.release([procedure.as_released(new.note, new.text)])
    new = writer.store(new, _action(held), replacing)

    if new.id != held.id:
        writer.retract(held.id)
        if hold and not is_reworded:  # A rejected hold would count against the text everywhere.
            writer.view.holds.drop(hold.entry)
        writer.view.refresh()
    notice = ""
    if is_moved and target and writer.view.with_ids([target], everywhere=True):
        notice = f"{target}, which it was to replace, is of another scope and stays."
    # What it stands under may still withhold it.
    return Outcome(next(iter(writer.lookup.standing(new.id, location.owner)), new), notice)


def _action(held: Entry) -> str:
    return "approve" if held.status is Status.PROPOSED else "release"


def _location(writer: Writer, held: Entry, place: Place | None) -> Location:
    """Return where the entry is to go. That is its own location, unless the scope is another."""
    if place is None:
        return held.location
    wanted = location_for(Draft.at(place, ""), writer.view, needs_a_project=True)
    own = held.location
    if (wanted.store, wanted.scope.workspace) == (own.store, own.scope.workspace):
        return own
    return wanted


def _revised(
    writer: Writer, held: Entry, revision: Revision, location: Location, *, is_reworded: bool
) -> Entry:
    """Return the active entry that a revision makes of a held one, which keeps its source."""
    tags = held.note.tags if revision.tags is None else (revision.tags,)
    content = held.whole_text if revision.content is None else revision.content
    profile = "" if location.is_shared else held.note.profile
    typed = Draft(content, tags).screened(location, writer.actor.name, profile)
    decided = writer.decided(typed, Way.RETAIN, Origin())
    findings = set(typed.reasons)
    if not is_reworded:
        findings -= set(held.reasons)  # The person has seen those, and is releasing it.
    if typed.note.gist != held.note.gist and decided.status is Status.QUARANTINED:
        findings.update(decided.reasons)
    if findings:
        raise BadInput(
            f"That does not pass the gate ({', '.join(sorted(findings))}). Nothing was changed."
        )
    if is_reworded:
        note = typed.note.with_fields(source=held.note.metadata.get("source", ""))
        new = writer.inheriting(writer.with_a_free_file(typed._replace(note=note)), held)
    else:
        note = held.note.with_fields(tags=", ".join(typed.note.tags), profile=profile)
        new = held._replace(id=location.id_of(note), note=note, location=location)
        if location != held.location:
            new = writer.view.anchored_afresh(new)
    return new._replace(status=Status.ACTIVE, reasons=())
