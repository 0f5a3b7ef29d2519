"""Taking a dream back, and keeping all that was written since."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from afterwit.dream import journal, repair, sameness
from afterwit.dream.journal import DreamCommit
from afterwit.memory import policy
from afterwit.memory.batch import Batch, FileEdits
from afterwit.memory.model.entry import Entry, Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.scope import Scope
from afterwit.memory.policy import Restricted
from afterwit.memory.service import Memory
from afterwit.memory.snapshot import Snapshot
from afterwit.notes import tree_merge, units
from afterwit.notes.document import Document
from afterwit.notes.folder import is_notes_name
from afterwit.notes.note import LINK, Note
from afterwit.system.errors import Changed
from afterwit.system.git import Git

Files = dict[str, bytes]  # The contents of each, by its name.


class _Versions(NamedTuple):
    """The notes files that a dream changed, or that have changed since."""

    before: Files  # Just before the dream.
    after: Files  # Just after it.
    now: Files


class _Line(NamedTuple):
    """An entry's line in one version of a file."""

    file: str
    scope: Scope
    id: str
    text: str


def revert(memory: Memory, dream: DreamCommit) -> str:
    """Take back one commit of a dream, and return the revision that does so.

    It is a three-way merge whose base is the dream, and whose other side is what came before it.
    """
    root = memory.settings.drive
    is_agent = memory.actor.is_agent
    with memory.batch() as batch:
        reverted = {each.revision for each in journal.read(root).dreams if each.is_reverted}
        if dream.revision in reverted:
            raise Changed(f"The dream of {dream.day} has been taken back already.")
        edits = FileEdits(batch.snapshot)
        versions = _versions(edits, dream)
        changed = _lines(versions.before) ^ _lines(versions.after)
        is_confined = not policy.reaches_every_project(memory.actor)
        if is_confined and _any_out_of_reach(batch.snapshot, changed):
            memory.require(Restricted.REVERT_ELSEWHERE)
        unwanted = _unwanted_ids(batch, dream, versions)
        if is_agent:  # Only a person ends a hold.
            unwanted.update(dream.flagged)
        merged = tree_merge.merged(versions.after, versions.now, versions.before, is_live=False)
        for name in versions.now.keys() - merged.files.keys():
            edits.remove(name)
        for name, data in merged.files.items():
            text = units.without(Document(name, data.decode()), unwanted)
            if text.encode() != versions.now.get(name):
                edits.write(name, Document(str(root / name), text))
        spared = {line.id for line in changed}.union(dream.flagged, *dream.merges.values())
        spared.update(map(repair.file_id, _repaired_files(versions)))
        message = journal.revert_message(dream, sorted(spared), memory.actor.name)
        revision = batch.commit(edits, message)
        _settle_holds(batch, dream, ends_flags=not is_agent)
    return revision


def _versions(edits: FileEdits, dream: DreamCommit) -> _Versions:
    git = Git(edits.root)
    parent = f"{dream.revision}^"
    changes = git.changes(parent, dream.revision) + git.changes(dream.revision, "HEAD")
    paths = [change.path for change in changes]
    paths.extend(git.uncommitted())
    names = list(filter(is_notes_name, dict.fromkeys(paths)))
    with git.blobs() as blob:
        before = {name: blob(f"{parent}:{name}") for name in names}
        after = {name: blob(f"{dream.revision}:{name}") for name in names}
    now = {name: edits.read(name).text.encode() for name in names}
    return _Versions(_existing(before), _existing(after), _existing(now))


def _existing(files: Files) -> Files:
    return {name: data for name, data in files.items() if data}


def _unwanted_ids(batch: Batch, dream: DreamCommit, versions: _Versions) -> set[str]:
    """Return the ids that must not come back, because a person has removed or held them since."""
    unwanted: set[str] = set()
    for survivor, merged in dream.merges.items():
        if not batch.snapshot.lines(survivor):
            unwanted.update(merged)
    standing = {line.id for line in _lines(versions.now)}
    gone_since = {_meaning(line) for line in _lines(versions.after) if line.id not in standing}
    unwanted.update(line.id for line in _lines(versions.before) if _meaning(line) in gone_since)
    unwanted -= standing
    for held in filter(None, map(batch.hold_of, dream.flagged)):
        if held.status is Status.RETRACTED:
            unwanted.add(held.id)
    return unwanted


def _meaning(line: _Line) -> tuple[str, tuple[str, ...]]:
    """Return what a line has in common with its plain duplicates."""
    return line.scope.workspace, sameness.wording(Note.parse(line.text).content)


def _settle_holds(batch: Batch, dream: DreamCommit, *, ends_flags: bool) -> None:
    """Reject what a dream proposed, and with `ends_flags` release what it flagged."""
    for held in filter(None, map(batch.hold_of, dream.flagged)):
        if ends_flags and all(reason.startswith("dream:") for reason in held.reasons):
            batch.drop_hold(held)
    for held in filter(None, map(batch.hold_of, dream.proposed)):
        if held.status is Status.PROPOSED:
            batch.reject(held)


def _repaired_files(versions: _Versions) -> Iterator[str]:
    """Yield the files in which the dream changed links, other than to files that it made."""
    made = {name.removesuffix(".md") for name in versions.after.keys() - versions.before.keys()}
    for name in versions.before.keys() & versions.after.keys():
        changed = _link_targets(versions.before[name]) ^ _link_targets(versions.after[name])
        if changed - made:
            yield name


def _link_targets(data: bytes) -> set[str]:
    return {link[1] for link in LINK.finditer(data.decode(errors="replace"))}


def _any_out_of_reach(snapshot: Snapshot, lines: set[_Line]) -> bool:
    """Return whether any of the lines belongs to another project."""
    places = {Location(snapshot.settings.drive, scope=line.scope) for line in lines}
    return not all(snapshot.is_in_reach(Entry("", Note(""), place)) for place in places)


def _lines(files: Files) -> set[_Line]:
    lines = set()
    for name, data in files.items():
        document = Document(name, data.decode(errors="replace"))
        scope = Scope.read(document.fields)
        for note in document.notes():
            lines.add(_Line(name, scope, note.id_in(scope.workspace), note.render()))
    return lines
