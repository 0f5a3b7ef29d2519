"""Finding a session's transcript: where a hook said that it is, or else where its host keeps them."""

from __future__ import annotations

import glob
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from afterwit import hosts, sessions
from afterwit.hosts.host import app_folder, folder
from afterwit.sessions import Session
from afterwit.transcripts.reading import query
from afterwit.transcripts.transcript import DATABASE_READERS, LINE_READERS, Transcript
from afterwit.workspace import Workspace


def of_session(session: Session) -> Transcript | None:
    """Its file may not be there yet."""
    host, _, own_id = session.name.partition("/")
    if host == "opencode" and session.transcript:
        return Transcript(host, own_id, Path(session.transcript))
    if host in DATABASE_READERS:
        return next((Transcript(host, own_id, path) for path in _databases(host)), None)
    return Transcript(host, own_id, Path(session.transcript)) if host in LINE_READERS and session.transcript else None


def by_name(home: Path, name: str, file: Path | None = None) -> Transcript | None:
    """`name` is `HOST/ID` or an id alone."""
    host, _, own_id = name.rpartition("/")
    if file:
        return Transcript.in_file(file, own_id) if file.is_file() else None
    if found := _first_on_disk(
        each for each in sessions.known(home) if name in (each.name, each.name.partition("/")[2])
    ):
        return found
    return next((each for each in _kept_by_hosts(own_id) if host in ("", each.host)), None) if own_id else None


def latest(home: Path, project: Workspace | None) -> Transcript | None:
    """Of this project."""
    root = str(project.root) if project else ""
    if found := _first_on_disk(each for each in sessions.known(home) if each.root == root):
        return found
    claudes = (hosts.named("claude").sign() / "projects" / re.sub("[^A-Za-z0-9]", "-", root)).glob("*.jsonl")
    if root and (newest := max(claudes, key=lambda path: path.stat().st_mtime, default=None)):
        return Transcript("claude", newest.stem, newest)
    return next((transcript for transcript, place in _in_databases() if place == root), None)


def _first_on_disk(seen: Iterable[Session]) -> Transcript | None:
    return next((found for found in map(of_session, seen) if found and found.path.is_file()), None)


def _kept_by_hosts(own_id: str) -> Iterator[Transcript]:
    name = glob.escape(own_id)
    places = {
        "claude": (hosts.named("claude").sign(), f"projects/*/{name}.jsonl"),
        "codex": (hosts.named("codex").sign(), f"*sessions/**/rollout-*-{name}.jsonl"),
        "gemini": (hosts.named("gemini").sign().parent, f"tmp/*/chats/session-*-{glob.escape(own_id[:8])}.jsonl"),
        "cursor": (hosts.named("cursor").sign(), f"projects/*/agent-transcripts/{name}/{name}.jsonl"),
    }
    for host, (root, pattern) in places.items():
        yield from (Transcript(host, own_id, path) for path in root.glob(pattern))
    yield from (transcript for transcript, _ in _in_databases() if transcript.session == own_id)


def _in_databases() -> Iterator[tuple[Transcript, str]]:
    """Each with the folder that it ran in."""
    for host, reader in DATABASE_READERS.items():
        for path in _databases(host):
            yield from ((Transcript(host, own_id, path), place) for own_id, place in query(path, reader.SESSIONS))


def _databases(host: str) -> list[Path]:
    roots = [folder("XDG_DATA_HOME", "~/.local/share"), *([app_folder()] if sys.platform != "linux" else [])]
    name = {"opencode": "opencode/opencode.db", "devin": "devin/cli/sessions.db"}[host]
    return [root / name for root in roots if (root / name).is_file()]
