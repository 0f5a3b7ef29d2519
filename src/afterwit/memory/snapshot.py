"""The memory at one moment, for a job that makes many reads. It hands out only values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.location import Location
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.model.prompt_format import BYTES_PER_TOKEN, Primed
from afterwit.memory.model.scope import question_about
from afterwit.memory.policy import Reason, Way
from afterwit.memory.read import prime
from afterwit.memory.read.view import View
from afterwit.notes.note import Note

if TYPE_CHECKING:
    from afterwit.memory.model.draft import Draft
    from afterwit.memory.model.event import Event
    from afterwit.memory.model.origin import Origin
    from afterwit.memory.read.lookup import Lookup
    from afterwit.memory.write.admission import Admission


class Snapshot:
    """Get one from `Reader.snapshot`. Hooks do, so each method imports only what it needs."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.settings = view.settings
        self.project = view.project

    def refresh(self) -> None:
        """Catch up with what has been written since."""
        self._view.refresh()

    def narrowed(self, is_wanted: Callable[[Location], bool]) -> Snapshot:
        """Return the same moment, with only these files in reach."""
        return Snapshot(self._view.narrowed(is_wanted))

    @property
    def notices(self) -> list[str]:
        """What went wrong without stopping a read."""
        return self._view.notices

    @property
    def is_sample(self) -> bool:
        """Whether some notes are left out, because a worker is still indexing them."""
        return self._view.is_sample

    @property
    def question_for_the_user(self) -> str:
        """What to ask about notes that may be this project's. It is not for agents."""
        return question_about(self._view.doubtful_scopes(), naming=True)

    # Files

    @property
    def reachable(self) -> list[IndexedFile]:
        """The files that this project is told of."""
        return self._view.reachable

    @property
    def drive_files(self) -> list[IndexedFile]:
        """The notes files of one's own drive, of every project."""
        return self._view.files_in(self.settings.drive)

    def file_for_an_agent(self, name: str) -> bytes | None:
        """Return a file of the drive without what an agent may not see. None if that is all."""
        from afterwit.memory.read import agent_files

        for file in self.drive_files:
            if file.location.file == name:
                return agent_files.notes_file(self._view, file)
        return agent_files.other_file(self._view, name)

    def text_files_in_reach(self) -> set[str]:
        """Return the files of several lines that this project's agent may be given."""
        return self._view.text_files_in_reach()

    # Active entries

    def active(self) -> list[Entry]:
        """Return the entries in reach, newest first."""
        return self._view.active()

    def with_ids(self, ids: Sequence[str], *, everywhere: bool = False) -> list[Entry]:
        return self._view.with_ids(ids, everywhere=everywhere)

    def lines(self, entry_id: str = "") -> list[Entry]:
        """Return every line of one's own files, or those with one id, whatever the gate says."""
        return self._view.lines_with_id(entry_id)

    def seen_after(self, nanoseconds: int) -> list[Entry]:
        """Return the entries in reach that have come since then, the latest first."""
        return self._view.seen_after(nanoseconds)

    def with_a_source_like(self, part: str) -> list[Entry]:
        return self._view.with_a_source_like(part)

    def naming(self, file_name: str, limit: int) -> list[Entry]:
        return self._view.naming(file_name, limit)

    def named_files(self, limit: int, but: Collection[str]) -> set[str]:
        return self._view.named_files(limit, but)

    def stale(self) -> list[Entry]:
        return self._view.stale()

    def marked(self, entries: Sequence[Entry]) -> list[Entry]:
        """Return the entries with their conflicts, and with the anchors that they have lost."""
        return self._view.marked(entries)

    def is_in_reach(self, entry: Entry) -> bool:
        """Return whether an entry of any status is global or this project's."""
        return self._lookup.is_visible(entry, everywhere=False)

    def opening(self, postscript: str, max_bytes: int, loaded: Sequence[str] = ()) -> Primed:
        """Return what a session starts with: prime, within its budget, and a line after it.

        `loaded` are the texts of the instruction files that its host has given it.
        """
        budget = self.settings.prime_tokens * BYTES_PER_TOKEN
        block = prime.prime(self._view, min(budget, max_bytes - len(postscript) - 1), loaded)
        return block._replace(text=f"{block.text}\n{postscript}".strip())

    def recall(self, query: str, limit: int) -> list[Entry]:
        from afterwit.memory.read.recall import recall

        return recall(self._view, query, (), limit)

    def related(self, entry: Entry) -> list[Entry]:
        """Return the few entries that this one may repeat or replace."""
        from afterwit.memory.read.recall import related

        return related(self._view, entry)

    def relevant(self, prompt: str, shown: Collection[str]) -> list[Entry]:
        """Return the few entries that are worth bringing up unasked."""
        from afterwit.memory.read.recall import relevant

        return relevant(self._view, prompt, shown)

    # What is held or gone

    @property
    def hidden_ids(self) -> Collection[str]:
        """The ids whose text no agent may be shown, even from a file or from history."""
        return self._view.quarantined.keys()

    def is_released(self, note: Note) -> bool:
        """Return whether a person has let this very note past the gate."""
        return bool(self._view.released) and note.digest in self._view.released

    def held(self) -> list[Entry]:
        """Return the entries that are held, or were rejected while held, in any project."""
        return [hold.entry for hold in self._view.holds.all()]

    def waiting_ids(self) -> list[str]:
        """Return the ids of the entries in reach that wait for the user's review."""
        holds = {hold.entry.id: hold for hold in self._view.holds.all()}
        held = [hold.current for hold in holds.values() if self.is_in_reach(hold.entry)]
        in_files = [entry for entry in self._view.withheld() if entry.id not in holds]
        waiting = [entry for entry in held if entry.is_held and not entry.is_kept_hidden]
        return [entry.id for entry in (*waiting, *in_files)]

    def was_retracted(self, gist: str) -> bool:
        """Return whether a retracted entry in reach has this gist."""
        return bool(self._lookup.retracted_gists({gist}))

    def removals_of_lessons(self) -> Iterator[Event]:
        """Yield each removal of an entry in reach that a dream wrote."""
        removals = self._lookup.removals_of_lessons()
        return (event for event in removals if self.is_in_reach(event.entry))

    def changes_in(self, revision: str) -> Iterator[Event]:
        """Yield what one commit of the drive did to the entries in reach."""
        from afterwit.memory.read.history import Search, drive_events

        events = drive_events(self._view, Search(revision=revision))
        return (event for event in events if self.is_in_reach(event.entry))

    def additions(self, entry_id: str) -> Iterator[Event]:
        """Yield each time that an entry was added to the drive, newest first."""
        from afterwit.memory.read.history import Search, drive_events

        events = drive_events(self._view, Search(entry_id))
        return (event for event in events if not event.is_removal)

    def revoked_sessions(self) -> set[str]:
        revoked = (entry for entry in self.held() if Reason.REVOKED_SESSION.value in entry.reasons)
        return {session for entry in revoked for session in entry.note.sessions}

    # Use

    def record_use(
        self, shown: Sequence[str], recalled: Sequence[str] = (), *, begins_a_session: bool = False
    ) -> None:
        workspaces = self._view.workspaces if begins_a_session else ()
        self._view.usage.record(shown, recalled, workspaces)

    def last_shown(self) -> dict[str, str]:
        """Return, by id, the last day on which each entry was given out."""
        return self._view.usage.last_shown()

    def recalled_since(self, day: str) -> set[str]:
        return self._view.usage.recalled_since(day)

    def sessions_since(self, day: str) -> dict[str, Counter[str]]:
        """Return the number of sessions, by workspace and then by day."""
        return self._view.usage.sessions_since(day)

    # Preparing an entry for a batch

    def location_for(self, draft: Draft) -> Location:
        from afterwit.memory.write.destination import location_for

        return location_for(draft, self._view, needs_a_project=False)

    def decided(
        self, entry: Entry, way: Way, origin: Origin, *, replaces_the_users: bool = False
    ) -> Entry:
        """Return an agent's screened entry with the status that the policy gives it."""
        anchored = self._view.anchored(entry)
        return self._admission.decided(anchored, way, origin, replaces_the_users=replaces_the_users)

    def with_conflicts(self, entry: Entry, ignoring: Collection[str]) -> Entry:
        """Return a new entry, linked to those that it contradicts."""
        from afterwit.memory.write import conflicts

        return conflicts.linked(self._view, entry, ignoring)

    @cached_property
    def _lookup(self) -> Lookup:
        from afterwit.memory.read.lookup import Lookup

        return Lookup(self._view)

    @cached_property
    def _admission(self) -> Admission:
        from afterwit.memory.write.admission import Admission

        return Admission(self._view, AGENT)
