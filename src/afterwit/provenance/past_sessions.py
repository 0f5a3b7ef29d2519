"""Every session that a host still has, also from before set-up, and the project that each ran in."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import Workspace
from afterwit.hosts import sessions
from afterwit.provenance import transcript_files
from afterwit.system.errors import AfterwitError
from afterwit.transcripts.reading import records
from afterwit.transcripts.transcript import LINE_READERS, Transcript

_OPENING_ROWS = 50
_WORKTREE_FOLDERS = ("worktrees", ".worktrees")


class PastSession(NamedTuple):
    transcript: Transcript
    project: Workspace | None  # None if it ran in the home folder.
    modified: float


class _Found(NamedTuple):
    """Some hosts record the folder only as an `alias`: a slug or a hash of its path."""

    transcript: Transcript
    modified: float
    folder: str
    alias: str = ""


def everywhere(home: Path, here: Workspace | None) -> list[PastSession]:
    """Newest first. One whose project is gone or unknown is left out, since its lessons have no place."""
    found: dict[str, _Found] = {}
    in_databases = (
        _Found(each.transcript, each.modified, each.folder)
        for each in transcript_files.in_databases()
    )
    for each in (*_in_files(), *in_databases, *_seen_by_hooks(home)):
        found[each.transcript.name] = each
    folders = {each.folder for each in found.values() if each.folder}
    folders.update([str(here.root), str(here.main_folder)] if here else [])
    by_alias = _by_alias(folders)
    projects = dict(_projects(folders))
    past = []
    for each in found.values():
        folder = each.folder or by_alias.get(each.alias)
        if folder in projects:
            past.append(PastSession(each.transcript, projects[folder], each.modified))
    return sorted(past, key=lambda session: (-session.modified, session.transcript.name))


def of_project(home: Path, project: Workspace | None) -> list[PastSession]:
    """Newest first, with those of its other worktrees and clones."""
    return [
        each for each in everywhere(home, project) if identity(each.project) == identity(project)
    ]


def identity(project: Workspace | None) -> str:
    return project.identity if project else ""


def _seen_by_hooks(home: Path) -> Iterator[_Found]:
    for session in sessions.known(home):
        transcript = transcript_files.of_session(session)
        if transcript and transcript.path.is_file():
            modified = (
                transcript.path.stat().st_mtime if transcript.host in LINE_READERS else session.seen
            )
            yield _Found(transcript, modified, session.root or str(Path.home()))


def _in_files() -> Iterator[_Found]:
    readers = {"claude": _of_claude, "codex": _of_codex, "gemini": _of_gemini, "cursor": _of_cursor}
    for host, path in transcript_files.in_files():
        # A host may delete a file at any time, and one of another shape costs only itself.
        with suppress(OSError, LookupError, TypeError, StopIteration):
            own_id, folder, alias = readers[host](path)
            yield _Found(
                Transcript(host, str(own_id), path), path.stat().st_mtime, str(folder), str(alias)
            )


def _of_claude(path: Path) -> tuple[str, str, str]:
    opening = islice(records(path), _OPENING_ROWS)
    folder = next((record["cwd"] for record in opening if record.get("cwd")), "")
    return path.stem, folder, _slug(path.parent.name)


def _of_codex(path: Path) -> tuple[str, str, str]:
    header = next(records(path))["payload"]
    return header["id"], header["cwd"], ""


def _of_gemini(path: Path) -> tuple[str, str, str]:
    header = next(records(path))
    marker = path.parents[1] / ".project_root"
    folder = os.fsdecode(marker.read_bytes()).strip() if marker.is_file() else ""
    return header["sessionId"], folder, header.get("projectHash", path.parents[1].name)


def _of_cursor(path: Path) -> tuple[str, str, str]:
    return path.stem, "", _slug(path.parents[2].name)


def _by_alias(folders: Iterable[str]) -> dict[str, str]:
    """An alias that fits two folders names neither."""
    named: dict[str, str] = {}
    for folder in folders:
        for alias in (_slug(folder), hashlib.sha256(folder.encode(errors="replace")).hexdigest()):
            named[alias] = "" if alias in named else folder
    return named


def _slug(folder: str) -> str:
    return re.sub("[^a-z0-9]+", "-", folder.lower()).strip("-")


def _projects(folders: Iterable[str]) -> Iterator[tuple[str, Workspace | None]]:
    for folder in folders:
        with suppress(AfterwitError, OSError, ValueError):
            if Path(folder).is_absolute():
                project = Workspace.find(_outliving(Path(folder)))
                identity(
                    project
                )  # A broken repository fails here, and costs only its own sessions.
                yield folder, project


def _outliving(folder: Path) -> Path:
    """The folder itself; or, for a deleted worktree that lay inside its repository, that repository."""
    if folder.is_dir():
        return folder
    for parent in folder.parents:
        is_below = any(name in _WORKTREE_FOLDERS for name in folder.relative_to(parent).parts[:2])
        if is_below and (parent / ".git").exists() and parent != Path.home():
            return parent
    return folder
