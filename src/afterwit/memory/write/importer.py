"""Taking in many entries at once: all are screened first, then stored in one commit and one transaction."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.model.actor import Actor
from afterwit.memory.model.entry import MAX_CHARACTERS, Entry, Location, Status
from afterwit.memory.model.imports import ImportCounts, Record
from afterwit.memory.model.origin import Origin
from afterwit.memory.model.scope import GLOBAL, Scope, in_reach
from afterwit.memory.model.screening import screened
from afterwit.memory.policy import Way
from afterwit.memory.read.view import View
from afterwit.memory.storage.holds import Hold
from afterwit.memory.write import placement
from afterwit.memory.write.admission import Admission
from afterwit.memory.write.writer import Writer
from afterwit.notes.dates import today
from afterwit.notes.note import Note, one_line
from afterwit.screen.gate import screen
from afterwit.system.errors import BadInput, TooLarge

# Of the records that say the same, the one with the earliest of these statuses counts.
_PRECEDENCE = (Status.QUARANTINED, Status.ACTIVE, Status.PROPOSED, Status.RETRACTED)


class _Target(NamedTuple):
    """Where a workspace's entries go, and the workspaces whose entries are shown there."""

    location: Location
    reach: frozenset[str]
    reasons: tuple[str, ...] = ()
    is_absent: bool = False


class _Arrival(NamedTuple):
    """`entry` has the status that it would have if it were not retracted."""

    record: Record
    entry: Entry
    target: _Target

    @property
    def status(self) -> Status:
        return Status.RETRACTED if self.record.status is Status.RETRACTED else self.entry.status


def take_in(
    writer: Writer, records: Sequence[Record], entries: Sequence[Entry], *, dry_run: bool
) -> ImportCounts:
    """Store the screened entries of these records. It ends no hold, and brings nothing back."""
    past = _Past(writer)
    scopes = {record.scope for record in records}
    targets = {scope: _target(writer.view, scope, past.scopes) for scope in scopes}
    arrivals = [
        _placed(record, entry, targets[record.scope])
        for record, entry in zip(records, entries, strict=True)
    ]
    decided = _decided(list(_linked(arrivals)), Admission(writer.view, writer.actor))
    distinct: dict[str, _Arrival] = {}
    for arrival in sorted(decided, key=lambda arrival: _PRECEDENCE.index(arrival.status)):
        distinct.setdefault(arrival.entry.id, arrival)
    new = [arrival for arrival in distinct.values() if not past.has(arrival)]
    if not dry_run:
        active = {each.entry.id for each in distinct.values() if each.status is Status.ACTIVE}
        _store(writer.view, new, writer.actor, replaceable=active)
    absent = {target.location.scope.workspace for target in targets.values() if target.is_absent}
    counts = Counter(arrival.status for arrival in new)
    return ImportCounts(counts, len(records) - len(new), tuple(sorted(absent)))


def _decided(arrivals: list[_Arrival], admission: Admission) -> list[_Arrival]:
    """Return the arrivals with the status that the policy gives each, and without purged ones."""

    def decided(arrival: _Arrival) -> Entry:
        return admission.decided(
            arrival.entry, Way.IMPORT, Origin(), status_at_source=arrival.record.status
        )

    arrivals = [arrival for arrival in arrivals if not admission.was_purged(arrival.entry)]
    for arrival in arrivals:  # A text that one record has quarantined is so in the others too.
        if arrival.entry.reasons or arrival.record.status is Status.QUARANTINED:
            admission.count_as_held(decided(arrival))
    return [arrival._replace(entry=decided(arrival)) for arrival in arrivals]


def screened_entry(record: Record, settings: Settings, actor: Actor) -> Entry:
    """Return a record as an entry, with what the gate found in any of its fields."""
    try:
        _check_fields(record)
        profile = screen(record.profile)
        by = (
            actor.name if actor.is_agent else ""
        )  # Whatever the file claims, it is not the word of the user.
        entry = record.draft.screened(
            Location(settings.drive), by, one_line(profile.masked).lower()
        )
    except (BadInput, TooLarge) as error:
        raise type(error)(f"{record.place}: {error}") from None
    # As typed and as stored, since joining lines can both hide a secret's shape and complete it.
    typed, found = screened(
        Note("", {key: value for key, value in record.metadata.items() if value})
    )
    rest, found_joined = screened(
        Note("", {key: one_line(value) for key, value in typed.metadata.items()})
    )
    note = Note(entry.note.content, {**rest.metadata, **entry.note.metadata})
    note = note.with_fields(added=rest.added or today())
    reasons = (*entry.reasons, *record.reasons, *profile.reasons, *found, *found_joined)
    return entry._replace(note=note, reasons=tuple(dict.fromkeys(reasons)))


def _check_fields(record: Record) -> None:
    if re.search("[\x00-\x1f]", "".join(record.scope)):
        raise BadInput(
            "A workspace must be one line, with no control characters. Nothing was stored."
        )
    values = (record.profile, *record.scope, *record.metadata.values())
    if any(
        len(value) > MAX_CHARACTERS or re.search("[\0\ud800-\udfff]", value) for value in values
    ):
        raise BadInput(
            f"Each field must be UTF-8 text of {MAX_CHARACTERS:,} characters at most. Nothing was stored."
        )


def _target(view: View, given: Scope, scopes: set[Scope]) -> _Target:
    drive = view.settings.drive
    verdicts = [screen(field) for field in given]
    if reasons := tuple(reason for verdict in verdicts for reason in verdict.reasons):
        masked = Scope(*(one_line(verdict.masked) for verdict in verdicts))
        return _Target(Location(drive, scope=masked), frozenset(("", masked.workspace)), reasons)
    folder = Path(given.folder.replace("~", str(Path.home()), given.folder.startswith("~/")))
    if not given.remote and folder.is_absolute() and _is_folder(folder):
        project = Workspace.find(folder)
    elif view.project and given in in_reach(view.project, [given]) - {GLOBAL}:
        project = view.project
    else:
        filed = (file.location.scope for file in view.files_in(view.settings.drive))
        scope = next((scope for scope in filed if scope.workspace == given.workspace), given)
        return _Target(
            Location(drive, scope=scope),
            frozenset(("", given.workspace)),
            is_absent=given != GLOBAL,
        )
    if not project:
        return _Target(Location(drive), frozenset(("",)))
    reached = in_reach(project, scopes)
    filed = (
        file.location.scope for file in view.files if file.location.scope in reached - {GLOBAL}
    )
    own = next((scope for scope in sorted(filed) if scope.kept_up_with(project)), None) or Scope.of(
        project
    )
    names = (own.workspace, str(project.main_folder), *(scope.workspace for scope in reached))
    return _Target(Location(drive, scope=own), frozenset(names))


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # Another user's home, or a name too long for this file system.
        return False


def _placed(record: Record, entry: Entry, target: _Target) -> _Arrival:
    entry = entry._replace(id=target.location.id_of(entry.note), location=target.location)
    if target.reasons:
        entry = entry._replace(reasons=tuple(dict.fromkeys(entry.reasons + target.reasons)))
    return _Arrival(record, entry, target)


def _linked(arrivals: list[_Arrival]) -> Iterable[_Arrival]:
    """With the source's links turned into our ids. A link to an absent record is kept if it could be an id."""
    ids = {arrival.record.key: arrival.entry.id for arrival in arrivals if arrival.record.key}

    def link(key: str, entry: Entry) -> str:
        other = ids.get(key, key if re.fullmatch("[0-9a-f]{12}", key) else "")
        return "" if other == entry.id else other

    for record, entry, target in arrivals:
        note = entry.note.with_fields(
            supersedes=link(record.supersedes, entry), conflicts=link(record.conflicts, entry)
        )
        yield _Arrival(record, entry._replace(note=note), target)


class _Past:
    """Every entry that the memory has or once had, read once."""

    def __init__(self, write: Writer) -> None:
        holds = [hold.entry for hold in write.view.holds.all()]
        removed = [event.entry for event in write.lookup.removals("")]
        lines = write.view.copies("")
        self.entries = [*holds, *lines, *removed]
        self.scopes = {
            file.location.scope for file in write.view.files_in(write.view.settings.drive)
        }
        self.scopes |= {
            entry.location.scope for entry in self.entries if not entry.location.in_project_notes
        }
        self._ids = {entry.id for entry in self.entries}
        self._active = {entry.id for entry in lines if entry.is_active}
        self._profile = write.view.settings.profile
        self._saying: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            self._saying[entry.note.gist].append(entry)

    def has(self, arrival: _Arrival) -> bool:
        record, new, _ = arrival
        if new.id in self._ids or (record.has_lost_its_scope and record.key in self._ids):
            return True
        return any(self._covers(old, arrival) for old in self._saying.get(new.note.gist, ()))

    def _covers(self, old: Entry, arrival: _Arrival) -> bool:
        record, new, target = arrival
        is_in_reach = record.has_lost_its_scope or old.location.scope.workspace in target.reach
        if old.id in self._active:
            return is_in_reach and old.note.profile in ("", self._profile, new.note.profile)
        # As a global entry, what one project retracted or holds would be shown there again.
        return is_in_reach or new.location.scope == GLOBAL


def _store(view: View, new: list[_Arrival], actor: Actor, replaceable: set[str]) -> None:
    """What arrives retracted is kept beside the holds: it can be restored, and never enters the drive's history."""
    active, holds = [], []
    for arrival in new:
        entry = arrival.entry
        if arrival.status is Status.ACTIVE:
            active.append(entry)
        else:
            is_retracted = arrival.status is Status.RETRACTED
            replacing = (
                entry.note.supersedes
                if entry.note.supersedes in replaceable and not is_retracted
                else ""
            )
            holds.append(Hold(entry, is_retracted, "", actor.name, replacing))
    if not new:
        return
    with view.holds.adding(
        holds
    ):  # Around the commit, so that a refusal by the drive takes the holds back.
        if active:
            placement.add_all(view, active, actor.name, f"import: {len(active):,} new")
    view.refresh()  # Or the next hook would have to index them.
