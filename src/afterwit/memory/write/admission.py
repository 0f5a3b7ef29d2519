"""Gathering what the trust policy needs to know of a new entry, and asking it."""

from __future__ import annotations

from pathlib import Path

from afterwit.memory import policy
from afterwit.memory.model.actor import Actor
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.origin import Origin
from afterwit.memory.model.scope import GLOBAL
from afterwit.memory.policy import Decision, Way, WriteFacts
from afterwit.memory.read.view import View
from afterwit.memory.storage import tombstones
from afterwit.notes import procedure
from afterwit.system.errors import NotAllowed


class Admission:
    """Decides entries against the holds as they stood when it was made. It stores nothing."""

    def __init__(self, view: View, actor: Actor) -> None:
        self._view = view
        self._actor = actor
        self._by_id: dict[str, Decision] = {}
        self._by_text: dict[str, Decision] = {}
        self._purged: dict[Path, set[str]] = {}
        for hold in reversed(view.holds.all()):
            # The table of holds also keeps entries that were imported as retracted.
            if hold.entry.is_held:
                self.count_as_held(hold.entry)

    def count_as_held(self, entry: Entry) -> None:
        """Have later decisions take this hold into account."""
        hold = Decision(entry.status, entry.reasons)
        self._by_id[entry.id] = hold
        earlier = self._by_text.get(entry.note.gist)
        if hold.doubts_the_text and not (earlier and earlier.status is Status.QUARANTINED):
            self._by_text[entry.note.gist] = hold

    def was_purged(self, entry: Entry) -> bool:
        drive = entry.location.store if entry.location.owner else self._view.settings.drive
        if drive not in self._purged:
            self._purged[drive] = tombstones.on_disk(drive)
        return bool(self._purged[drive]) and tombstones.of(entry.note) in self._purged[drive]

    def decided(
        self,
        entry: Entry,
        way: Way,
        origin: Origin,
        *,
        replaces_the_users: bool = False,
        was_retracted_meanwhile: bool = False,
        status_at_source: Status = Status.ACTIVE,
    ) -> Entry:
        """Return a screened entry with the status and the reasons that the policy gives it."""
        if self.was_purged(entry):
            raise NotAllowed(
                f"The text of {entry.id} was purged, so it is not stored again. To allow it, the "
                f"user can `git rm {tombstones.file_of(tombstones.of(entry.note))}` in the drive, "
                "and commit."
            )
        self._require_link_in_reach(entry)
        facts = WriteFacts(
            way=way,
            actor=self._actor,
            source=origin.source,
            gate_reasons=entry.reasons,
            leaves_the_project=origin.is_from_another_project or not self._is_here(entry.location),
            replaces_the_users=replaces_the_users,
            earlier_hold=self._earlier_hold(entry),
            was_retracted_meanwhile=was_retracted_meanwhile,
            status_at_source=status_at_source,
        )
        status, reasons = policy.decide(facts)
        return entry._replace(status=status, reasons=reasons)

    def _require_link_in_reach(self, entry: Entry) -> None:
        """Refuse a line that would take another project's text, or a withheld one, for its own."""
        file = "" if entry.text else procedure.file_of(entry.note)
        if not file or not (self._view.drive_of(entry.location) / file).exists():
            return
        if file not in self._view.text_files_in_reach():
            raise NotAllowed(
                f"{file} is the text of no active entry here, so a note cannot end in a link to "
                "it. Nothing was stored. Take the link out."
            )

    def _earlier_hold(self, entry: Entry) -> Decision | None:
        """Return the stricter of the hold on this entry and a hold on its text elsewhere."""
        own = self._by_id.get(entry.id)
        if own and own.status is Status.QUARANTINED:
            return own
        return self._by_text.get(entry.note.gist, own)

    def _is_here(self, location: Location) -> bool:
        if location.owner or location.scope == GLOBAL:
            return False
        if location.in_project_notes:
            return True
        membership = self._view.membership
        is_told = self._view.would_reach(location.scope)
        return bool(membership and is_told and not membership.only_reads(location.scope))
