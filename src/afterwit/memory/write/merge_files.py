"""Merging a session's versions of some files with the drive's, in one commit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.drive_format import commit_message
from afterwit.memory.read.agent_files import passes
from afterwit.memory.storage import drive, file_names, links
from afterwit.memory.write.edited_files import Versions
from afterwit.notes import tree_merge
from afterwit.notes.document import Document
from afterwit.notes.file_merge import Clash
from afterwit.notes.folder import is_entry_point, walk
from afterwit.notes.note import is_notes_name
from afterwit.system.errors import ConcurrentWrite

_ATTEMPTS = 5
_ReadGiven = Callable[[list[str]], dict[str, bytes]]


def merge(
    root: Path, versions: Versions, given: Mapping[str, str], read_given: _ReadGiven
) -> tuple[str, list[Clash]]:
    """Return the drive's revision after the merge, and the edits that were refused."""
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
        others = _possible_new_homes(versions, given, present)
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
        return change.git.head(), [_as_shown(clash) for clash in merged.clashes]


def _possible_new_homes(
    versions: Versions, given: Mapping[str, str], present: Mapping[str, str]
) -> list[str]:
    """Return the other files that have changed, to which an edited line may have moved."""
    base, edited = versions
    only_adds = all(
        set(data.splitlines()) <= set(edited.get(name, b"").splitlines())
        for name, data in base.items()
    )
    if only_adds and base.keys() <= present.keys():
        return []
    changed = [name for name in given if not given[name].startswith(present.get(name, "gone"))]
    changed += (name for name in present if name not in given)
    return [name for name in changed if name not in base and name not in edited]


def _message(versions: Versions) -> str:
    subject = f"sync: {', '.join(sorted({*versions.base, *versions.edited}))}"[:100]
    if _only_appends_bullets(*versions):
        # As a `retain` with its ids, it need not be opened by a search of history for other ids.
        return commit_message(subject, "retain", AGENT.name, _new_ids(*versions))
    return commit_message(subject, "sync", AGENT.name)


def _as_shown(clash: Clash) -> Clash:
    return clash if passes(clash.current) else clash._replace(current="(withheld)")


def _only_appends_bullets(base: dict[str, bytes], edited: dict[str, bytes]) -> bool:
    """Any other line could run on from the last, and so replace it."""
    return all(
        edited.get(name, b"").startswith(data.rstrip(b"\n") + b"\n- ")
        for name, data in base.items()
    )


def _new_ids(base: dict[str, bytes], edited: dict[str, bytes]) -> list[str]:
    pairs = (
        [Document(n, each.get(n, b"").decode()) for each in (edited, base)]
        for n in filter(is_notes_name, edited)
    )
    return [note.id_in(new.workspace) for new, old in pairs for note in new.notes_missing_from(old)]
