"""What was added and removed, read from git and from the project notes.

History is never cached, so that a forgotten entry leaves no copy behind.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.model.entry import Entry, Location, Status
from afterwit.memory.model.event import Event
from afterwit.memory.model.note_context import NoteInContext, secret_pieces
from afterwit.memory.model.scope import Scope
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.read.view import View
from afterwit.memory.storage import notes_backup
from afterwit.notes import logbook
from afterwit.notes.document import Document
from afterwit.notes.note import Note, is_notes_name
from afterwit.screen.gate import screen
from afterwit.system.git import DEFAULT_AUTHOR, Git

_LOG_FIELDS = (
    "%H",
    "%ct",
    "%an",
    "%(trailers:key=Afterwit-Action,valueonly,separator=%x20)",
    "%(trailers:key=Afterwit-By,valueonly,separator=%x20)",
    "%(trailers:key=Afterwit-Entry,valueonly,separator=%x20)",
)
_LOG_OPTIONS = (
    "--no-merges",
    "--date-order",
    "--root",
    "--raw",
    "-z",
    "--no-renames",
    "--no-abbrev",
    "--no-color",
    "--format=" + "%x00".join(_LOG_FIELDS),
)
_ACTIONS_THAT_ONLY_ADD = ("retain", "restore")

_ReadBlob = Callable[[str], bytes]


class _Commit(NamedTuple):
    """A commit of the drive. Edits that are not committed yet count as one, with no revision."""

    time: str
    # The names of each file's blob before and after. An empty name stands for the file on disk.
    files: dict[str, tuple[str, str]]
    revision: str = ""
    author: str = ""
    action: str = ""
    by: str = ""
    ids: Sequence[str] = ()  # The entries that it touches. Only our own commits say so.


class _FileVersion(NamedTuple):
    """One file at one time."""

    view: View
    location: Location
    secret_pieces: dict[str, str]

    def entry(self, raw: Note) -> Entry:
        """Return a note of this file as an entry. History passes the gate like everything else.

        The entry counts as retracted until it is looked up.
        """
        secret_kind = self.secret_pieces.get(raw.content, "")
        note, reasons = NoteInContext(raw, inside=secret_kind).screened()
        if not self.location.in_project_notes:
            reasons += path_reasons(self.location.file, self.location.scope.workspace)
        if note.digest in self.view.released:
            reasons = ()
        return Entry(self.location.id_of(raw), note, self.location, Status.RETRACTED, reasons)


class _ChangedNote(NamedTuple):
    """A note that a commit added or removed.

    It is screened only when it is given out, since a dream may have moved a hundred thousand.
    """

    file: _FileVersion
    note: Note
    versions: tuple[Document, Document] | None = None  # See `Event.versions`.

    def entry(self) -> Entry:
        return self.file.entry(self.note)


class _Diff(NamedTuple):
    """The notes that one commit added and removed, by id. A note that was moved is in both."""

    added: dict[str, _ChangedNote]
    removed: dict[str, _ChangedNote]


def drive_events(
    view: View, id_prefix: str = "", *, removals_only: bool = False, revision: str = ""
) -> Iterator[Event]:
    """Yield what happened to the entries of one's own drive, newest first.

    Our own commits say which entries they touch, so most need not be opened.
    """
    root = view.settings.drive
    git = Git(root)
    if not (root / ".git" / "HEAD").exists() or not git.head():
        return
    latest_action: dict[str, str] = {}
    held_ids = set(view.quarantined)
    with git.blobs() as read_blob:
        for commit in _commits(git):
            for entry_id in commit.ids:
                if latest_action.setdefault(entry_id, commit.action) == "quarantine":
                    held_ids.add(entry_id)
            if revision and commit.revision != revision:
                continue
            if commit.ids and not any(entry_id.startswith(id_prefix) for entry_id in commit.ids):
                continue
            if removals_only and commit.action in _ACTIONS_THAT_ONLY_ADD:
                continue
            for event in _commit_events(commit, _diff(view, commit, read_blob), removals_only):
                if event.entry.id.startswith(id_prefix):
                    yield _marked_if_held(event, held_ids)


def notes_events(view: View) -> Iterator[Event]:
    """Yield what happened to the entries of the project notes, newest first within each file."""
    for file in view.files:
        if not file.location.in_project_notes or file.problem:
            continue
        document = notes_backup.load(file.location)
        lines = logbook.read(document)
        version = _FileVersion(view, file.location, secret_pieces(document.blocks))
        held_ids = logbook.quarantined(lines).union(view.quarantined)
        for line in reversed(lines):
            for event in _line_events(line, version):
                yield _marked_if_held(event, held_ids)


def _line_events(line: logbook.Line, version: _FileVersion) -> Iterator[Event]:
    """Yield the addition and the removal that one line of a logbook stands for."""
    time = _if_it_passes(line.note.added)
    by = line.note.by if line.note.by in ("user", "agent") else ""
    action = "retract"
    added_id = ""
    if line.is_entry:
        action = "supersede" if line.withdrew else "retain"
        added = version.entry(line.note)
        added_id = added.id
        yield Event(time, action, by, added, is_removal=False)
    if line.withdrew:
        removed = version.entry(line.withdrew)._replace(superseded_by=added_id)
        yield Event(time, action, by, removed, is_removal=True)


def _marked_if_held(event: Event, held_ids: set[str]) -> Event:
    """Give a quarantined entry a reason, if the gate has given it none.

    What someone quarantined may pass the gate, and must not reach an agent by way of its history.
    """
    if event.entry.id in held_ids and not event.entry.reasons:
        return event._replace(entry=event.entry._replace(reasons=("held",)))
    return event


def _commits(git: Git) -> Iterator[_Commit]:
    """Yield the uncommitted edits, and then each commit, newest first."""
    changed = git.text("--no-optional-locks", "diff-index", "--name-only", "-z", "HEAD", "--")
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    yield _Commit(now, {file: (f"HEAD:{file}", "") for file in changed.split("\0") if file})
    yield from _parse_log(git.run("log", *_LOG_OPTIONS, "HEAD", "--"))


def _parse_log(output: bytes) -> Iterator[_Commit]:
    fields = output.decode(errors="replace").split("\0")
    index = 0
    while index + len(_LOG_FIELDS) <= len(fields):
        revision, seconds, author, action, by, ids = fields[index : index + len(_LOG_FIELDS)]
        index += len(_LOG_FIELDS)
        files = {}
        # Each file has two fields: ":MODE MODE BLOB BLOB STATUS", and its path.
        while index < len(fields) and fields[index].lstrip().startswith(":"):
            _, _, old_blob, new_blob, _ = fields[index].split()
            files[fields[index + 1]] = (old_blob, new_blob)
            index += 2
        time = datetime.fromtimestamp(int(seconds or 0), timezone.utc).isoformat()
        yield _Commit(time, files, revision.strip(), author, action, by, ids.split())


def _diff(view: View, commit: _Commit, read_blob: _ReadBlob) -> _Diff:
    root = view.settings.drive
    diff = _Diff(added={}, removed={})
    for file, (old_blob, new_blob) in commit.files.items():
        is_hidden = "/." in f"/{file}"
        if not is_notes_name(file) or is_hidden or "\n" in file:
            continue
        path = root / file
        before = Document(str(path), read_blob(old_blob).decode(errors="replace"))
        new_data = read_blob(new_blob) if new_blob else _read_from_disk(path)
        after = Document(str(path), new_data.decode(errors="replace"))
        pieces = _changed_secret_pieces(before, after)
        old = _FileVersion(view, Location(root, file, Scope.read(before.fields)), pieces)
        new = _FileVersion(view, Location(root, file, Scope.read(after.fields)), pieces)

        added = after.notes_missing_from(before)
        for note in added:
            diff.added[new.location.id_of(note)] = _ChangedNote(new, note)
        removed = before.notes_missing_from(after)
        is_only_change = commit.ids and len(removed) == 1 and not added
        versions = (before, after) if is_only_change else None
        for note in removed:
            diff.removed[old.location.id_of(note)] = _ChangedNote(old, note, versions)
    return diff


def _changed_secret_pieces(before: Document, after: Document) -> dict[str, str]:
    """Return the pieces of secrets in the blocks that only one of two versions has."""
    changed = set(before.blocks) ^ set(after.blocks)
    return secret_pieces(block for block in (*before.blocks, *after.blocks) if block in changed)


def _commit_events(commit: _Commit, diff: _Diff, removals_only: bool) -> Iterator[Event]:
    """Yield a commit's additions and moves, last first, and then its removals."""
    # Anyone who can push can write these fields.
    action = _if_it_passes(commit.action or "edit")
    by = _if_it_passes(commit.by)
    author = _if_it_passes(commit.author)
    if author == DEFAULT_AUTHOR:
        author = ""
    event = partial(Event, time=commit.time, by=by, revision=commit.revision, author=author)

    if not removals_only:
        for entry_id, added in reversed(diff.added.items()):
            before = diff.removed.get(entry_id)
            is_move = before is not None and before.note.content == added.note.content
            yield event(action="move" if is_move else action, entry=added.entry(), is_removal=False)
    successors = {added.note.supersedes: entry_id for entry_id, added in diff.added.items()}
    for entry_id, removed in diff.removed.items():
        if entry_id not in diff.added:
            entry = removed.entry()._replace(superseded_by=successors.get(entry_id, ""))
            yield event(action=action, entry=entry, is_removal=True, versions=removed.versions)


def _if_it_passes(text: str) -> str:
    """Return the text if it passes the gate, or else an empty one."""
    return text if screen(text).ok else ""


def _read_from_disk(path: Path) -> bytes:
    if path.is_file() and not path.is_symlink():
        return path.read_bytes()
    return b""
