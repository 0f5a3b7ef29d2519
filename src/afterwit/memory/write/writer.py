"""Moving an entry between the stores, in an order in which a crash at any point loses nothing."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.model.actor import USER, Actor
from afterwit.memory.model.entry import Edit, Entry, Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.origin import Origin
from afterwit.memory.policy import Way
from afterwit.memory.read.lookup import Lookup
from afterwit.memory.read.view import View
from afterwit.memory.storage import procedures
from afterwit.memory.write import conflicts, outline_keeping, placement, project_notes
from afterwit.memory.write.admission import Admission
from afterwit.memory.write.destination import drive_named
from afterwit.notes import outline, procedure
from afterwit.notes.document import Document
from afterwit.notes.note import OUR_KEYS, Note, parse_tags
from afterwit.screen.gate import screen
from afterwit.system import files
from afterwit.system.errors import BadInput
from afterwit.system.locking import LOCK_TIMEOUT, locked

Removal = tuple[Document, Document]  # A file before and after an entry left it.


@contextmanager
def writing(
    settings: Settings, project: Workspace | None, actor: Actor, timeout: float = LOCK_TIMEOUT
) -> Iterator[Writer]:
    """Lock the memory, and give the one way to change it."""
    lock = files.private_folder(settings.home) / "memory.lock"
    with locked(lock, timeout), closing(View(settings, project)) as view:
        view.state.check()
        yield Writer(view, actor)


class Writer:
    """Changes entries. It exists only while the memory is locked."""

    def __init__(self, view: View, actor: Actor) -> None:
        self.view = view
        self.actor = actor
        self.lookup = Lookup(view, actor)

    def decided(
        self, entry: Entry, way: Way, origin: Origin, *, replaces_the_users: bool = False
    ) -> Entry:
        """Return a screened entry with the status that the policy gives it."""
        admission = Admission(self.view, self.actor)
        return admission.decided(entry, way, origin, replaces_the_users=replaces_the_users)

    def store(
        self, decided: Entry, action: str, replacing: str = "", restoring: Removal | None = None
    ) -> Entry:
        """Put an entry where its status says: among the holds, or into a file.

        `replacing` is the id of the entry that goes once this one is active.
        """
        if decided.is_held:
            return self.store_held(decided, replacing)
        hold = self.lookup.hold(decided.id)
        stored = self._store_active(decided, action, replacing, restoring)
        if hold:
            self.view.holds.drop(hold.entry)
            self.view.refresh()
        return stored

    def accept_in_chat(self, agreed: Entry) -> Entry:
        """Store a proposal that the user has agreed to, in the place of what it was to replace."""
        hold = self.lookup.hold(agreed.id)
        assert hold
        tags = ", ".join(agreed.note.tags)  # The user has not seen those of the proposal.
        source = agreed.note.metadata.get("source", "")
        note = hold.entry.note.with_fields(by=USER.name, source=source, tags=tags)
        return self.store(agreed._replace(note=note), "approve", hold.replacing)

    def store_held(self, held: Entry, replacing: str = "") -> Entry:
        """Add a hold, or renew the one that this entry has. Only a person can change its target."""
        earlier = self.lookup.hold(held.id)
        if earlier:
            if self.actor.is_agent or not replacing:
                replacing = earlier.replacing
            note = earlier.entry.note
            note = note.with_fields(supersedes=replacing or note.supersedes)
            held = earlier.entry._replace(note=note, status=held.status, reasons=held.reasons)
        self.view.holds.put(held, self.actor.name, replacing=replacing)
        return held

    def hold(self, entry: Entry, replacing: str = "") -> None:
        """Take an entry out of its file, and hold it.

        A mounted drive keeps its line, which is then hidden on this machine.
        """
        earlier = self.lookup.hold(entry.id)
        if earlier:
            replacing = earlier.replacing
        self.view.holds.put(entry, self.actor.name, replacing=replacing)
        copies = self.view.lines_with_id(entry.id)
        if copies:
            self._apply(Edit("quarantine", self.actor.name, old=tuple(copies)))

    def activate(self, entry: Entry, action: str) -> Entry:
        """End a hold, at a person's word."""
        hold = self.lookup.hold(entry.id)
        if entry.status is Status.QUARANTINED:
            lines = self.view.lines_with_id(entry.id, None)
            copies = (entry, *lines)
            self.view.holds.release(procedure.as_released(each.note, each.text) for each in copies)
            self.view.refresh()
        if hold:
            replacing = hold.replacing
            if entry.id == _id_while_held(entry):
                replacing = entry.location.id_of(entry.note)
                entry = entry._replace(id=replacing)
            entry = self._store_active(entry, action, replacing)
            self.view.holds.drop(hold.entry)
            self.view.refresh()
        return entry._replace(status=Status.ACTIVE, reasons=())

    def is_in_a_mount(self, entry: Entry) -> bool:
        """Return whether an entry is a line of a mounted drive, and not only meant for one."""
        owner = entry.location.owner
        return bool(owner and self.view.lines_with_id(entry.id, owner))

    def unarchive(self, entry: Entry) -> Entry:
        """Move an entry that is in use again back to its file. What a person archived stays."""
        was_archived_by_a_dream = entry.location.is_archived and entry.note.by
        if not (entry.is_active and was_archived_by_a_dream) or entry.location.owner:
            return entry
        moved = entry._replace(location=entry.location.unarchived())
        location = self._apply(Edit("unarchive", self.actor.name, moved, (entry,)))
        return entry._replace(location=location)

    def retract(self, entry_id: str, owner: str = "") -> str:
        """Remove an entry. Returns a sentence that says where its text still is."""
        remains = f"{self.view.state.path} still has its text."
        copies = self.view.lines_with_id(entry_id, owner)
        if copies:
            location = self._apply(Edit("retract", self.actor.name, old=tuple(copies)))
            if location.in_project_notes:
                remains = (
                    f"{location.path} is only appended to, so it and its git history still have "
                    "the text."
                )
            elif copies[0].reasons:
                remains = "The drive's git history still has its text, unless that was a secret."
            else:
                remains = "The drive's git history still has its text."
        self._retract_hold(entry_id)
        return remains

    def with_context_back(self, retracted: Entry) -> Entry:
        """Return a retracted entry with what it stood under, which history has only beside it."""
        removal = next(self.lookup.removals(retracted.id), None)
        if retracted.context or not removal:
            return retracted
        return retracted._replace(context=outline_keeping.context_before(self.view, removal))

    def with_a_free_file(self, new: Entry) -> Entry:
        """Return a new entry with another file for its lines, if its own has been edited.

        The edit belongs to the entry that had the file, which may be another project's.
        """
        drive = self.view.drive_of(new.location)
        if not new.text or procedures.on_disk(drive, procedure.file_of(new.note)) in ("", new.text):
            return new
        for file in procedure.files_for(new.text):
            if procedures.on_disk(drive, file) in ("", new.text):
                note = procedure.linked_to(new.note, file)
                return new._replace(id=new.location.id_of(note), note=note)
        raise BadInput("Too many edited entries began as this text. Reword it.")

    def known(self, new: Entry, *, anywhere: bool) -> Entry | None:
        """Return the standing entry with the same text, in its place or `anywhere` in reach."""
        places = [new.location]
        if anywhere:
            places += (file.location for file in self.view.reachable)
        stores = dict.fromkeys(place._replace(file="") for place in places)
        notes = (new.note, new.note.with_fields(profile=""))
        for entry_id in dict.fromkeys(store.id_of(note) for store in stores for note in notes):
            for entry in self.lookup.standing(entry_id, new.location.owner):
                # What waits to reach every project is no reason to keep it from this one.
                if entry.status is not Status.PROPOSED or entry.id == new.id:
                    return entry
        return None

    def with_tags_of(self, known: Entry, new: Entry) -> Entry:
        """Give a known entry the tags of its repeat. What the user repeats becomes theirs."""
        if not (known.is_active and new.is_active):
            return known
        note = known.note
        tags = parse_tags([*note.tags, *new.note.tags])
        if tags != note.tags:
            note = note.with_fields(tags=", ".join(tags))
        # `-d` and `-D` have one id, and the user has said only one of them.
        is_spelled_alike = note.content[1:].rstrip(". ") == new.note.content[1:].rstrip(". ")
        if note.is_an_agents and new.note.by == USER.name and is_spelled_alike:
            note = note.with_fields(by=USER.name)
        return known if note == known.note else self.amend(known, known._replace(note=note), "tag")

    def respell(self, old: Entry, new: Entry, origin: Origin) -> Entry:
        """Replace an active entry with one that has its id: `-d` for `-D`, or "MB" for "Mb".

        The policy decides as for any correction. While it is held, the new spelling has an id of
        its own, so that nothing done to it touches the old.
        """
        held_id = _id_while_held(new)
        new = self.decided(
            new._replace(id=held_id, note=new.note.with_fields(supersedes=old.note.supersedes)),
            Way.SUPERSEDE,
            origin,
            replaces_the_users=not old.note.is_an_agents,
        )
        new = self.inheriting(new, old)
        if new.is_held:
            self.view.holds.put(new, self.actor.name, replacing=old.id)
            return new
        note = new.note.with_fields(conflicts=", ".join(old.note.conflicts))
        if not self.actor.is_agent and old.note.digest not in self.view.released:
            note = _with_origin_of(old.note, note)
        stored = self._store_active(new._replace(id=old.id, note=note), "supersede", old.id)
        if self.lookup.hold(held_id):
            self.view.holds.drop(new)
        return stored

    def retag(self, old: Entry, new: Entry, *, only_these_tags: bool) -> Entry:
        """Give an entry the tags of a new one with its text. It keeps its origin."""
        if not old.is_active or new.status is Status.PROPOSED:
            return old
        tags = new.note.tags if only_these_tags else parse_tags([*old.note.tags, *new.note.tags])
        reasons = set(new.reasons) - set(screen(old.note.content).reasons)
        if tags != old.note.tags and reasons:
            found = ", ".join(sorted(reasons))
            raise BadInput(f"Those tags do not pass the gate ({found}). Nothing was changed.")
        if tags == old.note.tags:
            return old
        return self.amend(old, old._replace(note=old.note.with_fields(tags=", ".join(tags))), "tag")

    def inheriting(self, new: Entry, old: Entry) -> Entry:
        """Return the new entry with the old one's metadata that afterwit does not know.

        It also inherits what the old one stands under, and anchors, if their project is not at
        hand to be looked at.
        """
        if outline.REMOVED not in old.context:
            new = new._replace(context=old.context)
        if not old.is_active or old.note.digest in self.view.released:
            return self.view.anchored(new)
        kept = {key: value for key, value in old.note.metadata.items() if key not in OUR_KEYS}
        if not self.view.is_of_the_project(old.location):
            kept["anchor"] = ", ".join(
                anchor
                for anchor in old.note.metadata.get("anchor", "").split(", ")
                if all(part in new.note.content for part in anchor.split("#"))
            )
        return self.view.anchored(new._replace(note=new.note.with_fields(**kept)))

    def confirm(self, entry: Entry) -> Entry:
        """Anchor an active entry to the code as it is now."""
        return self.amend(entry, self.view.anchored_afresh(entry), "confirm")

    def confirm_if_stale(self, entry: Entry) -> Entry:
        if entry.is_active and self.view.marked([entry])[0].stale:
            return self.confirm(entry)
        return entry

    def amend(self, entry: Entry, amended: Entry, action: str) -> Entry:
        """Change an entry's metadata to what has passed the gate."""
        self._carry_release(entry, amended)
        self._apply(Edit(action, self.actor.name, amended, (entry,)))
        return amended

    def _store_active(
        self, new: Entry, action: str, replacing: str, restoring: Removal | None = None
    ) -> Entry:
        owner = new.location.owner
        old = tuple(self.view.lines_with_id(replacing, owner)) if replacing else ()
        if old and old[0].location._replace(file="") == new.location._replace(file=""):
            new = new._replace(location=old[0].location)  # It may have moved since the hold began.
        if new.location.is_archived:
            new = new._replace(location=new.location.unarchived())
            restoring = None
        twins = self.view.lines_with_id(new.id, owner) if replacing != new.id else []
        existing = next((twin for twin in twins if twin.is_active), None)
        if not existing:
            # What it stood beside before has been compared with it already, and perhaps kept.
            neighbours = restoring[0].notes() if restoring else ()
            settled = {replacing, *map(new.location.id_of, neighbours)}
            linked = conflicts.linked(self.view, new, ignoring=settled)
            if linked.note != new.note:
                self._carry_release(new, linked)
                new = linked
                restoring = None
        if old or not existing:
            edit = Edit(action, self.actor.name, None if existing else new, old)
            new = new._replace(location=self._apply(edit, restoring))
        if replacing:
            self._retract_hold(replacing)
        return existing or self._with_text_file(new)

    def _with_text_file(self, stored: Entry) -> Entry:
        if not stored.text:
            return stored
        drive = self.view.drive_of(stored.location)
        return stored._replace(text_file=drive / procedure.file_of(stored.note))

    def _retract_hold(self, entry_id: str) -> None:
        hold = self.lookup.hold(entry_id)
        if hold:
            self.view.holds.put(hold.entry, self.actor.name, retracted=True)

    def _apply(self, edit: Edit, restoring: Removal | None = None) -> Location:
        target = (edit.new or edit.old[0]).location
        drive_named(self.view, target.owner)  # Refuses one that is read-only.
        if edit.new:
            new = outline_keeping.with_context_kept(edit.new, edit.old)
            if new.text and target.in_project_notes:  # Another project may remove the file.
                new = new._replace(note=procedure.with_lines_inline(new.note, new.text))
            self._carry_release(edit.new, new)
            edit = edit._replace(new=new)
        if target.in_project_notes:
            # In this order, a crash leaves no line without its text.
            placement.apply_to_texts(self.view, edit._replace(old=()))
            location = project_notes.apply(edit)
            if edit.old:
                placement.apply_to_texts(self.view, edit)
        else:
            location = placement.apply(self.view, edit, restoring=restoring)
        self.view.refresh()
        return location

    def _carry_release(self, entry: Entry, amended: Entry) -> None:
        """Release the amended entry too. A release is bound to the metadata, so it would end."""
        was_released = procedure.as_released(entry.note, entry.text).digest in self.view.released
        if was_released and amended.note != entry.note:
            self.view.holds.release([procedure.as_released(amended.note, amended.text)])


def _id_while_held(respelled: Entry) -> str:
    """Return an id for a new spelling that, unlike its own, the old spelling does not have."""
    spelling = f"{respelled.location.id_of(respelled.note)}\0{respelled.note.content}"
    return hashlib.sha256(spelling.encode()).hexdigest()[:12]


def _with_origin_of(old: Note, new: Note) -> Note:
    """Return the new note with the old one's date, speaker and source, and order of keys."""
    origin = {key: old.metadata.get(key, "") for key in ("added", "by", "said", "source")}
    metadata = dict.fromkeys(old.metadata, "") | dict(new.metadata) | origin
    return Note(new.content, {}).with_fields(**metadata)
