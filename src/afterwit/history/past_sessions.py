"""Finding every session that a host still has, and the project that each began in.

That includes the sessions from before afterwit was set up.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from afterwit.config.folders import Folders
from afterwit.config.workspace import Workspace
from afterwit.history import transcript_files
from afterwit.hosts import sessions
from afterwit.system.errors import AfterwitError
from afterwit.transcripts.reading import records
from afterwit.transcripts.transcript import LINE_READERS, Transcript

_OPENING_ROWS = 50
_WORKTREE_FOLDERS = ("worktrees", ".worktrees")


class PastSession(NamedTuple):
    """A session's transcript, its project, and when it was last written."""

    transcript: Transcript
    project: Workspace | None  # None if it ran in the home folder.
    modified: float
    visited: Sequence[str] = ()  # The other projects that it went on in.

    @property
    def roots(self) -> list[str]:
        return [*([str(self.project.root)] if self.project else ()), *self.visited]


class FoundSession(NamedTuple):
    """A session whose project is not known yet."""

    transcript: Transcript
    modified: float
    folder: str
    alias: str = ""  # Some hosts record the folder only as a slug or a hash of its path.
    visited: Sequence[str] = ()


class _Header(NamedTuple):
    """What a transcript's path and first records say of its session."""

    session_id: str
    folder: str = ""
    alias: str = ""


def find_all(
    home: Path, here: Workspace | None, copies: Iterable[FoundSession] = ()
) -> list[PastSession]:
    """Return the sessions of all projects, newest first. `here` is the current project.

    One whose project is gone or unknown is left out, since its lessons have no place. `copies`
    stand in for the transcripts that their hosts no longer have.
    """
    # If a session is found twice, the later source is believed.
    sources = chain(copies, _in_files(), _in_databases(), _seen_by_hooks(home))
    found = {session.transcript.name: session for session in sources}
    folders = {session.folder for session in found.values() if session.folder}
    known = Folders(home)
    if here:
        known.at(here.root)  # It may have been renamed, or have taken another's path.
        folders.update((str(here.root), str(here.main_folder)))
    folders.update(stay.path for folder in known.all.values() for stay in folder.stays)
    folders_by_alias = _folders_by_alias(folders)
    places = {
        name: _present_place(
            known, session.folder or folders_by_alias.get(session.alias, ""), session.modified
        )
        for name, session in found.items()
    }
    projects = _projects_by_folder(set(places.values()))
    past = [
        PastSession(session.transcript, projects[places[name]], session.modified, session.visited)
        for name, session in found.items()
        if places[name] in projects
    ]
    return sorted(past, key=lambda session: (-session.modified, session.transcript.name))


def of_project(home: Path, project: Workspace | None) -> list[PastSession]:
    """Return a project's sessions, newest first, with those of its other worktrees and clones."""
    every = find_all(home, project)
    return [session for session in every if identity(session.project) == identity(project)]


def identity(project: Workspace | None) -> str:
    """Return what all clones of a project share, or "" for no project."""
    return project.origin if project else ""


def _present_place(known: Folders, folder: str, when: float) -> str:
    """Return where the folder that had this path at that time is now. Empty if it is gone."""
    path = Path(folder)
    for ancestor in (path, *path.parents) if folder else ():
        holder = known.holder(ancestor, when)
        if holder and holder.is_there:
            return str(holder.path / path.relative_to(ancestor))
        if holder and ancestor.is_dir():  # Another folder has the path, perhaps a new clone.
            return folder if holder.origin == Workspace(ancestor).remote != "" else ""
    return folder


def _seen_by_hooks(home: Path) -> Iterator[FoundSession]:
    for session in sessions.known(home):
        transcript = transcript_files.of_session(session)
        if not transcript or not transcript.path.is_file():
            continue
        modified = session.seen  # A database is shared, so its own time says nothing.
        if transcript.host in LINE_READERS:
            modified = transcript.path.stat().st_mtime
        root = session.root or str(Path.home())
        if session.main_folder and not Path(root).is_dir():
            root = session.main_folder
        first, *visited = [*session.left, root]
        yield FoundSession(transcript, modified, first, visited=visited)


def _in_databases() -> Iterator[FoundSession]:
    for stored in transcript_files.in_databases():
        yield FoundSession(stored.transcript, stored.modified, stored.folder)


def _in_files() -> Iterator[FoundSession]:
    header_readers = {
        "claude": _claude_header,
        "codex": _codex_header,
        "gemini": _gemini_header,
        "cursor": _cursor_header,
        "copilot": _copilot_header,
    }
    for host, path in transcript_files.in_files():
        # A host may delete a file at any time. One of an unknown shape is skipped too.
        with suppress(OSError, LookupError, TypeError, StopIteration):
            header = header_readers[host](path)
            transcript = Transcript(host, str(header.session_id), path)
            modified = path.stat().st_mtime
            yield FoundSession(transcript, modified, str(header.folder), str(header.alias))


def _claude_header(path: Path) -> _Header:
    opening = islice(records(path), _OPENING_ROWS)
    folder = next((record["cwd"] for record in opening if record.get("cwd")), "")
    return _Header(path.stem, folder, alias=_slug(path.parent.name))


def _codex_header(path: Path) -> _Header:
    payload = next(records(path))["payload"]
    return _Header(payload["id"], payload["cwd"])


def _gemini_header(path: Path) -> _Header:
    record = next(records(path))
    project_folder = path.parents[1]
    marker = project_folder / ".project_root"
    folder = os.fsdecode(marker.read_bytes()).strip() if marker.is_file() else ""
    alias = record.get("projectHash", project_folder.name)
    return _Header(record["sessionId"], folder, alias)


def _cursor_header(path: Path) -> _Header:
    return _Header(path.stem, alias=_slug(path.parents[2].name))


def _copilot_header(path: Path) -> _Header:
    start = next(records(path))["data"]
    return _Header(start["sessionId"], start["context"]["cwd"])


def _folders_by_alias(folders: Iterable[str]) -> dict[str, str]:
    """Return each folder by its slug and by its hash. An alias that fits two names neither."""
    by_alias: dict[str, str] = {}
    for folder in folders:
        digest = hashlib.sha256(folder.encode(errors="replace")).hexdigest()
        for alias in (_slug(folder), digest):
            if alias in by_alias:
                by_alias[alias] = ""
            else:
                by_alias[alias] = folder
    return by_alias


def _slug(folder: str) -> str:
    return re.sub("[^a-z0-9]+", "-", folder.lower()).strip("-")


def _projects_by_folder(folders: Iterable[str]) -> dict[str, Workspace | None]:
    """Return the project of each folder, leaving out those for which that fails."""
    projects = {}
    for folder in folders:
        with suppress(AfterwitError, OSError, ValueError):
            if Path(folder).is_absolute():
                project = Workspace.find(_surviving_folder(Path(folder)))
                # A broken repository fails here, so that only its own sessions are lost.
                identity(project)
                projects[folder] = project
    return projects


def _surviving_folder(folder: Path) -> Path:
    """Return a folder; or, for a deleted worktree inside its repository, that repository."""
    if folder.is_dir():
        return folder
    for parent in folder.parents:
        top_names = folder.relative_to(parent).parts[:2]
        is_a_worktree = any(name in _WORKTREE_FOLDERS for name in top_names)
        if is_a_worktree and (parent / ".git").exists() and parent != Path.home():
            return parent
    return folder
