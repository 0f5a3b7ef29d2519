"""Everything that a door can ask of the memory. The rules are here; the doors add none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.model.actor import AGENT, Actor
from afterwit.memory.model.draft import Draft, Origin, drive_named, screen_only
from afterwit.memory.model.entry import MAX_CHARACTERS, Entry, Location, Outcome, Status
from afterwit.memory.read import pages
from afterwit.memory.read.browsing import EntryPage, Selection, browse
from afterwit.memory.read.history import Event
from afterwit.memory.read.lookup import Digest, Lookup
from afterwit.memory.read.recall import related
from afterwit.memory.reader import Reader
from afterwit.memory.write import conflicts, placement, revoke
from afterwit.memory.write.writer import REPLACES_THE_USERS, Writer, writing
from afterwit.notes.note import one_line, parse_tags
from afterwit.screen.gate import names_secret, screen
from afterwit.system.errors import NotAllowed, NothingToDo, WrongStatus

_STANDING = (Status.ACTIVE, Status.PROPOSED, Status.QUARANTINED)
_ASK_ABOUT_RELATED = (
    "Does this replace a related entry? Then `supersede` that one with this same text. "
    "Does it only repeat one? Then `retract` this. If neither, do nothing."
)
Tracer = Callable[[str], Origin | None]


class Memory(Reader):
    def __init__(
        self,
        settings: Settings,
        project: Workspace | None,
        actor: Actor,
        trace: Tracer | None = None,
    ) -> None:
        super().__init__(settings, project, actor)
        self._trace = trace

    # Reading

    def entries(
        self,
        status: Status = Status.ACTIVE,
        tags: Sequence[str] = (),
        limit: int | None = None,
        *,
        everywhere: bool = False,
    ) -> list[Entry]:
        with self._reading() as view:
            found = Lookup(view).with_status(status, parse_tags(tags), limit, everywhere=everywhere)
            return self._seen(view.marked(found, everywhere=everywhere))

    def waiting(self, *, everywhere: bool = False) -> list[Entry]:
        """What is there to review, for someone who may."""
        self.actor.require_promotion("approve", is_on=self.settings.promotion)
        return [
            e
            for s in (Status.PROPOSED, Status.QUARANTINED)
            for e in self.entries(s, everywhere=everywhere)
        ]

    def entry(self, entry_id: str) -> Entry:
        with self._reading() as view:
            return self._seen(view.marked([Lookup(view).find(entry_id)]))[0]

    def browse(self, wanted: Selection) -> EntryPage:
        with self._reading() as view:
            shelf = browse(view, wanted)
            return shelf._replace(entries=self._seen(shelf.entries))

    def stale(self) -> list[Entry]:
        with self._reading() as view:
            return self._seen(view.stale())

    def replaced_by(self, held: Entry) -> Entry | None:
        """The entry that goes if this one is let in."""
        with self._reading() as view:
            hold = Lookup(view).hold(held.id)
            return (
                next(iter(self._seen(view.copies(hold.replacing, None))), None)
                if hold and hold.replacing
                else None
            )

    def quarantine_digest(self) -> Digest:
        with self._reading() as view:
            return Lookup(view).quarantine_digest()

    def log(
        self, entry_id: str | None = None, limit: int | None = None, *, everywhere: bool = False
    ) -> list[Event]:
        with self._reading() as view:
            events = Lookup(view).log(entry_id, limit, everywhere=everywhere)
            return [event._replace(entry=self.actor.sees(event.entry)) for event in events]

    def pages(self) -> list[pages.Page]:
        with self._reading() as view:
            return pages.pages(view, self.actor)

    # Writing

    def retain(self, draft: Draft) -> Outcome:
        """Screen and store. What is known already, active or held, stays one entry with the status that it has."""
        draft = self._traced(draft)
        with self.writing() as write:
            location = draft.location(write.view, needs_a_project=self.actor.is_agent)
            new = draft.entry(location, self.actor.name, self._profile_at(location))
            if known := write.known(new, anywhere=not (draft.is_global or draft.to or draft.file)):
                write.view.usage.record([known.id])
                return self._outcome(
                    write, write.with_tags_of(write.unarchive(known), new), "Already known."
                )
            joined = "Its lines were joined into one." if "\n" in draft.content.strip() else ""
            return self._outcome(write, write.admit(write.view.anchored(new), "retain"), joined)

    def with_related(self, retained: Outcome) -> Outcome:
        """Add the entries nearest to a new one, and ask the writer about them: rules cannot tell what it outdates."""
        with self._reading() as view:
            nearest = self._seen(related(view, retained.entry))
        is_unasked = retained.entry.is_active and any(
            each.id not in retained.entry.conflicts_with for each in nearest
        )
        notice = (
            f"{retained.notice} {_ASK_ABOUT_RELATED}".strip() if is_unasked else retained.notice
        )
        return Outcome(retained.entry, notice, tuple(nearest))

    def supersede(self, old_id: str, draft: Draft, *, only_these_tags: bool = False) -> Outcome:
        """Replace an entry. The old one stays active while the new one is held."""
        draft = self._traced(draft)
        with self.writing() as write:
            old = _require(_ours_to_change(write, old_id, draft.to), "superseded", *_STANDING)
            draft = draft._replace(tags=draft.tags or (old.note.tags if old.is_active else ()))
            new = draft.entry(old.location, self.actor.name, old.note.profile, supersedes=old.id)
            if new.id == old.id:
                amended = write.respell(old, new, only_these_tags=only_these_tags)
                return self._outcome(
                    write, amended, "That is the same text." if amended == old else ""
                )
            needs_the_user = (
                self.actor.is_agent and not old.note.is_an_agents and not draft.origin.by_user
            )
            if twins := write.view.with_ids(
                [new.id], everywhere=True
            ):  # As after `retain` has named a related entry.
                if needs_the_user:
                    write.amend(
                        twins[0],
                        conflicts.with_links(twins[0], [*twins[0].note.conflicts, old.id]),
                        "tag",
                    )
                    return self._outcome(
                        write, twins[0], f"{old.id} is the user's, so they have to settle this."
                    )
                if new.is_active and twins[0].note.by:
                    tags = ", ".join(parse_tags([*twins[0].note.tags, *new.note.tags]))
                    note = twins[0].note.with_fields(tags=tags, supersedes=old.id)
                    write.amend(twins[0], twins[0]._replace(note=note), "tag")
            if needs_the_user and new.is_active:
                new = new._replace(status=Status.PROPOSED, reasons=(REPLACES_THE_USERS,))
            new = write.admit(write.inheriting(new, old), "supersede", replacing=old.id)
            return self._outcome(
                write, new, f"{old.id} stays as it is until then." if new.is_held else ""
            )

    def confirm(self, entry_id: str, to: str = "") -> Outcome:
        """Say that a stale entry still holds: it is anchored to whatever it names that is there now."""
        with self.writing() as write:
            entry = _require(_ours_to_change(write, entry_id, to), "confirmed", Status.ACTIVE)
            unanchored = entry._replace(note=entry.note.with_fields(anchor=""))
            return Outcome(write.amend(entry, write.view.anchored(unanchored), "confirm"))

    def retract(self, entry_id: str, to: str = "") -> Outcome:
        with self.writing() as write:
            entry = _ours_to_change(write, entry_id, to)
            if entry.status is Status.RETRACTED:
                return self._outcome(write, entry, "It was retracted already.")
            keeper = write.withdraw(entry.id, entry.location.owner)
            # History has only the masked form of a secret that was never committed, and that has another id.
            is_masked = names_secret(entry.reasons) and not write.lookup.retracted(entry.id)
            way_back = (
                f"`afterwit restore {entry.location.id_of(entry.note) if is_masked else entry.id}`"
            )
            if entry.location.owner and entry.is_active:
                way_back = f"`afterwit restore {entry.id} --drive {entry.location.store}`"
            return self._outcome(
                write,
                entry._replace(status=Status.RETRACTED),
                f"{keeper} {way_back} brings it back.",
            )

    def restore(self, entry_id: str) -> Outcome:
        """Bring back a retracted entry. One that was held, or does not pass the gate, comes back held."""
        with self.writing() as write:
            entry = _require(write.lookup.find_retracted(entry_id), "restored", Status.RETRACTED)
            back = entry._replace(
                status=Status.QUARANTINED if entry.reasons else Status.ACTIVE, superseded_by=""
            )
            removal = next(write.lookup.removals(entry.id), None)
            back = write.admit(back, "restore", restoring=removal.versions if removal else None)
            is_rivalled = entry.superseded_by and write.view.copies(entry.superseded_by)
            return self._outcome(
                write,
                back,
                f"Its replacement, {entry.superseded_by}, is still active." if is_rivalled else "",
            )

    def quarantine(self, entry_id: str, reason: str = "") -> Outcome:
        with self.writing() as write:
            entry = _require(write.lookup.find(entry_id), "quarantined", *_STANDING)
            # An agent is shown the reasons of a held entry, so this one has to pass the gate itself.
            note = (
                one_line(reason)[:200]
                if screen_only(reason).ok and screen(one_line(reason)).ok
                else "(withheld)"
            )
            reasons = tuple(dict.fromkeys([*entry.reasons, f"manual:{note or self.actor.name}"]))
            entry = entry._replace(status=Status.QUARANTINED, reasons=reasons)
            write.hold(entry)
            return self._outcome(write, entry)

    def keep_both(self, entry_id: str, to: str = "", only_with: str = "") -> list[Entry]:
        """Settle the conflicts of one entry, or just that with one other, as none. Returns both sides."""
        with self.writing() as write:
            entry = _require(write.lookup.find(entry_id), "kept", Status.ACTIVE)
            pairs = write.view.conflicts([entry.id], everywhere=True)
            if not (pairs := [pair for pair in pairs if only_with in ("", *pair)]):
                raise NothingToDo(
                    f"{entry.id} is in no conflict. `afterwit conflicts` lists those that are."
                )
            for newer in write.view.with_ids([newer for newer, _ in pairs], everywhere=True):
                _ours_to_change(write, newer.id, to)
                left = [older for older in newer.note.conflicts if (newer.id, older) not in pairs]
                write.amend(newer, conflicts.with_links(newer, left), "keep-both")
            kept = write.view.with_ids([each for pair in pairs for each in pair], everywhere=True)
            return self._seen(write.view.marked(kept))

    def propose(
        self, drafts: Iterable[Draft], limit: int, *, approving: bool, dry_run: bool = False
    ) -> list[Entry]:
        """Nothing that is known, or that was once rejected or retracted, is proposed again."""
        drafts, made = list(drafts), list[Entry]()
        with self.writing() as write:
            gone = (
                write.lookup.with_status(Status.RETRACTED, (), None, everywhere=False)
                if drafts
                else []
            )
            settled = {entry.note.gist for entry in gone}
            for draft in takewhile(lambda _: len(made) < limit, drafts):
                location = draft.location(write.view, needs_a_project=self.actor.is_agent)
                new = write.view.anchored(
                    draft.entry(location, AGENT.name, self._profile_at(location))
                )
                if new.note.gist not in settled and not write.known(new, anywhere=True):
                    new = (
                        new._replace(status=Status.PROPOSED)
                        if new.is_active and not approving
                        else new
                    )
                    made.append(new if dry_run else write.admit(new, "retain"))
        return self._seen(made)

    def revoke(self, session: str) -> list[Entry]:
        """In every project of the drive, and in this one's notes."""
        with self.writing() as write:
            return self._seen(revoke.revoke(write, session))

    def take_back(self, text: str, origin: Origin) -> None:
        """Hold an agent's entry whose origin has come to light only after it was stored."""
        with self.writing() as write:
            revoke.take_back(write, text, origin)

    def accept(self, entry_id: str) -> Entry:
        """Approve or release, whichever it takes."""
        return (self.approve if self.entry(entry_id).status is Status.PROPOSED else self.release)(
            [entry_id]
        )[0]

    def approve(self, entry_ids: Sequence[str]) -> list[Entry]:
        return self._promote(entry_ids, "approve", "approved", Status.PROPOSED)

    def release(self, entry_ids: Sequence[str]) -> list[Entry]:
        return self._promote(entry_ids, "release", "released", Status.QUARANTINED)

    def file_to_edit(self) -> Path:
        """The file that takes this project's writes. In the drive it is made if need be, and committed as it stands."""
        if self.actor.is_agent:
            raise NotAllowed(
                "An agent cannot open an editor. Use `retain`, `supersede` and `retract`."
            )
        with self.writing() as write:
            location = Draft("").location(write.view, needs_a_project=False)
            return (
                location.path
                if location.in_project_notes
                else placement.prepare(write.view, location)
            )

    # The steps that those share

    def _profile_at(self, location: Location) -> str:
        """None in a team's notes or drive, or the team would never see the entry."""
        return "" if location.is_shared else self.settings.profile

    def _traced(self, draft: Draft) -> Draft:
        """Before the lock is taken, since it may wait for the host. A text that will be refused is not worth it."""
        if not self._trace or not 0 < len(draft.content.strip()) <= 10 * MAX_CHARACTERS:
            return draft
        origin, tags = self._trace(draft.content) or Origin(), " ".join(draft.tags)
        is_a_passage = len(tags.replace("-", " ").split()) >= 4
        if (
            is_a_passage
            and not origin.hold
            and (of_tags := self._trace(tags[:MAX_CHARACTERS]))
            and of_tags.hold
        ):
            origin = of_tags
        return draft._replace(origin=origin)

    def _promote(
        self, entry_ids: Sequence[str], action: str, done: str, status: Status
    ) -> list[Entry]:
        self.actor.require_promotion(action, is_on=self.settings.promotion)
        with self.writing() as write:
            waiting = {
                entry.id: _require(entry, done, status)
                for entry in map(write.lookup.find, entry_ids)
            }
            return self._seen(
                write.view.marked([write.activate(entry, action) for entry in waiting.values()])
            )

    def _outcome(self, write: Writer, entry: Entry, notice: str = "") -> Outcome:
        if entry.is_active and (entry := write.view.marked([entry])[0]).conflicts_with:
            notice = f"{notice} {conflicts.notice(entry, write.view.with_ids(entry.conflicts_with))}".strip()
        if entry.is_held:
            command = "approve" if entry.status is Status.PROPOSED else "release"
            who = "the user runs" if self.actor.is_agent else "you run"
            notice = f"Held out of every prompt until {who} `afterwit {command} {entry.id}`. {notice}".strip()
        return Outcome(self.actor.sees(entry), notice)

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        with writing(self.settings, self.project, self.actor) as write:
            yield write
            self._heed(write.view)


def _ours_to_change(write: Writer, entry_id: str, to: str) -> Entry:
    """A line of a mounted drive is that only if `to` names the drive."""
    named = drive_named(write.view, to).owner
    entry = write.lookup.find(entry_id, named or None)
    if (owner := entry.location.owner) != named and write.view.copies(entry.id, owner):
        raise NotAllowed(
            f"{entry.id} is in the drive {owner}. Add `--to {owner}` to change it for everyone who has that drive, or "
            f"hide it here with `afterwit quarantine {entry.id}`."
        )
    return entry


def _require(entry: Entry, done: str, *allowed: Status) -> Entry:
    if entry.status in allowed:
        return entry
    command = {
        Status.PROPOSED: "approve",
        Status.QUARANTINED: "release",
        Status.RETRACTED: "restore",
    }.get(entry.status)
    advice = (
        f"`afterwit {command} {entry.id}` makes it active."
        if command
        else "There is nothing to do."
    )
    raise WrongStatus(f"{entry.id} is {entry.status.value}, so it cannot be {done}. {advice}")
