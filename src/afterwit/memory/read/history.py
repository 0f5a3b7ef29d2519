"""What was added and removed, read from git and from the project notes.

An index says which commits to open. Every text comes from git, so a forgotten entry leaves no copy.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from typing import NamedTuple

from afterwit.memory.index import commits
from afterwit.memory.index.changes import Change, changes_in
from afterwit.memory.index.commits import ChangedNote, Commit, Diff, DiffReader
from afterwit.memory.index.history_index import HistoryIndex
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.event import Event
from afterwit.memory.model.location import Location
from afterwit.memory.model.note_context import NoteInContext, secret_pieces
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.read.view import View
from afterwit.memory.storage import notes_backup
from afterwit.notes import logbook
from afterwit.notes.note import Note
from afterwit.screen.gate import screen
from afterwit.system.git import DEFAULT_AUTHOR, Git

# How many commits are looked up at once: first about a page, and then ever more.
_FIRST_BATCH = 64
_LARGEST_BATCH = 2048


def _always(_: object) -> bool:
    return True


class Search(NamedTuple):
    """Which events of the drive are wanted. A commit that is known to have none is not opened."""

    id_prefix: str = ""
    removals_only: bool = False
    latest_only: bool = False  # Of each id.
    revision: str = ""
    mount: Location | None = None  # A place in the mounted drive to search, if not one's own.
    matches: Callable[[Change], bool] = _always
    # A "no" that does not depend on an entry's file holds for all of its scope and profile.
    is_shown: Callable[[Entry], bool] = _always


def drive_events(view: View, search: Search) -> Iterator[Event]:
    """Yield what happened to the entries of one drive, newest first."""
    git = Git(search.mount.store if search.mount else view.settings.drive)
    head = git.head() if (git.folder / ".git" / "HEAD").exists() else ""
    if not head:
        return
    index = HistoryIndex(view.settings.home, git, view.index.notices)
    with closing(index), git.blobs() as read_blob:
        found = index.candidates(head, search.id_prefix, removals_only=search.removals_only)
        revisions = found.revisions
        if search.revision:
            revisions = [revision for revision in revisions if revision == search.revision]
        walk = _Walk(view, search, index, DiffReader(git.folder, read_blob))
        with closing(walk.events(git, head, revisions)) as events:
            for event in events:
                entry_id = event.entry.id
                if entry_id in view.quarantined or found.was_quarantined(entry_id, event.revision):
                    yield _marked_as_held(event)
                else:
                    yield event


class _Walk:
    """One pass over the drive's history, which tells the index what it finds in each commit."""

    def __init__(self, view: View, search: Search, index: HistoryIndex, reader: DiffReader) -> None:
        self._view = view
        self._search = search
        self._index = index
        self._reader = reader
        self._passed_ids: set[str] = set()
        self._hidden_audiences: set[int] = set()

    def events(self, git: Git, head: str, revisions: list[str]) -> Generator[Event, None, None]:
        """Yield the wanted events of the uncommitted edits, and then of these commits."""
        if not self._search.revision:
            edits = commits.uncommitted(git, head)
            diff = self._reader.diff(edits)
            yield from self._commit_events(edits, diff, self._take(changes_in(diff)))
        for batch in _growing_batches(revisions):
            yield from self._batch_events(git, batch)

    def _batch_events(self, git: Git, revisions: list[str]) -> Iterator[Event]:
        recorded = self._index.changes(revisions)
        promising = [
            revision
            for revision in revisions
            if revision not in recorded or any(map(self._is_wanted, recorded[revision]))
        ]
        described = commits.read(git, promising, with_files=True)
        by_revision = {commit.revision: commit for commit in described}
        opened: dict[str, list[Change]] = {}
        try:
            for revision in revisions:
                if revision in recorded:
                    wanted = self._take(recorded[revision])
                    if not wanted or revision not in by_revision:
                        continue
                    diff = self._reader.diff(by_revision[revision])
                else:
                    diff = self._reader.diff(by_revision[revision])
                    opened[revision] = changes_in(diff)
                    wanted = self._take(opened[revision])
                yield from self._commit_events(by_revision[revision], diff, wanted)
        finally:  # Most callers stop early.
            self._index.record(opened)

    def _is_of_the_kind(self, change: Change) -> bool:
        if self._search.removals_only and not change.is_removal:
            return False
        return change.id.startswith(self._search.id_prefix)

    def _is_wanted(self, change: Change) -> bool:
        if change.audience in self._hidden_audiences or change.id in self._passed_ids:
            return False
        return self._is_of_the_kind(change) and self._search.matches(change)

    def _take(self, changes: Sequence[Change]) -> list[Change]:
        """Return the wanted changes of the next commit."""
        wanted = list(filter(self._is_wanted, changes))
        if self._search.latest_only:
            self._passed_ids.update(change.id for change in changes if self._is_of_the_kind(change))
        return wanted

    def _commit_events(self, commit: Commit, diff: Diff, wanted: list[Change]) -> Iterator[Event]:
        """Yield the events for these changes. Each is screened only when its turn comes."""
        successors = {added.note.supersedes: entry_id for entry_id, added in diff.added.items()}
        for change in wanted:
            changed = (diff.removed if change.is_removal else diff.added).get(change.id)
            if not changed or change.audience in self._hidden_audiences:
                continue
            entry = _entry(self._view, changed)
            if self._search.mount:
                owner = self._search.mount.owner
                entry = entry._replace(location=entry.location._replace(owner=owner))
            if not self._search.is_shown(entry):
                in_any_file = entry._replace(location=entry.location._replace(file=""))
                if not self._search.is_shown(in_any_file):
                    self._hidden_audiences.add(change.audience)
                continue
            event = _addition(commit, entry)
            if change.is_removal:
                entry = entry._replace(superseded_by=successors.get(change.id, ""))
                event = event._replace(entry=entry, is_removal=True, versions=changed.versions)
            elif _is_only_moved(changed.note, diff.removed.get(change.id)):
                event = event._replace(action="move")
            yield event


def _is_only_moved(note: Note, removed: commits.ChangedNote | None) -> bool:
    """Return whether a commit that adds a note also removes it. A corrected one keeps its id."""
    return removed is not None and removed.note.content == note.content


def _growing_batches(revisions: list[str]) -> Iterator[list[str]]:
    start = 0
    size = _FIRST_BATCH
    while start < len(revisions):
        yield revisions[start : start + size]
        start += size
        size = min(2 * size, _LARGEST_BATCH)


def _addition(commit: Commit, entry: Entry) -> Event:
    # Anyone who can push can write these fields.
    action = _if_it_passes(commit.action or "edit")
    by = _if_it_passes(commit.by)
    author = _if_it_passes(commit.author)
    if author == DEFAULT_AUTHOR:
        author = ""
    return Event(
        commit.time, action, by, entry, is_removal=False, revision=commit.revision, author=author
    )


def notes_events(view: View) -> Iterator[Event]:
    """Yield what happened to the entries of the project notes, newest first within each file."""
    for file in view.files:
        if not file.location.in_project_notes or file.problem:
            continue
        document = notes_backup.load(file.location)
        lines = logbook.read(document)
        entry_of = partial(_logbook_entry, view, file.location, secret_pieces(document.blocks))
        held_ids = logbook.quarantined(lines).union(view.quarantined)
        for line in reversed(lines):
            for event in _line_events(line, entry_of):
                yield _marked_as_held(event) if event.entry.id in held_ids else event


def _line_events(line: logbook.Line, entry_of: Callable[[Note], Entry]) -> Iterator[Event]:
    """Yield the addition and the removal that one line of a logbook stands for."""
    time = _if_it_passes(line.note.added)
    by = line.note.by if line.note.by in ("user", "agent") else ""
    action = "retract"
    added_id = ""
    if line.is_entry:
        action = "supersede" if line.withdrew else "retain"
        added = entry_of(line.note)
        added_id = added.id
        yield Event(time, action, by, added, is_removal=False)
    if line.withdrew:
        removed = entry_of(line.withdrew)._replace(superseded_by=added_id)
        yield Event(time, action, by, removed, is_removal=True)


def _logbook_entry(view: View, location: Location, pieces: dict[str, str], raw: Note) -> Entry:
    return _entry(view, ChangedNote(raw, location, pieces.get(raw.content, "")))


def _entry(view: View, changed: ChangedNote) -> Entry:
    """Return a note as an entry. History passes the gate like everything else.

    The entry counts as retracted until it is looked up.
    """
    location = changed.location
    note, reasons = NoteInContext(changed.note, inside=changed.inside).screened()
    if not location.in_project_notes:
        reasons += path_reasons(location.file, location.scope.workspace)
    if note.digest in view.released:
        reasons = ()
    return Entry(location.id_of(changed.note), note, location, Status.RETRACTED, reasons)


def _marked_as_held(event: Event) -> Event:
    """Give a quarantined entry a reason, if the gate has given it none.

    What someone quarantined may pass the gate, and must not reach an agent by way of its history.
    """
    if event.entry.reasons:
        return event
    return event._replace(entry=event.entry._replace(reasons=("held",)))


@lru_cache(maxsize=256)
def _if_it_passes(text: str) -> str:
    """Return the text if it passes the gate, or else an empty one."""
    return text if screen(text).ok else ""
