"""Moving an entry between the stores, in an order in which a crash at any point loses nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.model.actor import USER, Actor
from afterwit.memory.model.draft import drive_named
from afterwit.memory.model.entry import Edit, Entry, Location, Status
from afterwit.memory.read.lookup import Lookup
from afterwit.memory.read.view import View
from afterwit.memory.write import conflicts, placement, project_notes
from afterwit.notes.document import Document
from afterwit.notes.note import OUR_KEYS, parse_tags
from afterwit.screen.gate import screen
from afterwit.system import files
from afterwit.system.errors import BadInput
from afterwit.system.locking import LOCK_TIMEOUT, locked

REPLACES_THE_USERS = "origin:replaces-the-users-entry"


@contextmanager
def writing(
    settings: Settings, project: Workspace | None, actor: Actor, timeout: float = LOCK_TIMEOUT
) -> Iterator[Writer]:
    """Lock the memory, and give the one way to change it."""
    lock = files.private_folder(settings.home) / "memory.lock"
    with locked(lock, timeout), closing(View(settings, project)) as view:
        view.state.check()
        yield Writer(view, actor.name)


class Writer:
    """Exists only while the memory is locked."""

    def __init__(self, view: View, by: str) -> None:
        self.view, self.lookup, self._by = view, Lookup(view), by

    def hold(self, entry: Entry, replacing: str = "") -> None:
        """A mounted drive keeps its line, which is then hidden on this machine."""
        earlier = self.lookup.hold(entry.id)
        self.view.held.put(entry, self._by, replacing=earlier.replacing if earlier else replacing)
        if copies := self.view.copies(entry.id):
            self._apply(Edit("quarantine", self._by, old=tuple(copies)))

    def activate(self, entry: Entry, action: str) -> Entry:
        hold, lines = self.lookup.hold(entry.id), self.view.copies(entry.id, None)
        if entry.status is Status.QUARANTINED:
            self.view.held.release(each.note for each in (entry, *lines))
            self.view.refresh()
        if hold:
            entry = self._store(entry, action, hold.replacing)
            self.view.held.drop(hold.entry)
            self.view.refresh()
        return entry._replace(status=Status.ACTIVE, reasons=())

    def admit(
        self,
        new: Entry,
        action: str,
        replacing: str = "",
        restoring: tuple[Document, Document] | None = None,
    ) -> Entry:
        new = self.weigh(new, replacing)
        return new if new.is_held else self._store(new, action, replacing, restoring)

    def weigh(self, new: Entry, replacing: str = "") -> Entry:
        """Hold it if it must be held. Only a person ends a hold, and only a person can aim it at another entry."""
        if hold := self.lookup.hold(new.id):
            replacing = replacing if replacing and self._by == USER.name else hold.replacing
            new = hold.entry._replace(
                note=hold.entry.note.with_fields(supersedes=replacing or hold.entry.note.supersedes)
            )
        elif new.is_active and (twin := self._held_elsewhere(new)):
            new = new._replace(status=twin.status, reasons=twin.reasons)
        if new.is_held:
            self.view.held.put(new, self._by, replacing=replacing)
        return new

    def _held_elsewhere(self, new: Entry) -> Entry | None:
        held = (hold.entry for hold in self.view.held.holds() if _is_suspect(hold.entry))
        return next((entry for entry in held if entry.note.gist == new.note.gist), None)

    def _store(
        self,
        new: Entry,
        action: str,
        replacing: str,
        restoring: tuple[Document, Document] | None = None,
    ) -> Entry:
        old = tuple(self.view.copies(replacing, new.location.owner)) if replacing else ()
        if old and old[0].location._replace(file="") == new.location._replace(file=""):
            new = new._replace(
                location=old[0].location
            )  # Its file may have moved while it was held.
        if new.location.is_archived:
            new, restoring = new._replace(location=new.location.unarchived()), None
        existing = [
            copy
            for copy in self.view.copies(new.id, new.location.owner)
            if copy.is_active and replacing != new.id
        ]
        # What it stood beside before has been compared with it already, and perhaps kept.
        settled = {replacing, *(map(new.location.id_of, restoring[0].notes()) if restoring else ())}
        if (
            not existing
            and (linked := conflicts.linked(self.view, new, ignoring=settled)).note != new.note
        ):
            self._carry_release(new, linked)
            new, restoring = linked, None
        if old or not existing:
            edit = Edit(action, self._by, None if existing else new, old)
            new = new._replace(location=self._apply(edit, restoring))
        if replacing and (hold := self.lookup.hold(replacing)):
            self.view.held.put(hold.entry, self._by, retracted=True)
        return existing[0] if existing else new

    def unarchive(self, entry: Entry) -> Entry:
        """Move an entry that is in use again back to its file. What a person keeps in the archive stays there."""
        if (
            not (entry.is_active and entry.location.is_archived and entry.note.by)
            or entry.location.owner
        ):
            return entry
        return entry._replace(
            location=self._apply(
                Edit(
                    "unarchive",
                    self._by,
                    entry._replace(location=entry.location.unarchived()),
                    (entry,),
                )
            )
        )

    def withdraw(self, entry_id: str, owner: str = "") -> str:
        """Returns where the text still is."""
        keeper = f"{self.view.state.path} still has its text."
        if copies := self.view.copies(entry_id, owner):
            location = self._apply(Edit("retract", self._by, old=tuple(copies)))
            exception = ", unless that was a secret" if copies[0].reasons else ""
            keeper = f"The drive's git history still has its text{exception}."
            if location.in_project_notes:
                keeper = f"{location.path} is only appended to, so it and its git history still have the text."
        if hold := self.lookup.hold(entry_id):
            self.view.held.put(hold.entry, self._by, retracted=True)
        return keeper

    def _apply(self, edit: Edit, restoring: tuple[Document, Document] | None = None) -> Location:
        drive_named(
            self.view, (edit.new or edit.old[0]).location.owner
        )  # Refuses one that is read-only.
        in_notes = (edit.new or edit.old[0]).location.in_project_notes
        location = (
            project_notes.apply(edit)
            if in_notes
            else placement.apply(self.view, edit, restoring=restoring)
        )
        self.view.refresh()
        return location

    def known(self, new: Entry, *, anywhere: bool) -> Entry | None:
        """The entry that says the same. By default that is any which this project would be shown."""
        places = [new.location, *(file.location for file in self.view.reachable if anywhere)]
        notes = (new.note, new.note.with_fields(profile=""))
        ids = dict.fromkeys(
            place.id_of(note)
            for place in {p._replace(file=""): p for p in places}
            for note in notes
        )
        return next(
            (
                found[0]
                for entry_id in ids
                if (found := self.lookup.standing(entry_id, new.location.owner))
            ),
            None,
        )

    def with_tags_of(self, known: Entry, new: Entry) -> Entry:
        """And what the user says too is theirs from then on, so that no dream removes it."""
        tags = parse_tags([*known.note.tags, *new.note.tags])
        is_adopted = known.note.is_an_agents and self._by == USER.name
        if (tags == known.note.tags and not is_adopted) or not (known.is_active and new.is_active):
            return known
        note = known.note.with_fields(
            tags=", ".join(tags), by=USER.name if is_adopted else known.note.by
        )
        return self.amend(known, known._replace(note=note), "tag")

    def respell(self, old: Entry, new: Entry, *, only_these_tags: bool) -> Entry:
        """It is still the same entry, so it keeps its origin and whatever else is known of it."""
        tags = new.note.tags if only_these_tags else parse_tags([*old.note.tags, *new.note.tags])
        if not old.is_active:
            return old
        if tags != old.note.tags and (
            reasons := set(new.reasons) - set(screen(old.note.content).reasons)
        ):
            raise BadInput(
                f"Those tags do not pass the gate ({', '.join(sorted(reasons))}). Nothing was changed."
            )
        content = new.note.content if new.is_active and self._by == USER.name else old.note.content
        if (content, tags) == (old.note.content, old.note.tags):
            return old
        note = old.note._replace(content=content).with_fields(tags=", ".join(tags))
        return self.amend(
            old, old._replace(note=note), "tag" if content == old.note.content else "supersede"
        )

    def inheriting(self, new: Entry, old: Entry) -> Entry:
        """With the keys of the old that afterwit does not know; and its anchors, if its project is not at hand."""
        if not old.is_active or old.note.digest in self.view.released:
            return self.view.anchored(new)
        kept = {key: value for key, value in old.note.metadata.items() if key not in OUR_KEYS}
        if not self.view.is_of_the_project(old.location):
            anchors = old.note.metadata.get("anchor", "").split(", ")
            kept["anchor"] = ", ".join(
                a for a in anchors if all(part in new.note.content for part in a.split("#"))
            )
        return self.view.anchored(new._replace(note=new.note.with_fields(**kept)))

    def amend(self, entry: Entry, amended: Entry, action: str) -> Entry:
        """Change an entry's metadata to what has passed the gate."""
        self._carry_release(entry, amended)
        self._apply(Edit(action, self._by, amended, (entry,)))
        return amended

    def _carry_release(self, entry: Entry, amended: Entry) -> None:
        """A release is bound to the metadata too, so the entry would be withheld again."""
        if entry.note.digest in self.view.released:
            self.view.held.release([amended.note])


def _is_suspect(held: Entry) -> bool:
    """For what it says or where it came from, and not for what it would replace."""
    return any(reason != REPLACES_THE_USERS for reason in held.reasons)
