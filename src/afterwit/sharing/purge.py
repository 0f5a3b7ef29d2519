"""Purging an entry: from the memory, from the copies that lie beside it, and from the remotes."""

from __future__ import annotations

from collections.abc import Collection

from afterwit.history import removing
from afterwit.memory.drives import Drives
from afterwit.memory.model.reports import Purge
from afterwit.memory.service import Memory
from afterwit.notes.folder import is_notes_name
from afterwit.provenance import recheck
from afterwit.sharing.checkout import Checkout
from afterwit.system import error_log, files
from afterwit.system.errors import RemoteHasPurgedText

_AFTER_THE_PUSH = (
    "The server keeps the old commits until it collects its garbage. In a bare repository of your "
    "own, run `git reflog expire --expire=now --all` and `git gc --prune=now`; on a forge, ask its "
    "support, or make the repository anew. After the push, other machines erase the text at their "
    "next sync."
)
_NOT_SYNCED = (
    "A remote could not be synced, and may still have the text. Run `afterwit sync`: it says why, "
    "or gives the command that replaces the remote's history."
)
_WHAT_STAYS = (
    "If it was a secret, rotate it. Your agent's own transcripts, and the checkpoints of any file "
    "that had the text, still have it."
)


def purge(memory: Memory, entry_id: str) -> Purge:
    """Remove an entry's text for good, and say what is left for the user to do."""
    with memory.purging(entry_id) as result:
        rows = [source.removeprefix("session:") for source in result.sources if "#" in source]
        removing.remove(memory.settings, rows=rows, texts=result.signs)
        erase_copies(memory, result.tombstones)
    steps = []
    if result.similar:
        steps.append(
            "These entries, present or past, read like it or have a code from it, and stay: "
            f"{', '.join(result.similar)}. See each with `afterwit why ID`; purge it if need be."
        )
    steps += result.steps
    commands = list(result.push_commands)
    steps += (
        f"A remote still has it. Before any `git pull`, run:\n    {each}" for each in commands
    )
    drives = Drives(memory)
    for failure in drives.sync_each():
        if isinstance(failure, RemoteHasPurgedText):
            commands.append(failure.command)
            steps.append(str(failure))
        else:
            steps.append(_NOT_SYNCED)
    if drives.purged:
        erase_copies(memory, drives.purged)
    if commands:
        steps.append(_AFTER_THE_PUSH)
    return result._replace(steps=[*steps, _WHAT_STAYS], push_commands=commands)


def erase_copies(memory: Memory, tombstones: Collection[str]) -> None:
    """Erase purged notes in the checkouts and history, and delete the files that may quote them."""
    home = memory.settings.home
    for checkout in Checkout.all(home):
        with checkout.locked():
            checkout.recover()
            for file in checkout.folder.rglob("*"):
                if is_notes_name(file.name) and file.is_file() and not file.is_symlink():
                    memory.erase_in_copy(file, tombstones)
                elif memory.holds_a_purged_text(file, tombstones):
                    files.remove(file)
            record = checkout.record()
            if record:
                checkout.save(record._replace(news=""))
    log = error_log.log_file(home)
    for file in home.glob(f"{log.name}*"):
        files.remove(file, missing_ok=True)

    def was_purged(text: str) -> bool:
        return memory.was_purged(text, tombstones)

    recheck.forget(home, was_purged)
    quoted = removing.sentences_where(home, was_purged)
    if quoted:
        removing.remove(memory.settings, texts=quoted)
    files.remove_tree(home / "cache" / "tasks")  # A dream's, which it makes again.
