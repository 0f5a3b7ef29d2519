"""Giving a session its checkout, and syncing that with the drive."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.hosts import sessions
from afterwit.memory import policy
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.draft import Draft
from afterwit.memory.model.entry import Entry
from afterwit.memory.service import Memory
from afterwit.notes import file_merge, front_matter
from afterwit.provenance import trace
from afterwit.screen.gate import screen
from afterwit.sharing import populate
from afterwit.sharing.checkout import REFUSED, Checkout, Record
from afterwit.system import files
from afterwit.system.errors import BadInput, Clash, NothingToDo

_MAX_LISTED = 10  # Of each kind of thing that a message lists.
_MAX_QUOTED_CHARACTERS = 2000
_MAX_NAME_LENGTH = 150


class Synced(NamedTuple):
    """A checkout's path, the drive's revision that it is at, and what became of its edits."""

    path: Path
    revision: str
    added: Sequence[Entry] = ()
    held: Sequence[Entry] = ()
    kept: Sequence[str] = ()  # The ids of the user's entries that the session deleted in vain.
    front_matter: str = ""  # What a new file must begin with, to be the project's.

    @property
    def notice(self) -> str:
        """What the agent should know of the edits that did not take effect. May be empty."""
        sentences = []
        if self.held:
            held = "; ".join(
                f"{entry.id} is {entry.status.value} ({', '.join(entry.reasons)})"
                for entry in self.held[:_MAX_LISTED]
            )
            sentences.append(
                f"Held for the user's `afterwit review`, and taken out of the checkout: {held}."
            )
        if self.kept:
            kept = ", ".join(self.kept[:_MAX_LISTED])
            sentences.append(f"The user's entries stay, unless you `retract` them: {kept}.")
        return " ".join(sentences)

    def as_json(self) -> dict[str, object]:
        data: dict[str, object] = {"path": str(self.path), "revision": self.revision}
        if self.front_matter:
            data["front_matter"] = self.front_matter
        if self.added:
            data["added"] = [entry.id for entry in self.added]
        if self.held:
            data["held"] = [entry.as_json() for entry in self.held]
        if self.notice:
            data["notice"] = self.notice
        return data


def check_out(memory: Memory, session: str) -> Synced:
    """Give a session its checkout.

    Asking again brings it up to date, except for the files that the session has changed.
    """
    checkout = _checkout_of(memory, session)
    root = str(memory.project.root) if memory.project else ""
    with checkout.locked(), memory.batch() as batch:
        record = checkout.record()
        if not (record and checkout.path.is_dir()):
            checkout.remove()
            files.private_folder(checkout.path)
            record = Record(session, str(memory.settings.drive), root, owners=[], given={})
        checkout.recover()
        revision = batch.init_drive()
        owners = record.owners + _likely_owners(memory.settings.home, session, root)
        record = record._replace(project=root, owners=list(dict.fromkeys(owners)))
        checkout.save(record)
        checkout.save(populate.refresh(checkout, batch.snapshot, record))
        scope = batch.snapshot.location_for(Draft("", to="drive")).scope
    return Synced(checkout.path, revision, front_matter=front_matter.render(scope.front_matter))


def exists(memory: Memory, session: str) -> bool:
    """Return whether a session has a checkout."""
    return bool(_checkout_of(memory, session).record())


def sync(memory: Memory, session: str) -> Synced:
    """Merge a checkout's edits into the drive, and bring the checkout up to date."""
    checkout = _checkout_of(memory, session)
    with checkout.locked():
        record = _ready_record(checkout, session)
        project = Workspace(Path(record.project)) if record.project else None
        memory = Memory(memory.settings, project, memory.actor)
        names = checkout.changed()
        base = checkout.base_files(names)
        edited = checkout.edited_files(names)
        tracer = trace.tracer_for(memory.settings, record.owners, record.project)
        writer = record.owners[0] if len(record.owners) == 1 else session
        edits = memory.examine_edits(writer, base, edited, tracer)
        new_ids = edits.new_ids
        if new_ids:  # For the next sync, in case this one is killed once it has landed.
            checkout.save(record._replace(passed=[*record.passed, *new_ids]))
        with memory.batch() as batch:
            merge = batch.merge(edits, record.given, set(record.passed), checkout.base_files)
            _keep_refused(checkout, names, edited, merge.clashes)
            record = record._replace(given=record.given | dict.fromkeys(names, "synced"))
            checkout.save(record)
            for name in names:
                checkout.settle(name, edited.get(name))
            checkout.save(populate.refresh(checkout, batch.snapshot, record))
    held = [policy.shown_to(AGENT, entry) for entry in merge.held]
    synced = Synced(checkout.path, merge.revision, merge.added, held, merge.kept)
    if merge.clashes:
        raise Clash(f"{_clash_message(merge.clashes, checkout.path)} {synced.notice}".strip())
    return synced


def _ready_record(checkout: Checkout, session: str) -> Record:
    """Return the record of a checkout that can be synced."""
    record = checkout.record()
    if not record or not checkout.path.is_dir():
        raise NothingToDo(f"The session {session!r} has no checkout. Ask for one with `checkout`.")
    checkout.recover()
    links = checkout.links()
    if links:
        path = checkout.path / links[0]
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


def _clash_message(clashes: Sequence[file_merge.Clash], path: Path) -> str:
    listed = " ".join(_describe_clash(clash) for clash in clashes[:_MAX_LISTED])
    return (
        f"{listed} Another writer was first, so {len(clashes)} edit(s) were refused; "
        "all else is synced. "
        f"The checkout has the current text, and your version is in {path / REFUSED}. "
        "Redo what still applies, then sync."
    )


def _describe_clash(clash: file_merge.Clash) -> str:
    edit = f"In {clash.file}, what you changed to “{clash.refused[:_MAX_QUOTED_CHARACTERS]}”"
    if clash.current:
        return f"{edit} now reads “{clash.current[:_MAX_QUOTED_CHARACTERS]}”."
    return f"{edit} has been removed or moved."


def _checkout_of(memory: Memory, session: str) -> Checkout:
    """Return a session's checkout. Raise BadInput if the session's name is unfit."""
    is_short = 0 < len(session.strip()) <= _MAX_NAME_LENGTH
    if not is_short or not session.isprintable() or not screen(session).ok:
        raise BadInput("A session needs a short, plain name, such as its id or `cache-agent`.")
    return Checkout.of(memory.settings.home, memory.settings.drive, session)


def _likely_owners(home: Path, name: str, root: str) -> list[str]:
    """Return the recent sessions of this name, or else those with a turn open in this project."""
    recent = sessions.known(home, trace.LONGEST_TURN)
    named = [session.name for session in recent if sessions.is_named(session.name, name)]
    if named:
        return named
    return [session.name for session in recent if session.is_open and session.root == root]
