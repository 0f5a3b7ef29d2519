"""Joining two drives that began apart, whose merge has no base to show what was removed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from afterwit.memory.model.drive_format import commit_message
from afterwit.memory.storage import rewrite_history, sources
from afterwit.notes import excerpts, procedure
from afterwit.notes.document import Document
from afterwit.notes.folder import is_notes_name
from afterwit.notes.note import Note
from afterwit.system.git import Git, TreeEntry, is_a_file

_SUBJECT = "retract: what one of the joined drives had removed"


def without_removed(git: Git, merge: str, ours: str, theirs: str) -> str:
    """Return a commit after the merge that retracts what either side had removed, or the merge.

    It is a commit of its own because history, and so `restore`, does not look into merges.
    """
    our_notes = _by_id(_documents(git, ours).values())
    their_notes = _by_id(_documents(git, theirs).values())
    removed = _removed(git, ours, our_notes, their_notes)
    removed |= _removed(git, theirs, their_notes, our_notes)
    if not removed:
        return merge

    entries: dict[str, TreeEntry | None] = {}
    documents = _documents(git, merge)
    for path, document in documents.items():
        text = document.without(removed).text
        if text != document.text:
            blob = git.text("hash-object", "-w", "--stdin", stdin=text.encode())
            entries[path] = TreeEntry("100644", blob)
    notes = _by_id(documents.values())
    text_files = {procedure.file_of(note) for note in notes.values()}
    needed = {procedure.file_of(notes[entry_id]) for entry_id in notes.keys() - removed}
    entries.update(dict.fromkeys(text_files - needed - {""}))
    tree = git.build_tree(merge, entries, git.folder / sources.WORK_FOLDER)
    message = commit_message(_SUBJECT, "retract", "sync", sorted(removed))
    return git.with_identity().commit_tree(tree, [merge], message)


def _removed(git: Git, tip: str, own: Mapping[str, Note], others: Mapping[str, Note]) -> set[str]:
    """Return the ids of the other drive's notes that this one once had, and has no longer."""
    once_had: set[str] = set()
    for before, after in rewrite_history.notes_edits(git, tip):
        old, new = excerpts.differing(_document("", before), _document("", after))
        once_had.update(note.id_in(new.workspace) for note in new.notes_missing_from(old))
    gone = once_had.intersection(others) - own.keys()
    # If each drive replaced what the other has, neither would be left.
    return {entry_id for entry_id in gone if others[entry_id].supersedes not in own}


def _documents(git: Git, revision: str) -> dict[str, Document]:
    with git.blobs() as read:
        return {
            file.path: _document(file.path, read(file.new_blob))
            for file in git.changes("", revision)
            if is_notes_name(file.path) and is_a_file(file.new_mode)
        }


def _document(name: str, data: bytes) -> Document:
    """Return a notes file. One that is not UTF-8 has no entries, and so counts as empty."""
    try:
        return Document(name, data.decode())
    except UnicodeDecodeError:
        return Document(name, "")


def _by_id(documents: Iterable[Document]) -> dict[str, Note]:
    return {note.id_in(each.workspace): note for each in documents for note in each.notes()}
