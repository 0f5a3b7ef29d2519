"""Settling held entries, and acting on an entry only while it is as it was shown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from typing import TypeVar

from afterwit.memory.model.entry import Entry, Outcome, Status
from afterwit.memory.model.revision import Revision
from afterwit.memory.policy import Reason, Restricted
from afterwit.memory.read.lookup import Lookup
from afterwit.memory.read.shown import as_shown, require_unchanged
from afterwit.memory.reader import Reader
from afterwit.memory.write.revise import accept_revised
from afterwit.memory.write.statuses import require_status
from afterwit.memory.write.writer import Writer, writing
from afterwit.system.errors import BadInput

_Self = TypeVar("_Self", bound="Reviewer")
_HELD = (Status.PROPOSED, Status.QUARANTINED)


class Reviewer(Reader):
    """The part of `Memory` with which a person decides on entries.

    Each `shown` is the `Entry.state` that they saw. If the entry is in another by the time the
    memory is locked, `Changed` is raised with the present one, and nothing is done.
    """

    _expected_states: Mapping[str, str] = {}

    def if_unchanged(self: _Self, shown: Mapping[str, str]) -> _Self:
        """Return a memory that writes only while these ids are in these states."""
        guarded = copy(self)
        guarded._expected_states = shown
        return guarded

    def waiting(self, *, everywhere: bool = False) -> list[Entry]:
        """Return the entries that wait for a review. The actor must be allowed to make one."""
        return [entry for entry in self._held(everywhere) if not entry.is_kept_hidden]

    def kept_hidden(self) -> list[Entry]:
        """Return the lines of mounted drives that a person has turned down."""
        return [entry for entry in self._held(everywhere=True) if entry.is_kept_hidden]

    def accept(self, entry_id: str, shown: str, revision: Revision | None = None) -> Outcome:
        """Approve or release a held entry, as it is or revised."""
        self.require(Restricted.APPROVE)
        with self._writing() as writer:
            held = self._still_held(writer, entry_id, shown, "accepted")
            entry, notice, _ = accept_revised(writer, held, revision or Revision())
            return Outcome(as_shown(writer.view, self.actor, [entry])[0], notice)

    def reject(self, entry_id: str, shown: str) -> Outcome:
        """Turn down a held entry. A line of a mounted drive stays there, and is kept hidden."""
        self.require(Restricted.APPROVE)
        with self._writing() as writer:
            held = self._still_held(writer, entry_id, shown, "rejected")
            if writer.is_in_a_mount(held):
                return self._keep_hidden(writer, held)
            writer.retract(held.id, held.location.owner)
            return Outcome(self._shown_to_actor([held._replace(status=Status.RETRACTED)])[0])

    def hide(self, entry_id: str, shown: str) -> Outcome:
        """Keep a line of a mounted drive out of every prompt on this machine."""
        self.require(Restricted.APPROVE)
        with self._writing() as writer:
            entry = require_unchanged(writer.view, self.actor, entry_id, shown)
            if not writer.is_in_a_mount(entry):
                raise BadInput(f"{entry.id} is in no mounted drive. Retract it instead.")
            return self._keep_hidden(writer, entry)

    def approve(self, entry_ids: Sequence[str]) -> list[Entry]:
        self.require(Restricted.APPROVE)
        return self._activate(entry_ids, "approve", Status.PROPOSED)

    def release(self, entry_ids: Sequence[str]) -> list[Entry]:
        self.require(Restricted.RELEASE)
        return self._activate(entry_ids, "release", Status.QUARANTINED)

    def _held(self, everywhere: bool) -> list[Entry]:
        self.require(Restricted.APPROVE)
        with self._reading() as view:
            lookup = Lookup(view, self.actor)
            held = []
            for status in _HELD:
                held += lookup.with_status(status, (), None, everywhere=everywhere)
            return as_shown(view, self.actor, held, everywhere=everywhere)

    def _still_held(self, writer: Writer, entry_id: str, shown: str, done: str) -> Entry:
        entry = require_unchanged(writer.view, self.actor, entry_id, shown)
        return require_status(entry, done, *_HELD)

    def _keep_hidden(self, writer: Writer, entry: Entry) -> Outcome:
        reasons = tuple(dict.fromkeys([*entry.reasons, Reason.KEPT_HIDDEN.value]))
        hidden = entry._replace(status=Status.QUARANTINED, reasons=reasons)
        writer.view.holds.put(hidden, self.actor.name)
        notice = f"It is hidden on this machine, and stays in the drive {entry.location.owner}."
        return Outcome(self._shown_to_actor([hidden])[0], notice)

    def _activate(self, entry_ids: Sequence[str], action: str, status: Status) -> list[Entry]:
        with self._writing() as writer:
            found = map(writer.lookup.find, entry_ids)
            waiting = {entry.id: require_status(entry, f"{action}d", status) for entry in found}
            active = [writer.activate(entry, action) for entry in waiting.values()]
            return self._shown_to_actor(writer.view.marked(active))

    @contextmanager
    def _writing(self) -> Iterator[Writer]:
        with writing(self.settings, self.project, self.actor) as writer:
            for entry_id, state in self._expected_states.items():
                require_unchanged(writer.view, self.actor, entry_id, state)
            yield writer
            self._keep_notices(writer.view)
