"""Giving a session its checkout, and syncing that with the drive."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.hosts import sessions
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.entry import Entry
from afterwit.memory.service import Memory
from afterwit.memory.storage import drive, file_names, links, sources
from afterwit.memory.write import placement
from afterwit.memory.write.edited_files import Admission, Versions
from afterwit.notes import file_merge, tree_merge
from afterwit.notes.document import Document
from afterwit.notes.note import is_notes_name
from afterwit.provenance import origin
from afterwit.screen.gate import screen
from afterwit.sharing import populate
from afterwit.sharing.checkout import REFUSED, Checkout, Record
from afterwit.system import files
from afterwit.system.errors import BadInput, Clash, ConcurrentWrite, NothingToDo

_ATTEMPTS = 5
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
    with checkout.locked(), memory.writing() as write:
        record = checkout.record()
        if not (record and checkout.path.is_dir()):
            checkout.remove()
            files.private_folder(checkout.path)
            record = Record(session, str(memory.settings.drive), root, [], {})
        checkout.recover()
        revision = placement.found(write.view)
        owners = [*dict.fromkeys([*record.owners, *_owners(memory.settings.home, session, root)])]
        checkout.save(record := record._replace(project=root, owners=owners))
        checkout.save(populate.refresh(checkout, write.view, record))
    return Synced(checkout.path, revision)


def exists(memory: Memory, session: str) -> bool:
    return bool(_checkout(memory, session).record())


def sync(memory: Memory, session: str) -> Synced:
    checkout = _checkout(memory, session)
    with checkout.locked():
        if not (record := checkout.record()) or not checkout.path.is_dir():
            raise NothingToDo(
                f"The session {session!r} has no checkout. Ask for one with `checkout`."
            )
        checkout.recover()
        if links := checkout.links():
            raise BadInput(
                f"{checkout.path / links[0]} is a link, and the drive takes none. Remove it, then sync."
            )
        memory = Memory(
            memory.settings,
            Workspace(Path(record.project)) if record.project else None,
            memory.actor,
        )
        names = checkout.changed()
        base, edited = checkout.versions(names)
        trace = origin.tracer_for(memory.settings.home, record.owners, record.project)
        admission = Admission(
            memory, record.owners[0] if len(record.owners) == 1 else session, base, edited, trace
        )
        if (
            sent := admission.new_ids
        ):  # For the next sync, if this one is killed once it has landed.
            checkout.save(record._replace(passed=[*record.passed, *sent]))
        with memory.writing() as write:
            revision, clashes = _land(
                checkout, record, admission.admitted(write, set(record.passed))
            )
            for name in names:
                (checkout.path / REFUSED / name).unlink(missing_ok=True)
            for name in {clash.file for clash in clashes}:
                refused = "".join(f"{clash.refused}\n" for clash in clashes if clash.file == name)
                files.replace(checkout.path / REFUSED / name, edited.get(name, refused.encode()))
            checkout.save(
                record := record._replace(given=record.given | dict.fromkeys(names, "synced"))
            )
            for name in names:
                checkout.settle(name, edited.get(name))
            write.view.refresh()
            checkout.save(populate.refresh(checkout, write.view, record))
            active = {
                entry.id
                for entry in write.view.with_ids(
                    [each.id for each in admission.added], everywhere=True
                )
            }
    added = [entry for entry in admission.added if entry.id in active]
    synced = Synced(
        checkout.path,
        revision,
        added,
        [AGENT.sees(entry) for entry in admission.held],
        admission.kept,
    )
    if clashes:
        raise Clash(f"{_explained(clashes, checkout.path)} {synced.notice}".strip())
    return synced


def _land(
    checkout: Checkout, record: Record, versions: Versions
) -> tuple[str, list[file_merge.Clash]]:
    """From the latest each time: an editor, or the user's own git, does not take our lock."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(ConcurrentWrite):
            return _merge(checkout, record, *versions)
    return _merge(checkout, record, *versions)


def _merge(
    checkout: Checkout, record: Record, base: dict[str, bytes], edited: dict[str, bytes]
) -> tuple[str, list[file_merge.Clash]]:
    with drive.change(root := Path(record.drive)) as change:
        if not (names := sorted({*base, *edited})):
            return change.git.head(), []
        file_names.check_names(root, edited.keys() - base.keys())
        # What the session changed may have moved since, to any file that has changed too.
        present = dict(sources.walk(root, every_file=True))
        stale = [
            name
            for name, given in record.given.items()
            if not given.startswith(present.get(name, "gone"))
        ]
        new = [name for name in present if name not in record.given]
        is_any_gone = any(name not in present for name in names if name in base)
        only_adds = all(
            set(data.splitlines()) <= set(edited.get(name, b"").splitlines())
            for name, data in base.items()
        )
        others = (
            [] if only_adds and not is_any_gone else [n for n in (*stale, *new) if n not in names]
        )
        untouched = checkout.versions(others)[0]
        current = {
            name: (root / name).read_bytes() for name in (*names, *others) if name in present
        }
        merged = tree_merge.merged(base | untouched, current, edited | untouched, is_live=True)
        for name in current.keys() - merged.files.keys():
            if not sources.is_entry_point(name):
                change.remove(name)
        for name, data in merged.files.items():
            if data != current.get(name):
                change.write(name, Document(str(root / name), data.decode()))
        links.follow(change, merged.renamed)
        links.update(
            change, *(name for name in merged.files if is_notes_name(name) and name not in current)
        )
        # As a `retain` with its ids, a commit need not be opened by a search of history for something else.
        action, ids = (
            ("retain", _new_ids(base, edited))
            if _only_appends_bullets(base, edited)
            else ("sync", [])
        )
        change.commit(
            placement.with_trailers(f"sync: {', '.join(names)}"[:100], action, AGENT.name, ids)
        )
        return change.git.head(), merged.clashes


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


def _explained(clashes: list[file_merge.Clash], path: Path) -> str:
    def line(clash: file_merge.Clash) -> str:
        current = clash.current[:2000] if populate.passes(clash.current) else "(withheld)"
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
    recent = sessions.known(home, origin.LONGEST_TURN)
    named = [each.name for each in recent if sessions.is_named(each.name, session)]
    return named or [each.name for each in recent if each.is_open and each.root == root]
