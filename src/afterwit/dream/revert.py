"""Taking a dream back, and keeping all that was written since."""

from __future__ import annotations

import re
from contextlib import suppress

from afterwit.dream import apply, journal
from afterwit.dream.journal import DreamCommit
from afterwit.memory.model.entry import Status
from afterwit.memory.service import Memory
from afterwit.memory.storage import drive
from afterwit.memory.write.writer import Writer
from afterwit.notes import tree_merge, units
from afterwit.notes.document import Document
from afterwit.notes.note import is_notes_name
from afterwit.system.errors import AfterwitError

_IDS = re.compile(r"^  [-=+>!] ([0-9a-f]{12})  ", re.MULTILINE)


def revert(memory: Memory, dream: DreamCommit) -> str:
    """A merge whose base is the dream, and whose other side is what came before it."""
    root = memory.settings.drive
    with memory.writing() as write, drive.change(root) as change:
        git = change.git
        dreamt = [each.path for each in git.changes(f"{dream.revision}^", dream.revision)]
        since = [*(each.path for each in git.changes(dream.revision, "HEAD")), *git.unsaved()]
        names = [n for n in dict.fromkeys((*dreamt, *since)) if is_notes_name(n)]
        with git.blobs() as blob:
            revisions = (dream.revision, f"{dream.revision}^")
            after, before = (
                {n: data for n in names if (data := blob(f"{each}:{n}"))} for each in revisions
            )
        now = {name: (root / name).read_bytes() for name in names if (root / name).is_file()}
        merged = tree_merge.merged(after, now, before, is_live=False).files
        unwanted = _of_withdrawn_merges(write, dream) - {entry_id for _, entry_id, _ in _lines(now)}
        unwanted.update(
            each for each in dream.flagged if (hold := write.lookup.hold(each)) and hold.retracted
        )
        if memory.actor.is_agent:  # Only a person ends a hold.
            unwanted.update(dream.flagged)
        merged = {
            name: units.without(Document(name, data.decode()), unwanted).encode()
            for name, data in merged.items()
        }
        for name in now.keys() - merged.keys():
            change.remove(name)
        for name, data in merged.items():
            if data != now.get(name):
                change.write(name, Document(str(root / name), data.decode()))
        repaired = map(apply.file_id, re.findall(r"^repair (.+?): ", dream.report, re.MULTILINE))
        spared = sorted(
            {entry_id for _, entry_id, _ in _lines(before) - _lines(after)}.union(
                repaired, _IDS.findall(dream.report)
            )
        )
        revision = change.commit_whole(journal.revert_message(dream, spared, memory.actor.name))
        for entry_id in () if memory.actor.is_agent else dream.flagged:
            hold = write.lookup.hold(entry_id)
            if hold and all(reason.startswith("dream:") for reason in hold.entry.reasons):
                write.view.held.drop(hold.entry)
        waiting = [hold for each in dream.proposed if (hold := write.lookup.hold(each))]
    for hold in waiting:
        with suppress(AfterwitError):
            if hold.current.status is Status.PROPOSED:
                memory.retract(hold.entry.id)
    return revision


def _of_withdrawn_merges(write: Writer, dream: DreamCommit) -> set[str]:
    """What has been retracted, replaced or held since must not come back as the entries that it was made from."""
    unwanted = set()
    for paragraph in (each for each in dream.paragraphs if each.startswith("merge")):
        if not any(
            write.view.copies(survivor)
            for survivor in re.findall(r"\n  [=+] ([0-9a-f]{12})", paragraph)
        ):
            unwanted.update(_IDS.findall(paragraph))
    return unwanted


def _lines(files: dict[str, bytes]) -> set[tuple[str, str, str]]:
    documents = (Document(name, data.decode(errors="replace")) for name, data in files.items())
    return {
        (each.name, note.id_in(each.workspace), note.render())
        for each in documents
        for note in each.notes()
    }
