"""Entries of every status, from wherever each is kept: the files, `state.db` and history."""

from __future__ import annotations

import hashlib
import heapq
import itertools
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import TypeVar

from afterwit.memory import policy
from afterwit.memory.index.changes import Change, key_of
from afterwit.memory.model.actor import USER, Actor
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.event import Event
from afterwit.memory.model.file_faults import is_under_projects
from afterwit.memory.model.location import Location
from afterwit.memory.model.reports import Digest
from afterwit.memory.model.scope import Scope
from afterwit.memory.read import history
from afterwit.memory.read.history import Search
from afterwit.memory.read.view import View
from afterwit.memory.storage.holds import Hold
from afterwit.system.errors import AmbiguousId, UnknownId

T = TypeVar("T")
_ID_LENGTH = 12
_MAX_MATCHES_NAMED = 5


class Lookup:
    """Finds entries by id or by status, as far as one actor may."""

    def __init__(self, view: View, actor: Actor = USER) -> None:
        self._view = view
        self._finds_everywhere = policy.reaches_every_project(actor)
        self._is_in_reach_by_scope: dict[Scope, bool] = {}
        self._file_by_name = {
            (file.location.store, file.location.file): file for file in view.files
        }

    def hold(self, entry_id: str) -> Hold | None:
        """Return an entry's latest hold, retracted or not, or None if it has none."""
        return next(iter(self._view.holds.all(entry_id)), None)

    def standing(self, id_prefix: str, owner: str | None = None) -> list[Entry]:
        """Return the entries whose ids start like this, and that are active or held.

        Of the copies of one id, a hold outranks a line, one's own line outranks that of a mounted
        drive, and a withheld line outranks an active one.
        """
        holds = [hold.entry for hold in self._view.holds.all(id_prefix) if not hold.retracted]
        lines = self._view.lines_with_id(id_prefix, owner)
        lines.sort(key=lambda entry: (bool(entry.location.owner), entry.is_active))
        return _first_of_each_id(holds + lines)

    def find(self, given: str, owner: str | None = None) -> Entry:
        """Return the one entry that an id or its start names. History is searched last."""
        prefix = _checked_prefix(given)
        standing = self._findable(self.standing(prefix, owner))
        return _only_match(given, standing or self._findable(self.retracted(prefix)))

    def find_retracted(self, given: str) -> Entry:
        """Return the one entry that an id or its start names. History is searched first."""
        prefix = _checked_prefix(given)
        retracted = self._findable(self.retracted(prefix))
        return _only_match(given, retracted or self._findable(self.standing(prefix)))

    def removals(self, id_prefix: str) -> Iterator[Event]:
        """Yield each removal of such an id: from the project notes, and then from the drive."""
        for event in self._removals_from_notes():
            if event.entry.id.startswith(id_prefix):
                yield event
        yield from history.drive_events(self._view, Search(id_prefix, removals_only=True))

    def removals_like(self, gists: Collection[str], ids: Collection[str]) -> Iterator[Event]:
        """Yield each removal of an entry that has one of these gists or ids."""
        for event in self._removals_from_notes():
            if event.entry.note.gist in gists or event.entry.id in ids:
                yield event
        keys = set(map(key_of, gists))
        search = Search(
            removals_only=True, matches=lambda change: change.gist_key in keys or change.id in ids
        )
        yield from history.drive_events(self._view, search)

    def removals_of_lessons(self) -> Iterator[Event]:
        """Yield each removal of an entry that a dream wrote."""
        for event in self._removals_from_notes():
            if event.entry.note.by == "dream":
                yield event
        search = Search(removals_only=True, matches=attrgetter("is_a_dreams"))
        yield from history.drive_events(self._view, search)

    def scopes_of_removals(self) -> set[Scope]:
        """Return the scopes that the entries removed from the drive had."""
        scopes = set()

        def collect(entry: Entry) -> bool:
            scopes.add(entry.location.scope)
            return False  # So that no other entry of this scope is read.

        list(history.drive_events(self._view, Search(removals_only=True, is_shown=collect)))
        return scopes

    def index_removals(self) -> None:
        """Bring the history index up to date. That can take long, so do it before taking a lock."""
        list(self.removals_like(gists=(), ids=()))

    def retracted(self, id_prefix: str = "") -> list[Entry]:
        """Return the entries that were removed, and are neither held nor back in a file."""
        found = self._retracted(Search(id_prefix))
        is_whole_id = len(id_prefix) == _ID_LENGTH
        return _first(found, 1 if is_whole_id else None)

    def each_retracted(
        self, tags: Sequence[str], is_shown: Callable[[Entry], bool]
    ) -> Iterator[Entry]:
        """Yield the retracted entries, reading history only as far as they are taken.

        `is_shown` may look only at an entry's store, scope and profile.
        """
        for entry in self._retracted(Search(is_shown=is_shown)):
            if not tags or set(tags) & set(entry.note.tags):
                yield entry

    def retracted_gists(self, gists: Collection[str]) -> set[str]:
        """Return those of the gists that a retracted entry in reach has."""
        keys = set(map(key_of, gists))
        search = Search(
            matches=lambda change: change.gist_key in keys,
            is_shown=partial(self.is_visible, everywhere=False),
        )
        return {entry.note.gist for entry in self._retracted(search)}.intersection(gists)

    def with_status(
        self, status: Status, tags: Sequence[str], limit: int | None, *, everywhere: bool
    ) -> list[Entry]:
        """Return the entries that have a status. With tags, only those that have any of them."""
        if status is Status.ACTIVE:
            return self._view.active(tags, limit, everywhere=everywhere)
        if status is Status.RETRACTED:
            is_shown = partial(self.is_visible, everywhere=everywhere)
            return _first(self.each_retracted(tags, is_shown), limit)
        held = (hold.current for hold in self._view.holds.all())
        found = [entry for entry in held if entry.status is status]
        if status is Status.QUARANTINED:
            found += self._view.withheld(everywhere=everywhere)
        found = [entry for entry in _first_of_each_id(found) if self.is_visible(entry, everywhere)]
        if tags:
            found = [entry for entry in found if set(tags) & set(entry.note.tags)]
        return found[:limit]

    def quarantine_digest(self) -> Digest:
        """Return the count and a hash of the quarantined entries of every project."""
        held = self.with_status(Status.QUARANTINED, (), None, everywhere=True)
        lines = [f"{entry.id} {entry.note.digest} {sorted(entry.reasons)}\n" for entry in held]
        return Digest(len(held), hashlib.sha256("".join(sorted(lines)).encode()).hexdigest())

    def log(self, given: str | None, limit: int | None, *, everywhere: bool) -> list[Event]:
        """Return the history of the entry with the given id, or of all entries, newest first."""
        entry_id = ""
        search = Search(is_shown=partial(self.is_visible, everywhere=everywhere))
        if given is not None:
            entry = self.find(given)
            entry_id = entry.id
            search = Search(entry_id, mount=entry.location if entry.location.owner else None)
        by_time = attrgetter("time")
        of_holds = [_hold_event(hold) for hold in self._view.holds.all()]
        of_drive = history.drive_events(self._view, search)
        of_notes = sorted(history.notes_events(self._view), key=by_time, reverse=True)
        events = heapq.merge(of_holds, of_drive, of_notes, key=by_time, reverse=True)

        def is_wanted(event: Event) -> bool:
            if entry_id:
                return event.entry.id == entry_id
            return self.is_visible(event.entry, everywhere)

        return _first(filter(is_wanted, events), limit)

    def is_visible(self, entry: Entry, everywhere: bool) -> bool:
        """Return whether an entry of any status fits this machine's profile and is in reach."""
        if entry.note.profile not in ("", self._view.settings.profile):
            return False
        if everywhere or entry.location.in_project_notes:
            return True
        scope = entry.location.scope
        if not entry.is_held and self._may_have_lost_its_scope(entry.location):
            return False
        if scope not in self._is_in_reach_by_scope:
            self._is_in_reach_by_scope[scope] = self._is_in_reach(scope)
        return self._is_in_reach_by_scope[scope]

    def _may_have_lost_its_scope(self, recorded: Location) -> bool:
        """Return whether a record may be of a version of a file whose front matter was damaged."""
        now = self._file_by_name.get((recorded.store, recorded.file))
        if now and now.problem:
            return True
        is_still_global = now is not None and not now.location.scope.workspace
        return is_under_projects(recorded.file) and not (
            recorded.scope.workspace or is_still_global
        )

    def _is_in_reach(self, recorded: Scope) -> bool:
        # The files know better than an old record: they have any remote that was gained since.
        of_files = (file.location.scope for file in self._view.files)
        scopes = {scope for scope in of_files if scope.workspace == recorded.workspace}
        if not scopes:
            scopes = {recorded}
        return any(map(self._view.would_reach, scopes))

    def _removals_from_notes(self) -> Iterator[Event]:
        return (event for event in history.notes_events(self._view) if event.is_removal)

    def _retracted(self, search: Search) -> Iterator[Entry]:
        """Yield the retracted entries: of the holds, of the project notes, and of the drive."""
        nearby = [hold.current for hold in self._view.holds.all(search.id_prefix)]
        nearby += (event.entry for event in self._removals_from_notes())
        for entry in _first_of_each_id(nearby):
            is_wanted = entry.id.startswith(search.id_prefix) and search.is_shown(entry)
            if is_wanted and not entry.is_held and not self._view.lines_with_id(entry.id):
                yield entry
        nearby_ids = {entry.id for entry in nearby}

        def is_gone(change: Change) -> bool:
            if change.id in nearby_ids or not search.matches(change):
                return False
            return not self._view.lines_with_id(change.id)

        of_drive = search._replace(removals_only=True, latest_only=True, matches=is_gone)
        for event in history.drive_events(self._view, of_drive):
            yield event.entry

    def _findable(self, entries: list[Entry]) -> list[Entry]:
        """Return those of the entries that this actor may find by id."""
        if self._finds_everywhere:
            return entries
        return [entry for entry in entries if self.is_visible(entry, everywhere=False)]


def _hold_event(hold: Hold) -> Event:
    action = "retract" if hold.retracted else "hold"
    return Event(hold.since, action, hold.by, hold.current, is_removal=hold.retracted)


def _first(items: Iterable[T], limit: int | None) -> list[T]:
    if limit is None:
        return list(items)
    return list(itertools.islice(items, min(limit, sys.maxsize)))


def _first_of_each_id(entries: Iterable[Entry]) -> list[Entry]:
    first: dict[str, Entry] = {}
    for entry in entries:
        first.setdefault(entry.id, entry)
    return list(first.values())


def _checked_prefix(given: str) -> str:
    """Return an id or its start in lower case, or raise `UnknownId` if it cannot be one."""
    prefix = given.strip().lower()
    if not re.fullmatch("[0-9a-f]{1,12}", prefix):
        raise UnknownId(
            f"{given[:200]!r} is not an id. "
            "An id is 12 hex digits, or the start of one; `list` shows them."
        )
    return prefix


def _only_match(given: str, matches: list[Entry]) -> Entry:
    """Return the one match, or raise if there is none or more than one."""
    if not matches:
        raise UnknownId(f"No entry has the id {given}. `list` and `recall` show ids.")
    if len(matches) > 1:
        ids = ", ".join(entry.id for entry in matches[:_MAX_MATCHES_NAMED])
        if len(matches) > _MAX_MATCHES_NAMED:
            ids += ", …"
        raise AmbiguousId(
            f"The id {given} is ambiguous: {len(matches)} entries start with it ({ids}). "
            "Give more of it."
        )
    return matches[0]
