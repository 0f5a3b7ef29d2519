"""Turning an edit into lines of the drive: which file takes an entry, and where in it."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from afterwit.memory.model.drive_format import ENTRY_POINT_SIZE, commit_message, slug, summary_of
from afterwit.memory.model.entry import Edit, Entry, Location
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.read.view import View
from afterwit.memory.storage import drive, links, sources
from afterwit.memory.storage.drive import Edits
from afterwit.notes import front_matter, markdown, outline
from afterwit.notes.document import Document
from afterwit.notes.folder import entry_point, is_entry_point
from afterwit.notes.note import Note, is_notes_name

# Past this size a new file is begun, since git stores a file whole at each commit.
_FILE_SIZE = 500_000


def apply(
    view: View, edit: Edit, *, restoring: tuple[Document, Document] | None = None
) -> Location:
    """Make one commit of an edit. `restoring` is a file before and after a removal, to undo exactly if it still can."""
    subject = edit.new or edit.old[0]
    with drive.change(subject.location.store) as change:
        _init_if_new(change)
        location, pending = subject.location, edit.new
        for file, old in {old.location.file: old for old in edit.old}.items():
            in_place = pending if pending and pending.location.file == file else None
            before = change.read(file)
            after = before.replacing(old.id, in_place.note if in_place else None)
            change.write(file, after)
            pending = None if in_place and after.text != before.text else pending
        if pending:
            location = _with_file(change, view.files_in(change.root), pending.location)
            document = change.read(location.file)
            is_untouched = restoring and restoring[1].text == document.text
            change.write(
                location.file,
                restoring[0]
                if restoring and is_untouched
                else _with_entry(document, pending, location),
            )
        _keep_up(change, view)
        links.update(change, location.file)
        change.commit(_message(edit, subject))
        return location


def add_all(view: View, entries: Sequence[Entry], by: str, subject: str) -> None:
    """Make one commit of many new entries. None goes to the entry point, which other tools load whole."""
    waiting: dict[Scope, deque[str]] = defaultdict(deque)
    for entry in entries:
        waiting[entry.location.scope].append(entry.note.render())
    with drive.change(view.settings.drive) as change:
        _init_if_new(change)
        for scope, lines in waiting.items():
            _fill(
                change,
                _candidates(change, view.files_in(change.root), scope),
                Location(change.root, scope=scope),
                lines,
            )
        links.update(change, *filter(is_notes_name, change.written))
        # As a `retain`, the commit is known to remove nothing, so a search for removals need not open it.
        change.commit(commit_message(subject, "retain", by, (entry.id for entry in entries)))


def append(change: Edits, location: Location, notes: Sequence[Note]) -> None:
    """To that file, or when it is full or another scope's, to one with a number after its name."""
    lines = deque(note.render() for note in notes)
    _fill(change, _numbered(location.file.removesuffix(".md")), location, lines)


def place(change: Edits, known: Sequence[IndexedFile], entry: Entry) -> Location:
    """Add an entry to the file that `retain` would choose."""
    location = _with_file(change, known, entry.location)
    change.write(location.file, _with_entry(change.read(location.file), entry, location))
    return location


def init_drive(view: View) -> str:
    """Make the drive, if there is none. Returns its revision."""
    with drive.change(view.settings.drive) as change:
        _init_if_new(change)
        change.commit("Begin the memory")
    view.refresh()
    return change.git.head()


def prepare(view: View, location: Location) -> Path:
    """The file that takes this scope's entries, made and committed as it stands."""
    with drive.change(view.settings.drive) as change:
        _init_if_new(change)
        file = _with_file(change, view.files_in(change.root), location).file
        change.write(file, change.read(file))
        links.update(change, file)
        change.commit(f"Add {file}")
        return change.root / file


def _init_if_new(change: Edits) -> None:
    if change.is_new:
        for file, text in (
            (sources.FORMAT_FILE, f"{sources.FORMAT}\n"),
            (".gitattributes", "* -text\n"),
        ):
            change.write(
                file, change.read(file) if change.read(file).text else Document(file, text)
            )
    name = entry_point(change.root).name
    if not (change.root / name).exists():
        change.write(name, Document(str(change.root / name), "# Memory\n\n## Index\n"))


def _with_file(change: Edits, known: Sequence[IndexedFile], wanted: Location) -> Location:
    """The location with a file that exists in this change, and has the right scope."""
    scope = wanted.scope
    if wanted.file and (
        not (named := change.read(wanted.file)).text or named.workspace == scope.workspace
    ):
        file = wanted.file
    else:
        file = next(
            file for file in _candidates(change, known, scope) if _has_room(change, file, scope)
        )
    if not (document := change.read(file)).text:
        change.write(file, _begun(document, wanted, file))
    return wanted._replace(file=file)


def _fill(change: Edits, files: Iterator[str], wanted: Location, lines: deque[str]) -> None:
    """Move the lines into as many of the files as they need."""
    scope = wanted.scope
    while lines:
        file = next(files)
        if (
            is_entry_point(file)
            or not _has_room(change, file, scope)
            or _lends_context(change.read(file))
        ):
            continue
        if not (document := change.read(file)).text:
            document = _begun(document, wanted, file)
        room, taken = _FILE_SIZE - len(document.text), []
        while lines and room > 0:
            taken.append(lines.popleft())
            room -= len(taken[-1]) + len("- \n")
        change.write(file, document.with_bullets(*taken))


def _lends_context(document: Document) -> bool:
    """Whether a bullet with no `by`, put at the end, would be read as standing under a heading or a lead-in."""
    *_, last = outline.notes_with_parents(document.with_bullets("next").blocks)
    return bool(last.above)


def _begun(empty: Document, wanted: Location, file: str) -> Document:
    scope = wanted.scope
    title = (
        scope.name
        if scope != GLOBAL and not wanted.file and slug(scope) != "project"
        else Path(file).stem
    )
    return Document(empty.name, f"{front_matter.render(scope.front_matter)}# {title}\n")


def _candidates(change: Edits, known: Sequence[IndexedFile], scope: Scope) -> Iterator[str]:
    if scope == GLOBAL:
        yield entry_point(change.root).name
    else:
        own = [f.location.file for f in known if f.location.scope == scope and f.size < _FILE_SIZE]
        yield from (
            file for file in own if re.fullmatch("projects/[^/]*", file) and not path_reasons(file)
        )
    stem = "global" if scope == GLOBAL else f"projects/{slug(scope)}"
    taken = {
        f.location.file.lower()
        for f in known
        if f.problem or f.size >= _FILE_SIZE or f.location.scope != scope
    }
    yield from (name for name in _numbered(stem) if name not in taken)


def _numbered(stem: str) -> Iterator[str]:
    return (f"{stem}.md" if number == 1 else f"{stem}-{number}.md" for number in itertools.count(1))


def _has_room(change: Edits, file: str, scope: Scope) -> bool:
    document = change.read(file)
    limit = ENTRY_POINT_SIZE + links.size(document) if is_entry_point(file) else _FILE_SIZE
    return not document.text or (
        Scope.read(document.fields) == scope and len(document.text) < limit
    )


def _with_entry(document: Document, entry: Entry, location: Location) -> Document:
    section = (
        markdown.section_lines(document.body, "index") if is_entry_point(location.file) else None
    )
    return document.with_bullets(entry.note.render(), before_line=section[0] if section else None)


def _keep_up(change: Edits, view: View) -> None:
    """Record the remote or first commit that the project has gained since its files were begun."""
    for location in (
        file.location for file in view.reachable if file.location.store == change.root
    ):
        if (
            view.project
            and location.scope != GLOBAL
            and (now := location.scope.kept_up_with(view.project))
        ):
            for key in ("remote", "commit"):
                if getattr(now, key) != getattr(location.scope, key):
                    change.write(
                        location.file, change.read(location.file).with_field(key, getattr(now, key))
                    )


def _message(edit: Edit, subject: Entry) -> str:
    # Held text stays out of the subject, which any agent may read with `git log`.
    summary = subject.note.content if edit.new and not subject.reasons else subject.id
    # A line with a secret is recorded in its masked form, which has an id of its own.
    ids = dict.fromkeys(
        i for entry in (subject, *edit.old) for i in (entry.id, entry.location.id_of(entry.note))
    )
    return commit_message(f"{edit.action}: {summary_of(summary)}", edit.action, edit.by, ids)
