"""Removing an entry's text for good, from every store that the memory has."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from afterwit.memory.index import history_index
from afterwit.memory.model.reports import Purge
from afterwit.memory.read.view import View
from afterwit.memory.storage import backup_paths, mounts, purge_drive, sources, tombstones
from afterwit.memory.storage.eraser import Eraser
from afterwit.memory.write import placement, purge_survey
from afterwit.memory.write.destination import drive_named
from afterwit.memory.write.writer import Writer
from afterwit.system import files
from afterwit.system.git import Git

_FORMAT = 1


def purge(writer: Writer, entry_id: str) -> Purge:
    """Purge an entry of any status, or finish the purge of it that was interrupted."""
    view = writer.view
    result = unfinished(view.settings.home)
    if not (result and entry_id.strip() and result.id.startswith(entry_id.strip().lower())):
        entry = writer.lookup.find(entry_id)
        drive_named(view, entry.location.owner)  # Refuses one that is read-only.
        survey = purge_survey.survey(view, entry)
        purged = survey.tombstones | (result.tombstones if result else frozenset())
        result = Purge(
            entry.id, purged, similar=survey.similar, signs=survey.signs, sources=entry.note.sources
        )
    placement.init_drive(view)
    roots = _drives_to_purge(view, result.tombstones)
    for root in roots:
        purge_drive.require_rewritable(Git(root))
    plan = {"format": _FORMAT, "id": result.id, "tombstones": sorted(result.tombstones)}
    files.replace(_plan_file(view.settings.home), json.dumps(plan).encode())
    steps: list[str] = []
    commands: list[str] = []
    for root in roots:
        moved = purge_drive.erase(root, result.tombstones)
        purge_drive.record(root, result.tombstones)
        commands += _push_commands(root, moved)
        steps += _other_refs(root, moved)
    steps += erase_in_project_notes(view, result.tombstones)
    erase_holds_and_caches(view, result.tombstones, result.id)
    left = purge_survey.files_with(result.signs, [drive.store for drive in view.index.drives])
    if left:
        steps.append(
            f"These files still have the text or a code from it, as may their history: "
            f"{', '.join(map(str, left))}. A purge removes only entries, where it can write."
        )
    return result._replace(steps=steps, push_commands=commands)


def unfinished(home: Path) -> Purge | None:
    """Return the purge that was begun and not finished, if there is one."""
    with suppress(FileNotFoundError):
        plan = json.loads(_plan_file(home).read_bytes())
        return Purge(plan["id"], frozenset(plan["tombstones"]))
    return None


def finish(home: Path) -> None:
    _plan_file(home).unlink(missing_ok=True)


def erase_holds_and_caches(view: View, purged: Collection[str], entry_id: str = "") -> None:
    view.holds.erase(lambda held_id, note: held_id == entry_id or tombstones.of(note) in purged)
    view.index.erase()
    history_index.erase(view.settings.home)


def _plan_file(home: Path) -> Path:
    return home / "purge.json"


def _drives_to_purge(view: View, purged: Collection[str]) -> list[Path]:
    """Return one's own drive, and the writable mounts that have or had the text."""
    roots = [view.settings.drive]
    for link in mounts.mounted(view.settings.home):
        eraser = Eraser(purged)
        versions = (
            purge_survey.versions(link.root) if link.is_writable and link.root not in roots else ()
        )
        if any(eraser.file(data) != data for data in versions):
            roots.append(link.root)
    return roots


def erase_in_project_notes(view: View, purged: Collection[str]) -> list[str]:
    """Erase the text in this project's notes files, and return what is left to the user."""
    steps = []
    for place in view.project_notes if purged else ():
        for copy in backup_paths.all_copies(place):
            purge_drive.erase_in_file(copy, Eraser(purged), is_logbook=True)
        if not place.store.is_file() or sources.is_behind_symlink(place):
            continue
        had_it = purge_drive.erase_in_file(place.store, Eraser(purged), is_logbook=True)
        if had_it and place.is_shared:
            steps.append(
                f"The line is gone from {place.store}. If it was ever committed, the project's own "
                "git history still has it, and afterwit does not rewrite that."
            )
    return steps


def _push_commands(root: Path, moved: Mapping[str, str]) -> Iterator[str]:
    """Yield the forced pushes for the remotes that the user syncs with git itself."""
    git = Git(root)
    link = mounts.RemoteLink.of(root)
    branch = git.branch()
    for key, url in git.config(r"^remote\..*\.url$").items():
        remote = key.removeprefix("remote.").removesuffix(".url")
        old_tip = moved.get(branch.replace("refs/heads", f"refs/remotes/{remote}", 1))
        if old_tip and not (link and link.url == url):
            yield purge_drive.force_push_command(root, remote, branch, old_tip)


def _other_refs(root: Path, moved: Mapping[str, str]) -> Iterator[str]:
    """Yield a step if branches or tags besides the drive's own were rewritten."""
    own = Git(root).branch().rpartition("/")[2]
    names = {ref.rpartition("/")[2] for ref in moved if not ref.startswith("refs/afterwit/")} - {
        own
    }
    if names:
        yield (
            f"These branches and tags of {root} had it too: {', '.join(sorted(names))}. Where a "
            "remote has them, push them with --force, or delete them there."
        )
