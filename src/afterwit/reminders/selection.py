"""The few notes and past decisions that a prompt or a file is plainly about, if any."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, NamedTuple

from afterwit.config.settings import Settings
from afterwit.history.paths import all_indexes
from afterwit.hosts.sessions import Session, is_named
from afterwit.memory.model import prompt_format
from afterwit.reminders import watchlist
from afterwit.reminders.context import MAX_REMINDER_BYTES, Context, save_watchlist, watchlist_file
from afterwit.reminders.watchlist import Watchlist
from afterwit.search.file_names import names_in
from afterwit.transcripts import tool_files

if TYPE_CHECKING:
    from afterwit.history.relevance import Lead, Relevance
    from afterwit.memory.model.entry import Entry
    from afterwit.memory.snapshot import Snapshot

_ROOM = MAX_REMINDER_BYTES - 170  # The frame takes the rest.
_ROOM_KEPT_FOR_NOTES = 600
_NOTES_PER_FILE = 3
_MOST_NOTES_NAMING_FILES = 3000
_PAST_HEADING = "## From this project's past (`history` has more)"


class Reminder(NamedTuple):
    entries: Sequence[Entry] = ()
    past: Sequence[str] = ()
    sources: Sequence[str] = ()  # Such as "a session of 2026-03-01".

    @property
    def lines(self) -> list[str]:
        heading = [_PAST_HEADING] if self.past else []
        return [*prompt_format.outline(self.entries), *heading, *self.past]

    def as_context(self) -> Context:
        text = prompt_format.as_reminder(self.lines)
        return Context(text, recalled=len(self.entries), sources=self.sources)


class Reminders:
    """What one agent is reminded of. Each thing comes once."""

    def __init__(self, settings: Settings, session: Session, subagent: str = "") -> None:
        self._settings = settings
        self._session = session
        self._project = session.project
        self.file = watchlist_file(settings, session, subagent)
        self._list = Watchlist.load(str(self.file), session.root)
        self._saved = self._list.as_text() if self.file.exists() else ""
        self._has_forgotten = session.is_compacted or bool(subagent)  # What the session saved.
        if not subagent:
            self._list.told.update(session.shown)

    @property
    def told(self) -> Collection[str]:
        return self._list.told

    def note_told(self, ids: Collection[str]) -> None:
        self._list.told.update(ids)

    def inherit(self, parent: Reminders) -> None:
        """Watch, for a subagent, the files that bear on what its session was asked."""
        self._list.leads = parent._list.leads
        if self._settings.recalls_at_file:
            self._list.names.update(self._list.leads)

    def unsaved(self) -> str:
        """Return what the list's file should hold, or "" if it holds that already."""
        text = self._list.as_text()
        return "" if text == self._saved else text

    def save(self) -> None:
        save_watchlist(self.file, self.unsaved())

    def lacks_notes(self, stamp: str) -> bool:
        """Return whether the notes have changed since their files were put on the list."""
        return self._watches_files and stamp != self._list.notes_stamp

    def watch_notes(self, snapshot: Snapshot, stamp: str) -> None:
        """Watch the files that the notes name, of those that the agent has not seen."""
        if self.lacks_notes(stamp) and not snapshot.is_sample:
            self._list.names |= snapshot.named_files(_MOST_NOTES_NAMING_FILES, but=self.told)
            self._list.notes_stamp = stamp

    def at_prompt(self, prompt: str, entries: Sequence[Entry]) -> Reminder:
        """Return what to say at a prompt, given the notes that it is about."""

        def find(relevance: Relevance) -> Sequence[Lead]:
            leads = relevance.leads(prompt)
            for name, of_the_file in leads.by_file.items():
                self._list.leads[name] = [list(lead) for lead in of_the_file]
            self._watch(leads.by_file)
            return leads.at_once if self._settings.recalls_at_prompt else ()

        return self._reminder(entries, find, prompt)

    def at_files(self, snapshot: Snapshot, folder: str, given: list[str]) -> Reminder:
        """Return what to say of the first of a call's files of which there is something to say."""
        if not self._watches_files:
            return Reminder()
        self.watch_commits()
        paths = watchlist.watched(self._list.root, self._list.names, folder, given)
        # A command may name more files than there is room for. The others stay on the list.
        for path in paths:
            self._list.names.difference_update(tool_files.names_of(path))
            reminder = self._at_file(snapshot, path)
            if reminder.entries or reminder.past:
                return reminder
        return Reminder()

    def _at_file(self, snapshot: Snapshot, path: str) -> Reminder:
        from afterwit.history.relevance import Lead

        names = tool_files.names_of(path)

        def find(relevance: Relevance) -> Sequence[Lead]:
            saved = (lead for name in names for lead in self._list.leads.get(name, ()))
            return [*map(Lead._make, saved), *relevance.explained_files(path).get(f"/{path}", ())]

        return self._reminder(snapshot.marked(self._notes_about(snapshot, path)), find)

    def watch_commits(self) -> None:
        """Watch the files that a commit explains. Commits made from now on are no news."""
        if self._list.has_commits or not self._watches_files:
            return
        with self._relevance() as relevance:
            if relevance and relevance.has_commits:
                self._watch(relevance.explained_files())
                self._list.has_commits = True

    @property
    def _watches_files(self) -> bool:
        return self._settings.recalls_at_file and bool(self._project)

    def _watch(self, leads_by_name: Mapping[str, Sequence[Lead]]) -> None:
        for name, leads in leads_by_name.items():
            if self._watches_files and any(lead.source not in self.told for lead in leads):
                self._list.names.add(name)

    def _reminder(
        self,
        entries: Sequence[Entry],
        find: Callable[[Relevance], Sequence[Lead]],
        prompt: str = "",
    ) -> Reminder:
        """Share the room between some notes and what `find` finds, and count those as told."""
        past: list[str] = []
        sources = []
        with self._relevance() as relevance:
            leads = find(relevance) if relevance else ()
            if relevance and leads:
                kept = _size(Reminder(entries).lines) if entries else 0
                room = _ROOM - _size([_PAST_HEADING]) - min(kept, _ROOM_KEPT_FOR_NOTES)
                for each in relevance.recollections(leads, prompt, self.told, room):
                    past += each.lines
                    sources.append(each.source.description)
                    self.note_told([each.source.name])
        if entries:
            room = _ROOM - _size(Reminder(past=past).lines)
            entries = prompt_format.entries_that_fit(entries, room)
            self.note_told([entry.id for entry in entries])
        return Reminder(entries, past, sources)

    def _notes_about(self, snapshot: Snapshot, path: str) -> list[Entry]:
        names = set(tool_files.names_of(path))
        candidates = snapshot.naming(path.rpartition("/")[2], _MOST_NOTES_NAMING_FILES)
        about = [each for each in self._unseen(candidates) if names & _files_named_by(each)]
        about.sort(key=lambda entry: path not in _files_named_by(entry))  # The whole path first.
        return about[:_NOTES_PER_FILE]

    def _unseen(self, entries: Sequence[Entry]) -> Iterator[Entry]:
        for entry in entries:
            is_its_own = is_named(self._session.name, entry.note.source[0])
            if entry.id not in self.told and (self._has_forgotten or not is_its_own):
                yield entry

    def _relevance(self) -> AbstractContextManager[Relevance | None]:
        if not all_indexes(self._settings.home).is_dir():
            return nullcontext()
        from afterwit.history import unasked

        return unasked.relevance(self._settings, self._project, self._session.name)


def _files_named_by(entry: Entry) -> set[str]:
    return set(names_in("\n".join([*entry.context, entry.note.content])))


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)
