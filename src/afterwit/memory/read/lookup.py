"""Entries of every status, from wherever each is kept: the files, `state.db` and history."""

from __future__ import annotations

import hashlib
import heapq
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from afterwit.memory import policy
from afterwit.memory.model.actor import USER, Actor
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.event import Event
from afterwit.memory.model.reports import Digest
from afterwit.memory.model.scope import Scope, in_reach
from afterwit.memory.read import history
from afterwit.memory.read.view import View
from afterwit.memory.storage.holds import Hold
from afterwit.system.errors import AmbiguousId, UnknownId


class Lookup:
    def __init__(self, view: View, actor: Actor = USER) -> None:
        self._view = view
        self._finds_everywhere = policy.reaches_every_project(actor)
        self._reach: dict[Scope, bool] = {}

    def hold(self, entry_id: str) -> Hold | None:
        return next(iter(self._view.holds.all(entry_id)), None)

    def standing(self, id_prefix: str, owner: str | None = None) -> list[Entry]:
        """The entries with such an id that are active or held. A hold outranks a line with its id."""
        holds = [hold.entry for hold in self._view.holds.all(id_prefix) if not hold.retracted]
        lines = self._view.copies(id_prefix, owner)
        return _distinct(
            [
                *holds,
                *sorted(lines, key=lambda entry: (bool(entry.location.owner), entry.is_active)),
            ]
        )

    def find(self, given: str, owner: str | None = None) -> Entry:
        """Return the one entry that an id or its start names. History is searched last."""
        prefix = _prefix(given)
        standing = self._findable(self.standing(prefix, owner))
        return _only(given, standing or self._findable(self.retracted(prefix)))

    def find_retracted(self, given: str) -> Entry:
        """Like `find`, but history is searched first."""
        prefix = _prefix(given)
        retracted = self._findable(self.retracted(prefix))
        return _only(given, retracted or self._findable(self.standing(prefix)))

    def _findable(self, entries: list[Entry]) -> list[Entry]:
        if self._finds_everywhere:
            return entries
        return [entry for entry in entries if self.is_visible(entry, everywhere=False)]

    def removals(self, id_prefix: str) -> Iterator[Event]:
        yield from (
            e
            for e in history.notes_events(self._view)
            if e.is_removal and e.entry.id.startswith(id_prefix)
        )
        yield from history.drive_events(self._view, id_prefix, removals_only=True)

    def retracted(self, id_prefix: str = "") -> list[Entry]:
        gone = [
            *(hold.current for hold in self._view.holds.all(id_prefix)),
            *(event.entry for event in self.removals(id_prefix)),
        ]
        return [
            entry
            for entry in _distinct(gone)
            if not entry.is_held and not self._view.copies(entry.id)
        ]

    def with_status(
        self, status: Status, tags: Sequence[str], limit: int | None, *, everywhere: bool
    ) -> list[Entry]:
        if status is Status.ACTIVE:
            return self._view.active(tags, limit, everywhere=everywhere)
        if status is Status.RETRACTED:
            found = self.retracted()
        else:
            found = [
                hold.current for hold in self._view.holds.all() if hold.current.status is status
            ]
            found += (
                self._view.withheld(everywhere=everywhere) if status is Status.QUARANTINED else []
            )
        shown = (entry for entry in _distinct(found) if self.is_visible(entry, everywhere))
        return [entry for entry in shown if not tags or set(tags) & set(entry.note.tags)][:limit]

    def quarantine_digest(self) -> Digest:
        held = self.with_status(Status.QUARANTINED, (), None, everywhere=True)
        lines = sorted(
            f"{entry.id} {entry.note.digest} {sorted(entry.reasons)}\n" for entry in held
        )
        return Digest(len(held), hashlib.sha256("".join(lines).encode()).hexdigest())

    def log(self, given: str | None, limit: int | None, *, everywhere: bool) -> list[Event]:
        entry_id = self.find(given).id if given is not None else ""
        holds = [
            Event(
                hold.since,
                "retract" if hold.retracted else "hold",
                hold.by,
                hold.current,
                hold.retracted,
            )
            for hold in self._view.holds.all()
        ]
        notes = sorted(history.notes_events(self._view), key=lambda event: event.time, reverse=True)
        events = heapq.merge(
            holds,
            history.drive_events(self._view, entry_id),
            notes,
            key=lambda e: e.time,
            reverse=True,
        )
        wanted = (
            e
            for e in events
            if (e.entry.id == entry_id if entry_id else self.is_visible(e.entry, everywhere))
        )
        return list(itertools.islice(wanted, limit))

    def is_visible(self, entry: Entry, everywhere: bool) -> bool:
        if entry.note.profile not in ("", self._view.settings.profile):
            return False
        scope = entry.location.scope
        if everywhere or entry.location.in_project_notes:
            return True
        if scope not in self._reach:
            # The files know better than an old record: they have the remote that the project gained since.
            known = {
                f.location.scope
                for f in self._view.files
                if f.location.scope.workspace == scope.workspace
            }
            self._reach[scope] = not (known or {scope}).isdisjoint(
                in_reach(self._view.project, known or {scope})
            )
        return self._reach[scope]


def _distinct(entries: Iterable[Entry]) -> list[Entry]:
    first: dict[str, Entry] = {}
    for entry in entries:
        first.setdefault(entry.id, entry)
    return list(first.values())


def _prefix(given: str) -> str:
    prefix = given.strip().lower()
    if not re.fullmatch("[0-9a-f]{1,12}", prefix):
        raise UnknownId(
            f"{given[:200]!r} is not an id. An id is 12 hex digits, or the start of one; `list` shows them."
        )
    return prefix


def _only(given: str, matches: list[Entry]) -> Entry:
    if not matches:
        raise UnknownId(f"No entry has the id {given}. `list` and `recall` show ids.")
    if len(matches) > 1:
        some = ", ".join(entry.id for entry in matches[:5]) + (", …" if len(matches) > 5 else "")
        raise AmbiguousId(
            f"The id {given} is ambiguous: {len(matches)} entries start with it ({some}). Give more of it."
        )
    return matches[0]
