"""Merging a session's versions of some files with the drive's, in one commit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.drive_format import commit_message
from afterwit.memory.read.agent_files import passes_gate
from afterwit.memory.storage import drive, file_names, links
from afterwit.memory.write.edited_files import Versions
from afterwit.notes import tree_merge
from afterwit.notes.document import Document
from afterwit.notes.file_merge import Clash
from afterwit.notes.folder import is_entry_point, is_notes_name, walk
from afterwit.system.errors import ConcurrentWrite

_ATTEMPTS = 5
_MAX_SUBJECT_LENGTH = 100
_ReadGiven = Callable[[list[str]], dict[str, bytes]]


def merge(
    root: Path, versions: Versions, given: Mapping[str, str], read_given: _ReadGiven
) -> tuple[str, list[Clash]]:
    """Merge and commit. Returns the drive's revision afterwards, and the edits that were refused.

    `given` has the signature of each file when the session got it, and `read_given` returns those
    versions.
    """
    for _ in range(_ATTEMPTS - 1):
        with suppress(ConcurrentWrite):  # An editor, or the user's own git, does not take our lock.
            return _merge_once(root, versions, given, read_given)
    return _merge_once(root, versions, given, read_given)


def _merge_once(
    root: Path, versions: Versions, given: Mapping[str, str], read_given: _ReadGiven
) -> tuple[str, list[Clash]]:
    base, edited = versions
    names = sorted({*base, *edited})
    with drive.change(root) as change:
        if not names:
            return change.git.head(), []
        file_names.check_names(root, edited.keys() - base.keys())
        present = dict(walk(root, every_file=True))
        others = _possible_destinations(versions, given, present)
        untouched = read_given(others)
        current = {name: (root / name).read_bytes() for name in names + others if name in present}
        merged = tree_merge.merged(base | untouched, current, edited | untouched, is_live=True)
        for name in current.keys() - merged.files.keys():
            if not is_entry_point(name):
                change.remove(name)
        for name, data in merged.files.items():
            if data != current.get(name):
                change.write(name, Document(str(root / name), data.decode()))
        links.follow(change, merged.renamed)
        links.update(change, *filter(is_notes_name, merged.files.keys() - current.keys()))
        change.commit(_message(versions))
        return change.git.head(), [_screened(clash) for clash in merged.clashes]


def _possible_destinations(
    versions: Versions, given: Mapping[str, str], present: Mapping[str, str]
) -> list[str]:
    """Return the other files that have changed, to which an edited line may have moved.

    `given` and `present` have the files' signatures when the session got them, and at present.
    """
    base, edited = versions
    only_adds = all(
        set(data.splitlines()) <= set(edited.get(name, b"").splitlines())
        for name, data in base.items()
    )
    if only_adds and base.keys() <= present.keys():
        return []
    changed = [name for name in given if not given[name].startswith(present.get(name, "gone"))]
    new = [name for name in present if name not in given]
    return [name for name in changed + new if name not in base and name not in edited]


def _message(versions: Versions) -> str:
    names = ", ".join(sorted(versions.base.keys() | versions.edited.keys()))
    subject = f"sync: {names}"[:_MAX_SUBJECT_LENGTH]
    if _only_appends_bullets(versions):
        # As a `retain` with its ids, it need not be opened by a search of history for other ids.
        return commit_message(subject, "retain", AGENT.name, _new_ids(versions))
    return commit_message(subject, "sync", AGENT.name)


def _screened(clash: Clash) -> Clash:
    """Return a clash with the drive's text withheld, if that does not pass the gate."""
    if passes_gate(clash.current):
        return clash
    return clash._replace(current="(withheld)")


def _only_appends_bullets(versions: Versions) -> bool:
    """Return whether each file goes on, with a bullet, from where its base ends.

    Any other kind of line could run on from the last one, and so replace it.
    """
    return all(
        versions.edited.get(name, b"").startswith(data.rstrip(b"\n") + b"\n- ")
        for name, data in versions.base.items()
    )


def _new_ids(versions: Versions) -> list[str]:
    ids = []
    for name in filter(is_notes_name, versions.edited):
        after = Document(name, versions.edited[name].decode())
        before = Document(name, versions.base.get(name, b"").decode())
        ids += [note.id_in(after.workspace) for note in after.notes_missing_from(before)]
    return ids
