"""What was added and removed, read from git and from the project notes. It is never cached: forgotten means gone."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.model.entry import Entry, Location, Status
from afterwit.memory.model.event import Event
from afterwit.memory.model.note_context import NoteInContext, secret_pieces
from afterwit.memory.model.scope import Scope
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.read.view import View
from afterwit.notes import logbook
from afterwit.notes.document import Document
from afterwit.notes.note import Note, is_notes_name
from afterwit.screen.gate import screen
from afterwit.system.git import DEFAULT_AUTHOR, Git

_FIELDS = (
    "%H",
    "%ct",
    "%an",
    *(
        f"%(trailers:key=Afterwit-{key},valueonly,separator=%x20)"
        for key in ("Action", "By", "Entry")
    ),
)
_ONLY_ADD = ("retain", "restore")


class _Commit(NamedTuple):
    """Edits that are not committed yet are one too, with no revision."""

    revision: str
    time: str
    author: str
    action: str
    by: str
    ids: list[str]
    files: dict[str, tuple[str, str]]  # The names of each file's blob before and after.


class _Version(NamedTuple):
    """One file at one time."""

    view: View
    location: Location
    secret_pieces: dict[str, str]

    def entry(self, raw: Note) -> Entry:
        """History passes the gate like everything else. Its entries count as retracted until they are looked up."""
        note, reasons = NoteInContext(
            raw, inside=self.secret_pieces.get(raw.content, "")
        ).screened()
        if not self.location.in_project_notes:
            reasons += path_reasons(self.location.file, self.location.scope.workspace)
        reasons = () if note.digest in self.view.released else reasons
        return Entry(self.location.id_of(raw), note, self.location, Status.RETRACTED, reasons)


def drive_events(
    view: View, id_prefix: str = "", *, removals_only: bool = False, revision: str = ""
) -> Iterator[Event]:
    """Newest first. Our own commits say which entries they touch, so most need not be opened."""
    root = view.settings.drive
    if not (root / ".git" / "HEAD").exists() or not (git := Git(root)).head():
        return
    latest: dict[str, str] = {}
    held = set(view.quarantined)
    with git.blobs() as blob:
        for commit in _commits(git):
            held.update(
                i for i in commit.ids if latest.setdefault(i, commit.action) == "quarantine"
            )
            if revision and commit.revision != revision:
                continue
            if commit.ids and not any(entry_id.startswith(id_prefix) for entry_id in commit.ids):
                continue
            if not (removals_only and commit.action in _ONLY_ADD):
                events = (
                    _withheld(event, held) for event in _events(view, commit, blob, removals_only)
                )
                yield from (
                    e
                    for e in events
                    if e.entry.id.startswith(id_prefix) and (e.is_removal or not removals_only)
                )


def notes_events(view: View) -> Iterator[Event]:
    """Newest first within each file."""
    for location in (
        f.location for f in view.files if f.location.in_project_notes and not f.problem
    ):
        document = Document.load(location.store)
        lines, seen = (
            logbook.read(document),
            _Version(view, location, secret_pieces(document.blocks)),
        )
        held = logbook.quarantined(lines).union(view.quarantined)
        yield from (
            _withheld(event, held) for line in reversed(lines) for event in _line_events(line, seen)
        )


def _line_events(line: logbook.Line, version: _Version) -> Iterator[Event]:
    time, by = line.note.added, line.note.by if line.note.by in ("user", "agent") else ""
    added = version.entry(line.note) if line.is_entry else None
    action = "retract" if not added else "supersede" if line.withdrew else "retain"
    time = time if screen(time).ok else ""
    if added:
        yield Event(time, action, by, added, is_removal=False)
    if line.withdrew:
        old = version.entry(line.withdrew)._replace(superseded_by=added.id if added else "")
        yield Event(time, action, by, old, is_removal=True)


def _withheld(event: Event, held: set[str]) -> Event:
    """What someone quarantined passes the gate, and must not reach an agent by way of its history."""
    is_held = event.entry.id in held and not event.entry.reasons
    return event._replace(entry=event.entry._replace(reasons=("held",))) if is_held else event


def _commits(git: Git) -> Iterator[_Commit]:
    unsaved = git.text(
        "--no-optional-locks", "diff-index", "--name-only", "-z", "HEAD", "--"
    ).split("\0")
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    yield _Commit("", now, "", "", "", [], {file: (f"HEAD:{file}", "") for file in unsaved if file})

    options = (
        "--no-merges",
        "--date-order",
        "--root",
        "--raw",
        "-z",
        "--no-renames",
        "--no-abbrev",
        "--no-color",
    )
    output = git.run("log", *options, f"--format={'%x00'.join(_FIELDS)}", "HEAD", "--")
    words, at = output.decode(errors="replace").split("\0"), 0
    while at + len(_FIELDS) <= len(words):
        revision, seconds, author, action, by, ids = words[at : at + len(_FIELDS)]
        at += len(_FIELDS)
        files = {}
        while at < len(words) and words[at].lstrip().startswith(":"):
            _, _, before, after, _ = words[at].split()
            files[words[at + 1]] = (before, after)
            at += 2
        time = datetime.fromtimestamp(int(seconds or 0), timezone.utc).isoformat()
        yield _Commit(revision.strip(), time, author, action, by, ids.split(), files)


def _events(
    view: View, commit: _Commit, blob: Callable[[str], bytes], removals_only: bool
) -> Iterator[Event]:
    root = view.settings.drive
    # Screened only when they are given out: a dream may have moved a hundred thousand.
    added: dict[str, tuple[_Version, Note]] = {}
    removed: dict[str, tuple[_Version, Note, tuple[Document, Document] | None]] = {}
    for file, (old, new) in commit.files.items():
        if not is_notes_name(file) or "/." in f"/{file}" or "\n" in file:
            continue
        before = Document(str(root / file), blob(old).decode(errors="replace"))
        after = Document(
            before.name, (blob(new) if new else _on_disk(root / file)).decode(errors="replace")
        )
        came, went = after.notes_missing_from(before), before.notes_missing_from(after)
        changed = set(before.blocks) ^ set(after.blocks)
        pieces = secret_pieces(
            block for block in (*before.blocks, *after.blocks) if block in changed
        )
        now, then = (
            _Version(view, Location(root, file, Scope.read(each.fields)), pieces)
            for each in (after, before)
        )
        added.update((now.location.id_of(note), (now, note)) for note in came)
        versions = (before, after) if commit.ids and len(went) == 1 and not came else None
        removed.update((then.location.id_of(note), (then, note, versions)) for note in went)

    # Anyone who can push can write these fields.
    action, by, author = (
        text if screen(text).ok else ""
        for text in (commit.action or "edit", commit.by, commit.author)
    )
    author = "" if author == DEFAULT_AUTHOR else author
    successors = {note.supersedes: entry_id for entry_id, (_, note) in added.items()}
    for entry_id, (version, note) in reversed(added.items()) if not removals_only else ():
        done = "move" if entry_id in removed else action
        yield Event(commit.time, done, by, version.entry(note), False, commit.revision, author)
    for entry_id, (version, note, versions) in removed.items():
        if entry_id not in added:
            gone = version.entry(note)._replace(superseded_by=successors.get(entry_id, ""))
            yield Event(commit.time, action, by, gone, True, commit.revision, author, versions)


def _on_disk(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""
