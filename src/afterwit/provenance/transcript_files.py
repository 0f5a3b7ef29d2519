"""Finding a session's transcript: where a hook said that it is, or else where its host keeps them."""

from __future__ import annotations

import glob
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit import hosts
from afterwit.hosts import sessions
from afterwit.hosts.host import app_folder, folder
from afterwit.hosts.sessions import Session
from afterwit.system.errors import BadFile
from afterwit.transcripts.reading import query
from afterwit.transcripts.rows import seconds
from afterwit.transcripts.transcript import DATABASE_READERS, LINE_READERS, Transcript


class StoredSession(NamedTuple):
    """A session in a host's database."""

    transcript: Transcript
    folder: str
    modified: float


def of_session(session: Session) -> Transcript | None:
    """The transcript of a session that hooks have seen. Its file may not be there yet."""
    host, _, own_id = session.name.partition("/")
    if session.transcript and (host == "opencode" or host in LINE_READERS):
        return Transcript(host, own_id, Path(session.transcript))
    if host in DATABASE_READERS:
        return next((Transcript(host, own_id, path) for path in _databases(host)), None)
    return None


def by_name(home: Path, name: str, file: Path | None = None) -> Transcript | None:
    """The transcript of the session `HOST/ID`, or of an id alone."""
    host, _, own_id = name.rpartition("/")
    if file:
        return Transcript.in_file(file, own_id) if file.is_file() else None
    for session in sessions.known(home):
        found = (
            of_session(session) if name in (session.name, session.name.partition("/")[2]) else None
        )
        if found and found.path.is_file():
            return found
    return (
        next((each for each in _kept_by_hosts(own_id) if host in ("", each.host)), None)
        if own_id
        else None
    )


def in_files(own_id: str = "") -> Iterator[tuple[str, Path]]:
    """The files in which hosts keep one session, or all, each with its host."""
    name = glob.escape(own_id) or "*"
    short = glob.escape(own_id[:8]) or "*"
    places = {
        "claude": (hosts.named("claude").config_path(), f"projects/*/{name}.jsonl"),
        "codex": (hosts.named("codex").config_path(), f"*sessions/**/rollout-*-{name}.jsonl"),
        "gemini": (
            hosts.named("gemini").config_path().parent,
            f"tmp/*/chats/session-*-{short}.json*",
        ),
        "cursor": (
            hosts.named("cursor").config_path(),
            f"projects/*/agent-transcripts/{name}/{name}.jsonl",
        ),
    }
    for host, (root, pattern) in places.items():
        yield from (
            (host, path) for path in root.glob(pattern) if path.suffix in (".json", ".jsonl")
        )


def in_databases() -> Iterator[StoredSession]:
    """One database that cannot be read hides no other's sessions."""
    for host, reader in DATABASE_READERS.items():
        for path in _databases(host):
            with suppress(BadFile):
                for own_id, place, modified in query(path, reader.SESSIONS):
                    yield StoredSession(Transcript(host, own_id, path), place, seconds(modified))


def _kept_by_hosts(own_id: str) -> Iterator[Transcript]:
    yield from (Transcript(host, own_id, path) for host, path in in_files(own_id))
    yield from (each.transcript for each in in_databases() if each.transcript.session == own_id)


def _databases(host: str) -> list[Path]:
    roots = [
        folder("XDG_DATA_HOME", "~/.local/share"),
        *([app_folder()] if sys.platform != "linux" else []),
    ]
    name = {"opencode": "opencode/opencode.db", "devin": "devin/cli/sessions.db"}[host]
    return [root / name for root in roots if (root / name).is_file()]
