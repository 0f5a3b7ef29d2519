"""Taking a dream back, and keeping all that was written since."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from afterwit.dream import apply, journal
from afterwit.dream.journal import DreamCommit
from afterwit.memory import policy
from afterwit.memory.batch import Batch, FileEdits
from afterwit.memory.model.entry import Entry, Location, Status
from afterwit.memory.model.scope import Scope
from afterwit.memory.policy import Restricted
from afterwit.memory.service import Memory
from afterwit.memory.snapshot import Snapshot
from afterwit.notes import tree_merge, units
from afterwit.notes.document import Document
from afterwit.notes.note import LINK, Note, is_notes_name
from afterwit.system.git import Git

Files = dict[str, bytes]


class _Versions(NamedTuple):
    """The notes files that a dream changed, or that have changed since."""

    before: Files
    after: Files
    now: Files


class _Line(NamedTuple):
    file: str
    scope: Scope
    id: str
    text: str


def revert(memory: Memory, dream: DreamCommit) -> str:
    """Commit a merge whose base is the dream, and whose other side is what came before it."""
    root = memory.settings.drive
    is_agent = memory.actor.is_agent
    with memory.batch() as batch:
        edits = FileEdits(batch.snapshot)
        versions = _versions(edits, dream)
        changed = _lines(versions.before) ^ _lines(versions.after)
        if not policy.reaches_every_project(memory.actor) and _any_elsewhere(
            batch.snapshot, changed
        ):
            memory.require(Restricted.REVERT_ELSEWHERE)
        unwanted = _unwanted(batch, dream, versions.now)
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
        spared.update(map(apply.file_id, _repaired(versions)))
        message = journal.revert_message(dream, sorted(spared), memory.actor.name)
        revision = batch.commit(edits, message)
        _settle_holds(batch, dream, ends_flags=not is_agent)
    return revision


def _versions(edits: FileEdits, dream: DreamCommit) -> _Versions:
    git = Git(edits.root)
    parent = f"{dream.revision}^"
    changes = git.changes(parent, dream.revision) + git.changes(dream.revision, "HEAD")
    paths = dict.fromkeys([*(change.path for change in changes), *git.uncommitted()])
    names = list(filter(is_notes_name, paths))
    with git.blobs() as blob:
        before = {name: blob(f"{parent}:{name}") for name in names}
        after = {name: blob(f"{dream.revision}:{name}") for name in names}
    now = {name: edits.read(name).text.encode() for name in names}
    return _Versions(*map(_existing, (before, after, now)))


def _existing(files: Files) -> Files:
    return {name: data for name, data in files.items() if data}


def _unwanted(batch: Batch, dream: DreamCommit, now: Files) -> set[str]:
    """Return the ids that must not come back, because a person has removed or held them since."""
    unwanted: set[str] = set()
    for survivor, merged in dream.merges.items():
        if not batch.snapshot.lines(survivor):
            unwanted.update(merged)
    unwanted -= {line.id for line in _lines(now)}
    for held in filter(None, map(batch.hold_of, dream.flagged)):
        if held.status is Status.RETRACTED:
            unwanted.add(held.id)
    return unwanted


def _settle_holds(batch: Batch, dream: DreamCommit, *, ends_flags: bool) -> None:
    for held in filter(None, map(batch.hold_of, dream.flagged)):
        if ends_flags and all(reason.startswith("dream:") for reason in held.reasons):
            batch.drop_hold(held)
    for held in filter(None, map(batch.hold_of, dream.proposed)):
        if held.status is Status.PROPOSED:
            batch.reject(held)


def _repaired(versions: _Versions) -> Iterator[str]:
    """Yield the files in which the dream changed links, other than to files that it made."""
    made = {name.removesuffix(".md") for name in versions.after.keys() - versions.before.keys()}
    for name in versions.before.keys() & versions.after.keys():
        if (_targets(versions.before[name]) ^ _targets(versions.after[name])) - made:
            yield name


def _targets(data: bytes) -> set[str]:
    return {link[1] for link in LINK.finditer(data.decode(errors="replace"))}


def _any_elsewhere(snapshot: Snapshot, lines: set[_Line]) -> bool:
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
