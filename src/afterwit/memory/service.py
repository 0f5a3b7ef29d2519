"""The way into the memory: one method for each thing that a door or a job can ask of it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory import policy
from afterwit.memory.model.actor import Actor
from afterwit.memory.model.browsing import EntryPage, Selection
from afterwit.memory.model.draft import Draft, screen_only
from afterwit.memory.model.entry import MAX_CHARACTERS, MAX_PROCEDURE, Entry, Outcome, Status
from afterwit.memory.model.event import Event
from afterwit.memory.model.notes_file import Page
from afterwit.memory.model.origin import Origin, Source, Tracer
from afterwit.memory.model.reports import Digest, Purge
from afterwit.memory.policy import Reason, Restricted, Way
from afterwit.memory.read import health, pages
from afterwit.memory.read.browsing import browse
from afterwit.memory.read.lookup import Lookup
from afterwit.memory.read.recall import related
from afterwit.memory.read.shown import as_shown
from afterwit.memory.read.whole_text import with_text
from afterwit.memory.reviewer import Reviewer
from afterwit.memory.storage import tombstones
from afterwit.memory.write import conflicts, placement, revoke
from afterwit.memory.write.admission import Admission
from afterwit.memory.write.destination import drive_named, location_for, location_of_replacement
from afterwit.memory.write.statuses import ACTIVATING_COMMANDS, require_status
from afterwit.memory.write.writer import Writer
from afterwit.notes import procedure
from afterwit.notes.note import Note, one_line, parse_tags
from afterwit.screen.gate import has_secret_reason, screen
from afterwit.system.errors import NotAllowed, NothingToDo, UnknownId

if TYPE_CHECKING:  # What few operations need is imported by those, to spare the others.
    from afterwit.memory.batch import Batch
    from afterwit.memory.model.imports import ImportCounts, Record
    from afterwit.memory.write.edited_files import EditedFiles

_NOT_ENDED = (Status.ACTIVE, Status.PROPOSED, Status.QUARANTINED)
_ASK_ABOUT_RELATED = (
    "Does this replace a related entry? Then `supersede` that one with this same text. "
    "Does it only repeat one? Then `retract` this. If neither, do nothing."
)
_ASK_FOR_A_YES = (
    "Or end your reply by quoting the note word for word and asking whether to save it. "
    "If the user says yes, make this same call again."
)


class Memory(Reviewer):
    """The memory of one project, as one actor has it. `trace` finds the origin of a text."""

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
            found = Lookup(view, self.actor).with_status(
                status, parse_tags(tags), limit, everywhere=everywhere
            )
            return self._shown_to_actor(view.marked(found, everywhere=everywhere))

    def entry(self, entry_id: str) -> Entry:
        with self._reading() as view:
            found = with_text(view, Lookup(view, self.actor).find(entry_id))
            return as_shown(view, self.actor, [found])[0]

    def entries_by_id(self, entry_ids: Collection[str]) -> dict[str, Entry]:
        """Return those of the entries that can be found, whatever their status."""
        found = []
        with self._reading() as view:
            lookup = Lookup(view, self.actor)
            for entry_id in entry_ids:
                with suppress(UnknownId):
                    found.append(lookup.find(entry_id))
            return {entry.id: entry for entry in as_shown(view, self.actor, found)}

    def browse(self, wanted: Selection) -> EntryPage:
        with self._reading() as view:
            page = browse(view, wanted)
            return page._replace(entries=self._shown_to_actor(page.entries))

    def stale(self) -> list[Entry]:
        with self._reading() as view:
            return self._shown_to_actor(view.stale())

    def quarantine_digest(self) -> Digest:
        with self._reading() as view:
            return Lookup(view, self.actor).quarantine_digest()

    def log(
        self, entry_id: str | None = None, limit: int | None = None, *, everywhere: bool = False
    ) -> list[Event]:
        with self._reading() as view:
            events = Lookup(view, self.actor).log(entry_id, limit, everywhere=everywhere)
            return [
                event._replace(entry=policy.shown_to(self.actor, event.entry)) for event in events
            ]

    def pages(self) -> list[Page]:
        with self._reading() as view:
            return pages.pages(view, self.actor)

    def problems(self) -> list[str]:
        """Return what a person should see to: secrets in files, broken links, entries that wait."""
        from afterwit.memory.write import purge

        with self._reading() as view:
            found = list(health.problems(view))
        unfinished = purge.unfinished(self.settings.home)
        if unfinished:
            found.append(f"A purge was interrupted. Run `afterwit purge {unfinished.id} --yes`.")
        return found

    # Writing

    def retain(self, draft: Draft) -> Outcome:
        """Screen a note and store it. A text that is known already stays one entry."""
        draft = self._traced(draft)
        with self._writing() as writer:
            new = writer.with_a_free_file(self._screened(writer, draft))
            is_placed = draft.is_global or draft.to or draft.file or draft.workspace
            known = writer.known(new, anywhere=not is_placed)
            if known and known.status is not Status.PROPOSED:
                writer.view.usage.record([known.id])
                new = writer.decided(
                    new._replace(location=known.location), Way.RETAIN, draft.origin
                )
                known = writer.with_tags_of(writer.unarchive(known), new)
                return self._outcome(writer, known, _already_known(known, new))
            if not draft.workspace or writer.view.is_of_the_project(new.location):
                new = writer.view.anchored(new)
            new = writer.decided(new, Way.RETAIN, draft.origin)
            if known and new.is_active and draft.origin.source is Source.USER:
                return self._outcome(writer, writer.accept_in_chat(new))
            notice = "Already known." if known and new.is_held else ""
            return self._outcome(writer, writer.store(new, "retain"), notice)

    def with_related(self, retained: Outcome) -> Outcome:
        """Add the entries nearest to a new one, and ask the writer whether it replaces one."""
        entry = retained.entry
        with self._reading() as view:
            nearest = self._shown_to_actor(related(view, entry))
        notice = retained.notice
        if entry.is_active and any(other.id not in entry.conflicts_with for other in nearest):
            notice = f"{notice} {_ASK_ABOUT_RELATED}".strip()
        return Outcome(entry, notice, tuple(nearest))

    def supersede(self, old_id: str, draft: Draft, *, only_these_tags: bool = False) -> Outcome:
        """Replace an entry. The old one stays active while the new one is held."""
        draft = self._traced(draft)
        with self._writing() as writer:
            old = require_status(
                _ours_to_change(writer, old_id, draft.to), "superseded", *_NOT_ENDED
            )
            if old.is_active and not draft.tags:
                draft = draft._replace(tags=old.note.tags)
            location = location_of_replacement(old.location, writer.view)
            new = draft.screened(location, self.actor.name, old.note.profile, old.id)
            new = writer.with_a_free_file(new)
            if new.id == old.id and old.is_active and new.note.content != old.note.content:
                new = writer.respell(old, new, draft.origin)
                return self._outcome(writer, new, _stays_until_then(old, new))
            if new.id == old.id:
                new = writer.decided(new, Way.SUPERSEDE, draft.origin)
                amended = writer.retag(old, new, only_these_tags=only_these_tags)
                if new.is_active:
                    amended = writer.confirm_if_stale(amended)
                notice = "That is the same text." if amended == old else ""
                return self._outcome(writer, amended, notice)
            new = writer.decided(
                new, Way.SUPERSEDE, draft.origin, replaces_the_users=not old.note.is_an_agents
            )
            # An agent that `retain` has shown a related entry supersedes it with the same text.
            for twin in writer.view.with_ids([new.id], everywhere=True):
                if new.status is Status.PROPOSED:
                    return self._left_for_the_user(writer, twin, old, new)
                if new.is_active and twin.note.by:
                    tags = ", ".join(parse_tags([*twin.note.tags, *new.note.tags]))
                    note = twin.note.with_fields(tags=tags, supersedes=old.id)
                    writer.confirm_if_stale(writer.amend(twin, twin._replace(note=note), "tag"))
            new = writer.store(writer.inheriting(new, old), "supersede", replacing=old.id)
            return self._outcome(writer, new, _stays_until_then(old, new))

    def confirm(self, entry_id: str, to: str = "") -> Outcome:
        """Say that a stale entry still holds, and anchor it to what it names that is there."""
        with self._writing() as writer:
            entry = require_status(
                _ours_to_change(writer, entry_id, to), "confirmed", Status.ACTIVE
            )
            return Outcome(writer.confirm(entry))

    def retract(self, entry_id: str, to: str = "") -> Outcome:
        """Remove an entry, in a way that `restore` takes back."""
        with self._writing() as writer:
            entry = _ours_to_change(writer, entry_id, to)
            if entry.status is Status.RETRACTED:
                return self._outcome(writer, entry, "It was retracted already.")
            was_in_a_mount = writer.is_in_a_mount(entry)
            orphans = _orphans(writer)
            remains = writer.retract(entry.id, entry.location.owner)
            remains += _gone_with_it(_orphans(writer) - orphans)
            arguments = entry.id
            if was_in_a_mount:
                arguments += f" --drive {entry.location.store}"
            elif has_secret_reason(entry.reasons) and not writer.lookup.retracted(entry.id):
                # History has only the masked form of this line, and that has another id.
                arguments = entry.location.id_of(entry.note)
            if self.actor.is_agent and entry.is_held:
                remains = ""
            notice = (
                f"{remains} `afterwit restore {arguments}` brings it back. "
                f"For a secret, `afterwit purge {arguments}` removes it for good."
            )
            return self._outcome(writer, entry._replace(status=Status.RETRACTED), notice)

    def restore(self, entry_id: str) -> Outcome:
        """Bring back a retracted entry. One that was held comes back held."""
        with self._reading() as view:
            found = with_text(view, Lookup(view, self.actor).find_retracted(entry_id))
        origin = self._traced(Draft(found.text or found.note.content)).origin
        if found.status is Status.PROPOSED and origin.source is Source.USER:
            with self._writing() as writer:  # It came back as a proposal, and the user said yes.
                agreed = writer.decided(found._replace(reasons=()), Way.RETAIN, origin)
                return self._outcome(writer, writer.store(agreed, "restore"))
        entry = require_status(found, "restored", Status.RETRACTED)
        with self._writing() as writer:
            back = writer.with_context_back(entry._replace(superseded_by=""))
            if writer.lookup.hold(entry.id):  # Its reasons are the hold's, and not the gate's.
                back = back._replace(reasons=())
            back = writer.decided(back, Way.RESTORE, origin)
            removal = next(writer.lookup.removals(entry.id), None)
            back = writer.store(back, "restore", restoring=removal.versions if removal else None)
            notice = ""
            if entry.superseded_by and writer.view.lines_with_id(entry.superseded_by):
                notice = f"Its replacement, {entry.superseded_by}, is still active."
            return self._outcome(writer, back, notice)

    def quarantine(self, entry_id: str, reason: str = "") -> Outcome:
        """Hold an entry out of every prompt, until a person releases it."""
        with self._writing() as writer:
            entry = require_status(writer.lookup.find(entry_id), "quarantined", *_NOT_ENDED)
            # An agent is shown the reasons of a held entry, so this one has to pass the gate.
            passes = screen_only(reason).ok and screen(one_line(reason)).ok
            remark = one_line(reason)[:200] if passes else "(withheld)"
            reasons = tuple(dict.fromkeys([*entry.reasons, f"manual:{remark or self.actor.name}"]))
            entry = entry._replace(status=Status.QUARANTINED, reasons=reasons)
            orphans = _orphans(writer)
            writer.hold(entry)
            return self._outcome(writer, entry, _gone_with_it(_orphans(writer) - orphans).strip())

    def keep_both(self, entry_id: str, to: str = "", only_with: str = "") -> list[Entry]:
        """Settle an entry's conflicts, or the one with `only_with`, as none. Returns both sides."""
        with self._writing() as writer:
            view = writer.view
            entry = require_status(writer.lookup.find(entry_id), "kept", Status.ACTIVE)
            pairs = view.conflicts([entry.id], everywhere=True)
            if only_with:
                pairs = [pair for pair in pairs if only_with in pair]
            if not pairs:
                raise NothingToDo(
                    f"{entry.id} is in no conflict. `afterwit conflicts` lists those that are."
                )
            for newer in view.with_ids([newer_id for newer_id, _ in pairs], everywhere=True):
                _ours_to_change(writer, newer.id, to)
                left = [older for older in newer.note.conflicts if (newer.id, older) not in pairs]
                writer.amend(newer, conflicts.with_conflict_ids(newer, left), "keep-both")
            kept = view.with_ids([side for pair in pairs for side in pair], everywhere=True)
            return self._shown_to_actor(view.marked(kept))

    def propose(
        self, drafts: Sequence[Draft], limit: int, *, approving: bool, dry_run: bool = False
    ) -> list[Entry]:
        """Store extracted lessons, but none that is known, or was once rejected or removed."""
        if approving:
            self.require(Restricted.APPROVE)
        if not drafts:
            return []
        way = Way.APPROVED_EXTRACT if approving else Way.EXTRACT
        made: list[Entry] = []
        self._index_removals()
        with self._writing() as writer:
            admission = Admission(writer.view, self.actor)
            lessons = [(draft, self._screened(writer, draft)) for draft in drafts]
            settled = writer.lookup.retracted_gists({new.note.gist for _, new in lessons})
            for draft, new in takewhile(lambda _: len(made) < limit, lessons):
                is_settled = new.note.gist in settled or admission.was_purged(new)
                if not (is_settled or writer.known(new, anywhere=True)):
                    new = admission.decided(writer.view.anchored(new), way, draft.origin)
                    made.append(new if dry_run else writer.store(new, "retain"))
        return self._shown_to_actor(made)

    def import_records(self, records: Sequence[Record], *, dry_run: bool) -> ImportCounts:
        """Store another tool's entries in one commit. What the memory has or had stays as it is."""
        from afterwit.memory.write import importer

        # Screening is most of the time, so it is done before the lock is taken.
        entries = [importer.screened_entry(record, self.settings, self.actor) for record in records]
        self._index_removals()
        with self._writing() as writer:
            return importer.store_records(writer, records, entries, dry_run=dry_run)

    def examine_edits(
        self, session: str, base: Mapping[str, bytes], edited: Mapping[str, bytes], trace: Tracer
    ) -> EditedFiles:
        """Screen and trace a session's versions of some files, for `Batch.merge`. Takes no lock."""
        from afterwit.memory.write.edited_files import EditedFiles

        return EditedFiles(self.settings, self.project, self.actor, session, base, edited, trace)

    @contextmanager
    def batch(self) -> Iterator[Batch]:
        """Lock the memory, for a change to many entries or files at once."""
        from afterwit.memory.batch import Batch

        with self._writing() as writer:
            yield Batch(writer)

    def revoke(self, session: str) -> list[Entry]:
        """Quarantine all that a session taught, in any project of the drive."""
        with self._writing() as writer:
            return self._shown_to_actor(revoke.revoke(writer, session))

    def reconsider(self, text: str, origin: Origin) -> None:
        """Hold an agent's entry if its origin, which came to light late, calls for that."""
        with self._writing() as writer:
            revoke.reconsider(writer, text, origin)

    @contextmanager
    def purging(self, entry_id: str) -> Iterator[Purge]:
        """Remove an entry's text from the memory's stores for good.

        The purge counts as unfinished until the block ends, in which the caller clears its own.
        """
        from afterwit.memory.write import purge

        self.require(Restricted.PURGE)
        with self._writing() as writer:
            result = purge.purge(writer, entry_id)
        yield result
        purge.finish(self.settings.home)

    @staticmethod
    def was_purged(text: str, purged: Collection[str]) -> bool:
        """Return whether a text has one of these tombstones."""
        return tombstones.of(Note(procedure.content_for(text))) in purged

    @staticmethod
    def holds_a_purged_text(file: Path, purged: Collection[str]) -> bool:
        """Return whether a copy of one of the drive's files has all the lines of a purged note."""
        from afterwit.memory.storage.eraser import Eraser

        return Eraser(purged).takes(f"{file.parent.name}/{file.name}")

    def erase_in_copy(self, file: Path, purged: Collection[str]) -> None:
        """Take purged notes out of a copy of one of the drive's files."""
        from afterwit.memory.storage import purge_drive
        from afterwit.memory.storage.eraser import Eraser

        purge_drive.erase_in_file(file, Eraser(purged))

    def file_to_edit(self) -> Path:
        """Return the file that takes this project's writes, made and committed if need be."""
        self.require(Restricted.OPEN_AN_EDITOR)
        with self._writing() as writer:
            location = location_for(Draft(""), writer.view, needs_a_project=False)
            if location.in_project_notes:
                return location.path
            return placement.prepare(writer.view, location)

    # The steps that those share

    def _screened(self, writer: Writer, draft: Draft) -> Entry:
        location = location_for(draft, writer.view, needs_a_project=self.actor.is_agent)
        # With a profile, an entry in a team's notes or drive would be hidden from the team.
        profile = "" if location.is_shared else self.settings.profile
        return draft.screened(location, self.actor.name, profile)

    def _left_for_the_user(self, writer: Writer, twin: Entry, old: Entry, new: Entry) -> Outcome:
        """Mark two active entries as a conflict, where the writer may not replace the older."""
        writer.amend(twin, conflicts.with_conflict_ids(twin, [*twin.note.conflicts, old.id]), "tag")
        reasons = ", ".join(new.reasons)
        notice = f"{old.id} stays ({reasons}), so the user has to settle this."
        return self._outcome(writer, twin, notice)

    def _traced(self, draft: Draft) -> Draft:
        """Return the draft with its origin. It may wait for the host, so no lock may be held."""
        will_be_refused = not 0 < len(one_line(draft.content)) <= MAX_PROCEDURE
        if not self._trace or will_be_refused:
            return draft
        origin = self._trace(draft.content)
        tags = " ".join(draft.tags)
        if not origin.source.is_outside and _is_a_passage(tags):
            of_tags = self._trace(tags[:MAX_CHARACTERS])
            says_something = any(map(_is_a_passage, parse_tags(draft.tags)))
            if of_tags.source is Source.REPEATS_OUTSIDE or (
                says_something and of_tags.source.is_outside
            ):
                origin = of_tags
        return draft._replace(origin=origin)

    def _outcome(self, writer: Writer, entry: Entry, notice: str = "") -> Outcome:
        if entry.is_active:
            entry = writer.view.marked([entry])[0]
            rivals = writer.view.with_ids(entry.conflicts_with) if entry.conflicts_with else []
            notice = f"{notice} {conflicts.notice(entry, rivals)}"
        elif entry.is_held:
            notice = f"{self._way_out(entry)} {notice}"
        return Outcome(policy.shown_to(self.actor, entry), notice.strip())

    def _way_out(self, held: Entry) -> str:
        """Return why an entry is held, and how that ends."""
        command = ACTIVATING_COMMANDS[held.status]
        who = "the user runs" if self.actor.is_agent else "you run"
        sentences = [f"Held out of every prompt until {who} `afterwit {command} {held.id}`."]
        if self._trace and held.status is Status.PROPOSED:
            sentences.append(_ASK_FOR_A_YES)
        explanations = map(policy.EXPLANATIONS.get, held.reasons)
        sentences += (f"{explanation}." for explanation in explanations if explanation)
        return " ".join(sentences)

    def _index_removals(self) -> None:
        """Read what is new in the drive's history now, so that no writer waits for that."""
        with self._reading() as view:
            Lookup(view, self.actor).index_removals()


def _already_known(known: Entry, new: Entry) -> str:
    """Return what to tell the writer of a text that the memory has, perhaps spelled otherwise."""
    if not known.is_active or known.note.content == new.note.content:
        return "Already known."
    return f"Already known. If the spelling matters, `supersede` {known.id} with yours."


def _stays_until_then(old: Entry, new: Entry) -> str:
    return f"{old.id} stays as it is until then." if new.is_held else ""


def _orphans(writer: Writer) -> set[str]:
    """Return the ids of the entries that are withheld since a note above them was removed."""
    withheld = writer.view.withheld(everywhere=True)
    return {entry.id for entry in withheld if Reason.PARENT_REMOVED.value in entry.reasons}


def _gone_with_it(ids: Collection[str]) -> str:
    if not ids:
        return ""
    return (
        f" What stood under it is withheld until it is back: {', '.join(sorted(ids))}. "
        "`afterwit release ID` keeps one that holds by itself."
    )


def _is_a_passage(text: str) -> bool:
    return len(text.replace("-", " ").split()) >= 4


def _ours_to_change(writer: Writer, entry_id: str, to: str) -> Entry:
    """Find an entry to change. Refuse a line of a mounted drive, unless `to` names that drive."""
    named = drive_named(writer.view, to).owner
    entry = writer.lookup.find(entry_id, named or None)
    owner = entry.location.owner
    if owner != named and writer.view.lines_with_id(entry.id, owner):
        raise NotAllowed(
            f"{entry.id} is in the drive {owner}. Add `--to {owner}` to change it for everyone who "
            f"has that drive, or hide it here with `afterwit quarantine {entry.id}`."
        )
    return entry
