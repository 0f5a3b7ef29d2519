"""Importing many entries at once.

All are screened first, and then stored in one commit and one transaction.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.model.actor import Actor
from afterwit.memory.model.entry import MAX_CHARACTERS, Entry, Status
from afterwit.memory.model.imports import ImportCounts, Record
from afterwit.memory.model.location import Location
from afterwit.memory.model.origin import Origin
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.model.screening import screened
from afterwit.memory.policy import Way
from afterwit.memory.read.view import View
from afterwit.memory.read.whole_text import with_text
from afterwit.memory.storage.holds import Hold
from afterwit.memory.storage.membership import Membership
from afterwit.memory.write import placement
from afterwit.memory.write.admission import Admission
from afterwit.memory.write.writer import Writer
from afterwit.notes import outline, procedure
from afterwit.notes.dates import today
from afterwit.notes.note import Note, one_line
from afterwit.screen.gate import screen
from afterwit.system.errors import BadInput, TooLarge

# Of the records that say the same, the one with the earliest of these statuses counts.
_PRECEDENCE = (Status.QUARANTINED, Status.ACTIVE, Status.PROPOSED, Status.RETRACTED)


class _Target(NamedTuple):
    """Where the records of one scope go."""

    location: Location
    reach: frozenset[str]  # The workspaces whose entries are shown there. "" is the global one.
    reasons: tuple[str, ...] = ()  # What the gate found in the scope itself.
    is_absent: bool = False  # Whether the scope names no project on this machine.


class _Incoming(NamedTuple):
    """A record on its way into the memory."""

    record: Record
    entry: Entry  # It has the status that it would have if it were not retracted.
    target: _Target
    shorter: Entry | None = None  # What an earlier import made of it. It takes that one's place.

    @property
    def status(self) -> Status:
        if self.record.status is Status.RETRACTED:
            return Status.RETRACTED
        return self.entry.status


def screened_entry(record: Record, settings: Settings, actor: Actor) -> Entry:
    """Return a record as an entry, with what the gate found in any of its fields."""
    # Whatever the file claims, it is not the word of the user.
    by = actor.name if actor.is_agent else ""
    try:
        _check_fields(record)
        profile = screen(record.profile)
        profile_name = one_line(profile.masked).lower()
        entry = record.draft.screened(Location(settings.drive), by, profile_name)
    except (BadInput, TooLarge) as error:
        raise type(error)(f"{record.place}: {error}") from None
    fields, field_reasons = _screened_metadata(record)
    note = Note(entry.note.content, {**fields.metadata, **entry.note.metadata})
    note = note.with_fields(added=fields.added or today())
    reasons = entry.reasons + record.reasons + profile.reasons + field_reasons
    return entry._replace(note=note, reasons=tuple(dict.fromkeys(reasons)))


def store_records(
    writer: Writer, records: Sequence[Record], entries: Sequence[Entry], *, dry_run: bool
) -> ImportCounts:
    """Store the screened entries of these records. It ends no hold, and brings nothing back."""
    known = _KnownEntries(writer, records, entries)
    scopes = {record.scope for record in records}
    targets = {scope: _target(writer.view, scope, known.scopes) for scope in scopes}
    incoming = [
        _sent_to(targets[record.scope], record, entry)
        for record, entry in zip(records, entries, strict=True)
    ]
    incoming = _with_our_ids_in_links(incoming)
    incoming = _decided(incoming, Admission(writer.view, writer.actor))
    incoming = _one_per_id(incoming)
    incoming = known.with_shorter_forms(incoming)
    new = [item for item in incoming if not known.has(item)]
    if new and not dry_run:
        active_ids = {item.entry.id for item in incoming if item.status is Status.ACTIVE}
        active_ids |= {item.shorter.id for item in new if item.shorter}
        _store(writer.view, new, writer.actor, replaceable_ids=active_ids)
    absent = {target.location.scope.workspace for target in targets.values() if target.is_absent}
    return ImportCounts(
        new=Counter(item.status for item in new),
        known=len(records) - len(new),
        absent=tuple(sorted(absent)),
    )


def _check_fields(record: Record) -> None:
    if re.search("[\x00-\x1f]", "".join(record.scope)):
        raise BadInput(
            "A workspace must be one line, with no control characters. Nothing was stored."
        )
    for value in (record.profile, *record.scope, *record.metadata.values()):
        if len(value) > MAX_CHARACTERS or re.search("[\0\ud800-\udfff]", value):
            raise BadInput(
                f"Each field must be UTF-8 text of {MAX_CHARACTERS:,} characters at most. "
                "Nothing was stored."
            )


def _screened_metadata(record: Record) -> tuple[Note, tuple[str, ...]]:
    """Return an empty note with a record's masked metadata, and what the gate found in that.

    It is screened both as typed and as stored, since joining lines can hide a secret's shape, and
    can also complete it.
    """
    filled = {key: value for key, value in record.metadata.items() if value}
    as_typed, reasons_as_typed = screened(Note("", filled))
    joined = {key: one_line(value) for key, value in as_typed.metadata.items()}
    as_stored, reasons_as_stored = screened(Note("", joined))
    return as_stored, reasons_as_typed + reasons_as_stored


def _target(view: View, given: Scope, known_scopes: set[Scope]) -> _Target:
    """Work out where on this machine the records of a scope belong."""
    drive = view.settings.drive
    verdicts = [screen(field) for field in given]
    reasons = tuple(reason for verdict in verdicts for reason in verdict.reasons)
    if reasons:
        masked = Scope._make(one_line(verdict.masked) for verdict in verdicts)
        return _Target(Location(drive, scope=masked), frozenset({"", masked.workspace}), reasons)
    folder = _with_home_expanded(given.folder)
    if not given.remote and folder.is_absolute() and _is_folder(folder):
        project = Workspace.find(folder)
        if not project:
            return _Target(Location(drive), frozenset({""}))
        return _project_target(view, project, known_scopes)
    if view.project and given != GLOBAL and view.would_reach(given):
        return _project_target(view, view.project, known_scopes)
    return _workspace_target(view, given)


def _project_target(view: View, project: Workspace, known_scopes: set[Scope]) -> _Target:
    """Return the target for a project on this machine, in the scope of its files if it has any."""
    membership = Membership(view.settings.home, project)
    reached = membership.in_reach(known_scopes) | {GLOBAL}
    own_files = view.files_in(view.settings.drive)
    own = membership.scope_for_writes({file.location.scope for file in own_files})
    reach = {scope.workspace for scope in reached} | {own.workspace, str(project.main_folder)}
    return _Target(Location(view.settings.drive, scope=own), frozenset(reach))


def _workspace_target(view: View, given: Scope) -> _Target:
    """Return the target for the global scope, or for a project that is not on this machine."""
    drive = view.settings.drive
    of_files = (file.location.scope for file in view.files_in(drive))
    scope = next((scope for scope in of_files if scope.workspace == given.workspace), given)
    reach = frozenset({"", given.workspace})
    return _Target(Location(drive, scope=scope), reach, is_absent=given != GLOBAL)


def _with_home_expanded(folder: str) -> Path:
    """Return a folder with a leading `~/` expanded. Unlike `expanduser`, this ignores `~name`."""
    if folder.startswith("~/"):
        return Path(str(Path.home()) + folder.removeprefix("~"))
    return Path(folder)


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # Another user's home, or a name too long for this file system.
        return False


def _sent_to(target: _Target, record: Record, entry: Entry) -> _Incoming:
    """Give an entry its target's location, and the id and reasons that go with that."""
    entry = entry._replace(id=target.location.id_of(entry.note), location=target.location)
    if target.reasons:
        entry = entry._replace(reasons=tuple(dict.fromkeys(entry.reasons + target.reasons)))
    return _Incoming(record, entry, target)


def _with_our_ids_in_links(incoming: list[_Incoming]) -> list[_Incoming]:
    """Turn the keys by which records name each other into our ids.

    A key that names no record is kept only if it could be an id.
    """
    id_by_key = {item.record.key: item.entry.id for item in incoming if item.record.key}

    def linked_id(key: str, entry: Entry) -> str:
        if key not in id_by_key and not re.fullmatch("[0-9a-f]{12}", key):
            return ""
        other_id = id_by_key.get(key, key)
        return "" if other_id == entry.id else other_id

    linked = []
    for record, entry, target, _ in incoming:
        note = entry.note.with_fields(
            supersedes=linked_id(record.supersedes, entry),
            conflicts=linked_id(record.conflicts, entry),
        )
        linked.append(_Incoming(record, entry._replace(note=note), target))
    return linked


def _decided(incoming: list[_Incoming], admission: Admission) -> list[_Incoming]:
    """Return the entries with the status that the policy gives each, and without purged ones."""

    def decided(item: _Incoming) -> Entry:
        status = item.record.status
        return admission.decided(item.entry, Way.IMPORT, Origin(), status_at_source=status)

    incoming = [item for item in incoming if not admission.was_purged(item.entry)]
    for item in incoming:  # A text that one record has quarantined is so in the others too.
        if item.entry.reasons or item.record.status is Status.QUARANTINED:
            admission.count_as_held(decided(item))
    return [item._replace(entry=decided(item)) for item in incoming]


def _one_per_id(incoming: list[_Incoming]) -> list[_Incoming]:
    by_id: dict[str, _Incoming] = {}
    for item in sorted(incoming, key=lambda item: _PRECEDENCE.index(item.status)):
        by_id.setdefault(item.entry.id, item)
    return list(by_id.values())


class _KnownEntries:
    """Every entry that the memory has, and those like the incoming ones that it once had."""

    def __init__(self, writer: Writer, records: Sequence[Record], entries: Sequence[Entry]) -> None:
        view = writer.view
        held = [hold.entry for hold in view.holds.all()]
        gists = {entry.note.gist for entry in entries}
        gists |= {Note(record.shorter).gist for record in records if record.shorter}
        keys = {record.key for record in records}
        removals = list(writer.lookup.removals_like(gists, keys))
        removed = [event.entry for event in removals]
        self._completed_ids = {event.entry.id for event in removals if event.action == "import"}
        in_files = view.lines_with_id("")
        self.scopes = {file.location.scope for file in view.files_in(view.settings.drive)}
        self.scopes |= writer.lookup.scopes_of_removals()
        self._profile = view.settings.profile
        self._active_ids = {entry.id for entry in in_files if entry.is_active}
        self._ids: set[str] = set()
        self._by_gist: dict[str, list[Entry]] = defaultdict(list)
        for entry in held + in_files + removed:
            self._ids.add(entry.id)
            for gist in _gists(view, entry):
                self._by_gist[gist].append(entry)
            if not entry.location.in_project_notes:
                self.scopes.add(entry.location.scope)

    def with_shorter_forms(self, incoming: list[_Incoming]) -> list[_Incoming]:
        """Link each record to the entry that an import made of it without its title or code."""
        taken = self._completed_ids | {item.entry.id for item in incoming}
        linked = []
        for item in incoming:
            same_text = self._by_gist.get(Note(item.record.shorter).gist, [])
            for old in same_text if item.record.shorter else ():
                was_imported = old.note.sources and not (old.note.by or old.context)
                is_there = old.location.id_of(item.entry.note) == item.entry.id
                if was_imported and is_there and old.id not in taken:
                    entry = item.entry._replace(note=item.entry.note.with_fields(supersedes=old.id))
                    item = item._replace(entry=entry, shorter=old)
                    break
            linked.append(item)
        return linked

    def has(self, item: _Incoming) -> bool:
        """Return whether the memory knows a record already, by its id or by its text."""
        if item.shorter and item.shorter.id not in self._active_ids:
            return True
        if item.entry.id in self._ids:
            return True
        if item.record.has_lost_its_scope and item.record.key in self._ids:
            return True
        same_text = self._by_gist.get(item.entry.note.gist, [])
        if item.entry.text:  # An earlier version joined the lines of what it imported.
            for joined in filter(None, (item.entry.text, item.record.joined)):
                same_text = same_text + self._by_gist.get(Note(joined).gist, [])
        return any(self._makes_redundant(old, item) for old in same_text)

    def _makes_redundant(self, old: Entry, item: _Incoming) -> bool:
        """Return whether an old entry with the same text is a reason to skip a record."""
        record, new, target, _ = item
        is_in_reach = record.has_lost_its_scope or old.location.scope.workspace in target.reach
        if old.id in self._active_ids:
            return is_in_reach and old.note.profile in ("", self._profile, new.note.profile)
        # As a global entry, what one project retracted or holds would be shown there again.
        return is_in_reach or new.location.scope == GLOBAL


def _gists(view: View, entry: Entry) -> Iterator[str]:
    """Yield an entry's gist, and that of its text in an export, which begins with its parents."""
    yield entry.note.gist
    above = outline.SEPARATOR.join(entry.context) or entry.note.metadata.get("under")
    if above:
        text = with_text(view, entry).text
        own = procedure.with_headline(entry.note, text) if text else entry.note.content
        yield Note(procedure.content_for(f"{above}{outline.SEPARATOR}{own}")).gist


def _store(view: View, new: list[_Incoming], actor: Actor, replaceable_ids: set[str]) -> None:
    """Commit the active entries to the drive, and store the others as holds.

    What arrives retracted becomes a retracted hold: it can be restored, and never enters the
    drive's history.
    """
    active = [item.entry for item in new if item.status is Status.ACTIVE]
    replaced = [item.shorter for item in new if item.shorter and item.status is Status.ACTIVE]
    others = [item for item in new if item.status is not Status.ACTIVE]
    holds = [_as_hold(item, actor, replaceable_ids) for item in others]
    # The transaction surrounds the commit, so that a refusal by the drive takes the holds back.
    with view.holds.adding(holds):
        if active:
            placement.add_all(view, active, actor.name, f"import: {len(active):,} new", replaced)
    view.refresh()  # Or the next hook would have to index them.


def _as_hold(item: _Incoming, actor: Actor, replaceable_ids: set[str]) -> Hold:
    is_retracted = item.status is Status.RETRACTED
    replacing = item.entry.note.supersedes
    if is_retracted or replacing not in replaceable_ids:
        replacing = ""
    return Hold(item.entry, is_retracted, since="", by=actor.name, replacing=replacing)
