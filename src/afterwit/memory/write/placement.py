"""Turning an edit into lines of the drive: which file takes an entry, and where in it."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from afterwit.memory.model import file_faults
from afterwit.memory.model.drive_format import ENTRY_POINT_SIZE, commit_message, slug, summary_of
from afterwit.memory.model.entry import Edit, Entry
from afterwit.memory.model.location import Location
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.model.screening import path_reasons
from afterwit.memory.read.view import View
from afterwit.memory.storage import drive, links, sources
from afterwit.memory.storage.drive import Edits
from afterwit.notes import front_matter, markdown, outline, procedure
from afterwit.notes.document import Document
from afterwit.notes.folder import entry_point, is_entry_point, is_notes_name
from afterwit.notes.note import Note
from afterwit.system.errors import BadFile

# Past this size a new file is begun, since git stores a file whole at each commit.
_MAX_FILE_SIZE = 500_000
_FILES_OF_A_NEW_DRIVE = {sources.FORMAT_FILE: f"{sources.FORMAT}\n", ".gitattributes": "* -text\n"}


def apply(
    view: View, edit: Edit, *, restoring: tuple[Document, Document] | None = None
) -> Location:
    """Make one commit of an edit, and return the location of its entry.

    `restoring` is a file before and after the removal that this edit takes back. If the file has
    not changed since, it gets back the very bytes that it had.
    """
    entry = edit.new or edit.old[0]
    with drive.change(entry.location.store) as change:
        _init_if_new(change)
        location = entry.location
        is_placed = _replace_old_copies(change, edit)
        if edit.new and not is_placed:
            location = _choose_file(change, view.files_in(change.root), edit.new.location)
            is_back = _undo_removal(change, location.file, restoring)
            if not is_back and not _fill_mark(change, location.file, edit.new):
                _add_bullet(change, location.file, edit.new)
        _update_texts(change, view, edit)
        _update_scopes(change, view)
        links.update(change, location.file)
        change.commit(_message(edit, entry))
        return location


def apply_to_texts(view: View, edit: Edit) -> None:
    """Commit only the files of several lines that an edit of project notes adds or removes."""
    removes_one = any(old.text_file and old.text_file != old.location.path for old in edit.old)
    if not (removes_one or (edit.new and edit.new.text)):
        return
    with drive.change(view.settings.drive) as change:
        _init_if_new(change)
        _update_texts(change, view, edit)
        change.commit(commit_message(f"{edit.action}: a project note's text", "text", edit.by))


def add_all(
    view: View, entries: Sequence[Entry], by: str, subject: str, replaced: Sequence[Entry]
) -> None:
    """Make one commit of many new entries, and of the removal of those that they replace.

    None goes to the entry point, which other tools load whole.
    """
    lines_by_scope: dict[Scope, deque[str]] = defaultdict(deque)
    for entry in entries:
        lines_by_scope[entry.location.scope].append(entry.note.render())
    with drive.change(view.settings.drive) as change:
        _init_if_new(change)
        indexed = view.files_in(change.root)
        replaced_ids = {old.id for old in replaced}
        for file in {old.location.file for old in replaced}:
            change.write(file, change.read(file).without(replaced_ids))
        for entry in entries:
            _add_text(change, entry)
        for scope, lines in lines_by_scope.items():
            files = _candidate_files(change, indexed, scope)
            _fill_files(change, files, Location(change.root, scope=scope), lines)
        links.update(change, *filter(is_notes_name, change.written))
        # A `retain` is known to remove nothing, so a search for removals need not open the commit.
        action = "import" if replaced else "retain"
        ids = (entry.id for entry in (*entries, *replaced))
        change.commit(commit_message(subject, action, by, ids))


def append(change: Edits, location: Location, notes: Sequence[Note]) -> None:
    """Add notes to a file. If it is full or another scope's, use one with a number in its name."""
    lines = deque(note.render() for note in notes)
    _fill_files(change, _numbered_files(location.file.removesuffix(".md")), location, lines)


def place(change: Edits, indexed: Sequence[IndexedFile], entry: Entry) -> Location:
    """Add an entry to the file that `retain` would choose, and return where it is."""
    location = _choose_file(change, indexed, entry.location)
    _add_bullet(change, location.file, entry)
    _add_text(change, entry)
    return location


def init_drive(view: View) -> str:
    """Make the drive, if there is none. Returns its revision."""
    with drive.change(view.settings.drive) as change:
        _init_if_new(change)
        change.commit("Begin the memory")
    view.refresh()
    return change.git.head()


def prepare(view: View, location: Location) -> Path:
    """Return the file that takes this location's entries, made and committed as it stands."""
    with drive.change(view.settings.drive) as change:
        _init_if_new(change)
        file = _choose_file(change, view.files_in(change.root), location).file
        change.write(file, change.read(file))
        links.update(change, file)
        change.commit(f"Add {file}")
        return change.root / file


def _init_if_new(change: Edits) -> None:
    """Add the files that a new drive needs, and the entry point if it is missing."""
    if change.is_new:
        for file, default_text in _FILES_OF_A_NEW_DRIVE.items():
            document = change.read(file)
            if not document.text:
                document = Document(file, default_text)
            change.write(file, document)
    name = entry_point(change.root).name
    if not (change.root / name).exists():
        change.write(name, Document(str(change.root / name), "# Memory\n\n## Index\n"))


def _replace_old_copies(change: Edits, edit: Edit) -> bool:
    """Remove an edit's old entry from each file. In the new entry's file, put that in its place.

    Returns whether the new entry was placed.
    """
    is_placed = False
    old_ids = {old.location.file: old.id for old in edit.old}
    for file, old_id in old_ids.items():
        before = change.read(file)
        if edit.new and edit.new.location.file == file:
            after = before.replacing(old_id, edit.new.note)
            is_placed = after.text != before.text
        else:
            after = before.replacing(old_id, None)
        change.write(file, after)
    return is_placed


def _undo_removal(change: Edits, file: str, versions: tuple[Document, Document] | None) -> bool:
    """Put a file back as it was before a removal, if it is unchanged since. Returns whether so."""
    if not versions:
        return False
    before, after = versions
    if change.read(file).text != after.text:
        return False
    change.write(file, before)
    return True


def _fill_mark(change: Edits, file: str, entry: Entry) -> bool:
    """Put an entry back above the notes that stood under it. Returns whether there are such."""
    before = change.read(file)
    note = entry.note
    if entry.context:  # It has them above it again.
        note = note.with_fields(under="", context="outline" if note.by else "")
    after = before.with_mark_filled(note)
    change.write(file, after)
    return after.text != before.text


def _update_texts(change: Edits, view: View, edit: Edit) -> None:
    """Write the file of a new entry of several lines, and remove those that no entry has left."""
    kept = ""
    if edit.new:
        kept = procedure.file_of(edit.new.note)
        _add_text(change, edit.new)
    leaving = {(old.id, old.location) for old in edit.old}
    for file in {procedure.file_of(old.note) for old in edit.old if old.text} - {kept}:
        lines = (
            line for line in view.linking_to(file) if view.drive_of(line.location) == change.root
        )
        is_unused = all((line.id, line.location) in leaving for line in lines)
        if is_unused and change.read(file).text:
            change.remove(file)


def _add_text(change: Edits, entry: Entry) -> None:
    """Write the file of an entry's lines. One that exists stays, since it may have been edited."""
    file = procedure.file_of(entry.note)
    if entry.text and file and not change.read(file).text:
        change.write(file, Document(str(change.root / file), f"{entry.text}\n"))


def _add_bullet(change: Edits, file: str, entry: Entry) -> None:
    """Add an entry at the end of a file, or just above the index of the entry point."""
    document = change.read(file)
    index_start = None
    if is_entry_point(file):
        index_lines = markdown.section_lines(document.body, "index")
        if index_lines:
            index_start, _ = index_lines
    change.write(file, document.with_bullets(entry.note.render(), before_line=index_start))


def _choose_file(change: Edits, indexed: Sequence[IndexedFile], wanted: Location) -> Location:
    """Return the location with a file of the right scope, which is begun if it does not exist."""
    scope = wanted.scope
    file = wanted.file
    for known in indexed:
        if known.problem and known.location.file == file:
            raise BadFile(f"{known.problem} Nothing was stored.")
    if not file or _is_of_another_workspace(change.read(file), scope):
        candidates = _candidate_files(change, indexed, scope)
        file = next(candidate for candidate in candidates if _has_room(change, candidate, scope))
    document = change.read(file)
    if not document.text:
        change.write(file, _new_file(document, wanted, file))
    return wanted._replace(file=file)


def _is_of_another_workspace(document: Document, scope: Scope) -> bool:
    return bool(document.text) and document.workspace != scope.workspace


def _fill_files(change: Edits, files: Iterator[str], wanted: Location, lines: deque[str]) -> None:
    """Move the lines into as many of the files as they need."""
    while lines:
        file = next(files)
        if is_entry_point(file) or not _has_room(change, file, wanted.scope):
            continue
        document = change.read(file)
        if _ends_under_a_parent(document):
            continue
        if not document.text:
            document = _new_file(document, wanted, file)
        room = _MAX_FILE_SIZE - len(document.text)
        bullets = []
        while lines and room > 0:
            line = lines.popleft()
            bullets.append(line)
            room -= len(line) + len("- \n")
        change.write(file, document.with_bullets(*bullets))


def _ends_under_a_parent(document: Document) -> bool:
    """Return whether a last bullet with no `by` would stand under a heading or a lead-in."""
    *_, last = outline.notes_with_parents(document.with_bullets("next").blocks)
    return bool(last.above)


def _new_file(empty: Document, wanted: Location, file: str) -> Document:
    """Return the front matter and title with which a file begins."""
    scope = wanted.scope
    is_named_for_project = scope != GLOBAL and not wanted.file and slug(scope) != "project"
    title = scope.name if is_named_for_project else Path(file).stem
    fields = scope.front_matter
    if scope == GLOBAL and file_faults.is_under_projects(file):
        fields = file_faults.GLOBAL_MARK
    return Document(empty.name, f"{front_matter.render(fields)}# {title}\n")


def _candidate_files(change: Edits, indexed: Sequence[IndexedFile], scope: Scope) -> Iterator[str]:
    """Yield the files that may take a scope's entries, best first and without end."""

    def can_take_more(file: IndexedFile) -> bool:
        return file.location.scope == scope and file.size < _MAX_FILE_SIZE and not file.problem

    if scope == GLOBAL:
        yield entry_point(change.root).name
        stem = "global"
    else:
        for file in filter(can_take_more, indexed):
            name = file.location.file
            if re.fullmatch("projects/[^/]*", name) and not path_reasons(name):
                yield name
        stem = f"projects/{slug(scope)}"
    unusable = {
        file.location.file.lower() for file in indexed if file.problem or not can_take_more(file)
    }
    yield from (name for name in _numbered_files(stem) if name not in unusable)


def _numbered_files(stem: str) -> Iterator[str]:
    """Yield `stem.md`, `stem-2.md`, `stem-3.md` and so on."""
    yield f"{stem}.md"
    for number in itertools.count(2):
        yield f"{stem}-{number}.md"


def _has_room(change: Edits, file: str, scope: Scope) -> bool:
    """Return whether a file is empty, or else is of this scope and not full."""
    document = change.read(file)
    if not document.text:
        return True
    max_size = _MAX_FILE_SIZE
    if is_entry_point(file):
        max_size = ENTRY_POINT_SIZE + links.index_size(document)
    return Scope.read(document.fields) == scope and len(document.text) < max_size


def _update_scopes(change: Edits, view: View) -> None:
    """Record the remote or first commit that the project has gained since its files were begun."""
    if not view.membership:
        return
    for indexed in view.reachable:
        location = indexed.location
        if location.store != change.root or location.scope == GLOBAL:
            continue
        scope = view.membership.brought_up_to_date(location.scope)
        file = location.file
        if scope.remote != location.scope.remote:
            change.write(file, change.read(file).with_field("remote", scope.remote))
        if scope.commit != location.scope.commit:
            change.write(file, change.read(file).with_field("commit", scope.commit))
        if scope.folder != location.scope.folder:
            change.write(file, change.read(file).with_field("folder", scope.folder))


def _message(edit: Edit, entry: Entry) -> str:
    """Return the commit message for an edit that is about this entry."""
    # Held text stays out of the subject, which any agent may read with `git log`.
    summary = entry.note.content if edit.new and not entry.reasons else entry.id
    ids = []
    for touched in (entry, *edit.old):
        # A line with a secret is recorded in its masked form, which has an id of its own.
        ids += [touched.id, touched.location.id_of(touched.note)]
    subject = f"{edit.action}: {summary_of(summary)}"
    return commit_message(subject, edit.action, edit.by, dict.fromkeys(ids))
