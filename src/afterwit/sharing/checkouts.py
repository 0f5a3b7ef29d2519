"""Giving a session its checkout, and syncing that with the drive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.hosts import sessions
from afterwit.memory import policy
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.entry import Entry
from afterwit.memory.service import Memory
from afterwit.notes import file_merge
from afterwit.provenance import trace
from afterwit.screen.gate import screen
from afterwit.sharing import populate
from afterwit.sharing.checkout import REFUSED, Checkout, Record
from afterwit.system import files
from afterwit.system.errors import BadInput, Clash, NothingToDo

_CLASHES_SHOWN = 10


class Synced(NamedTuple):
    path: Path
    revision: str
    added: Sequence[Entry] = ()
    held: Sequence[Entry] = ()
    kept: Sequence[str] = ()

    @property
    def notice(self) -> str:
        held = "; ".join(
            f"{entry.id} is {entry.status.value} ({', '.join(entry.reasons)})"
            for entry in self.held[:10]
        )
        notices = (
            held
            and f"Held for the user's `afterwit review`, and taken out of the checkout: {held}.",
            (kept := ", ".join(self.kept[:10]))
            and f"The user's entries stay, unless you `retract` them: {kept}.",
        )
        return " ".join(filter(None, notices))

    def as_json(self) -> dict[str, object]:
        lists = {
            "added": [entry.id for entry in self.added],
            "held": [entry.as_json() for entry in self.held],
        }
        extras = {key: value for key, value in {**lists, "notice": self.notice}.items() if value}
        return {"path": str(self.path), "revision": self.revision, **extras}


def check_out(memory: Memory, session: str) -> Synced:
    """Asking again brings it up to date, except for the files that the session has changed."""
    checkout = _checkout(memory, session)
    root = str(memory.project.root) if memory.project else ""
    with checkout.locked(), memory.batch() as batch:
        record = checkout.record()
        if not (record and checkout.path.is_dir()):
            checkout.remove()
            files.private_folder(checkout.path)
            record = Record(session, str(memory.settings.drive), root, [], {})
        checkout.recover()
        revision = batch.init_drive()
        owners = [*dict.fromkeys([*record.owners, *_owners(memory.settings.home, session, root)])]
        checkout.save(record := record._replace(project=root, owners=owners))
        checkout.save(populate.refresh(checkout, batch.snapshot, record))
    return Synced(checkout.path, revision)


def exists(memory: Memory, session: str) -> bool:
    return bool(_checkout(memory, session).record())


def sync(memory: Memory, session: str) -> Synced:
    """Merge a checkout's edits into the drive, and bring the checkout up to date."""
    checkout = _checkout(memory, session)
    with checkout.locked():
        record = _ready_record(checkout, session)
        project = Workspace(Path(record.project)) if record.project else None
        memory = Memory(memory.settings, project, memory.actor)
        names = checkout.changed()
        base, edited = checkout.versions(names)
        tracer = trace.tracer_for(memory.settings, record.owners, record.project)
        writer = record.owners[0] if len(record.owners) == 1 else session
        edits = memory.examine_edits(writer, base, edited, tracer)
        new_ids = edits.new_ids
        if new_ids:  # For the next sync, in case this one is killed once it has landed.
            checkout.save(record._replace(passed=[*record.passed, *new_ids]))
        with memory.batch() as batch:
            merge = batch.merge(
                edits, record.given, set(record.passed), lambda some: checkout.versions(some)[0]
            )
            _keep_refused(checkout, names, edited, merge.clashes)
            record = record._replace(given=record.given | dict.fromkeys(names, "synced"))
            checkout.save(record)
            for name in names:
                checkout.settle(name, edited.get(name))
            checkout.save(populate.refresh(checkout, batch.snapshot, record))
    held = [policy.shown_to(AGENT, entry) for entry in merge.held]
    synced = Synced(checkout.path, merge.revision, merge.added, held, merge.kept)
    if merge.clashes:
        raise Clash(f"{_explained(merge.clashes, checkout.path)} {synced.notice}".strip())
    return synced


def _ready_record(checkout: Checkout, session: str) -> Record:
    """Return the record of a checkout that can be synced."""
    record = checkout.record()
    if not record or not checkout.path.is_dir():
        raise NothingToDo(f"The session {session!r} has no checkout. Ask for one with `checkout`.")
    checkout.recover()
    for link in checkout.links():
        path = checkout.path / link
        raise BadInput(f"{path} is a link, and the drive takes none. Remove it, then sync.")
    return record


def _keep_refused(
    checkout: Checkout,
    names: Sequence[str],
    edited: Mapping[str, bytes],
    clashes: Sequence[file_merge.Clash],
) -> None:
    """Save the session's version of each file with a clash, in place of earlier ones."""
    folder = checkout.path / REFUSED
    for name in names:
        (folder / name).unlink(missing_ok=True)
    for name in {clash.file for clash in clashes}:
        refused = "".join(f"{clash.refused}\n" for clash in clashes if clash.file == name)
        files.replace(folder / name, edited.get(name, refused.encode()))


def _explained(clashes: Sequence[file_merge.Clash], path: Path) -> str:
    def line(clash: file_merge.Clash) -> str:
        current = clash.current[:2000]
        now = f"now reads “{current}”" if current else "has been removed or moved"
        return f"In {clash.file}, what you changed to “{clash.refused[:2000]}” {now}."

    return (
        f"{' '.join(map(line, clashes[:_CLASHES_SHOWN]))} Another writer was first, so {len(clashes)} edit(s) were "
        f"refused; all else is synced. The checkout has the current text, and your version is in {path / REFUSED}. "
        "Redo what still applies, then sync."
    )


def _checkout(memory: Memory, session: str) -> Checkout:
    if not 0 < len(session.strip()) <= 150 or not session.isprintable() or not screen(session).ok:
        raise BadInput("A session needs a short, plain name, such as its id or `cache-agent`.")
    return Checkout.of(memory.settings.home, memory.settings.drive, session)


def _owners(home: Path, session: str, root: str) -> list[str]:
    recent = sessions.known(home, trace.LONGEST_TURN)
    named = [each.name for each in recent if sessions.is_named(each.name, session)]
    return named or [each.name for each in recent if each.is_open and each.root == root]
