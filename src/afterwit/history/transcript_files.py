"""Finding a session's transcript: where a hook said it is, or else where its host keeps them."""

from __future__ import annotations

import glob
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit import hosts
from afterwit.hosts import opencode, sessions
from afterwit.hosts.host import app_folder, folder
from afterwit.hosts.sessions import Session
from afterwit.system.errors import BadFile
from afterwit.transcripts.reading import query
from afterwit.transcripts.rows import seconds
from afterwit.transcripts.transcript import DATABASE_READERS, LINE_READERS, Transcript

_DATABASE_PATHS = {"opencode": "opencode/opencode.db", "devin": "devin/cli/sessions.db"}


class StoredSession(NamedTuple):
    """A session in a host's database."""

    transcript: Transcript
    folder: str
    modified: float


def of_session(session: Session) -> Transcript | None:
    """Return the transcript of a session that hooks have seen. Its file may not be there yet."""
    host, _, session_id = session.name.partition("/")
    if session.transcript and (host == "opencode" or host in LINE_READERS):
        return Transcript(host, session_id, Path(session.transcript))
    if host in DATABASE_READERS:
        return next((Transcript(host, session_id, path) for path in _databases(host)), None)
    return None


def by_name(home: Path, name: str, file: Path | None = None) -> Transcript | None:
    """Find the transcript of the session `HOST/ID`, or of an id alone; in `file`, if given."""
    host, _, session_id = name.rpartition("/")
    if file:
        return Transcript.in_file(file, session_id) if file.is_file() else None
    for session in sessions.known(home):
        if name in (session.name, session.name.partition("/")[2]):
            transcript = of_session(session)
            if transcript and transcript.path.is_file():
                return transcript
    if session_id:
        for transcript in _kept_by_hosts(session_id):
            if host in ("", transcript.host):
                return transcript
    return None


def in_files(session_id: str = "") -> Iterator[tuple[str, Path]]:
    """Yield the files in which hosts keep one session, or all, each after the name of its host."""
    name = glob.escape(session_id) or "*"
    short_name = glob.escape(session_id[:8]) or "*"
    patterns = {
        "claude": f"projects/*/{name}.jsonl",
        "codex": f"*sessions/**/rollout-*-{name}.jsonl",
        "gemini": f"tmp/*/chats/session-*-{short_name}.json*",
        "cursor": f"projects/*/agent-transcripts/{name}/{name}.jsonl",
        "copilot": f"session-state/{name}/events.jsonl",
    }
    for host, pattern in patterns.items():
        root = hosts.named(host).config_path()
        if host in ("gemini", "copilot"):  # Their config paths are files.
            root = root.parent
        for path in root.glob(pattern):
            if path.suffix in (".json", ".jsonl"):
                yield host, path


def every_file() -> Iterator[Path]:
    """Yield each file that changes when a session goes on."""
    yield from (path for _, path in in_files())
    for host in DATABASE_READERS:
        for path in _databases(host):
            yield from (path, Path(f"{path}-wal"))


def in_databases() -> Iterator[StoredSession]:
    """Yield the sessions in all hosts' databases. One that cannot be read is skipped."""
    for host, reader in DATABASE_READERS.items():
        for path in _databases(host):
            with suppress(BadFile):
                for session_id, directory, modified in query(path, reader.SESSIONS):
                    transcript = Transcript(host, session_id, path)
                    yield StoredSession(transcript, directory, seconds(modified))


def _kept_by_hosts(session_id: str) -> Iterator[Transcript]:
    for host, path in in_files(session_id):
        yield Transcript(host, session_id, path)
    for stored in in_databases():
        if stored.transcript.session == session_id:
            yield stored.transcript


def _databases(host: str) -> list[Path]:
    """Return the databases of a host that exist on this machine."""
    roots = [folder("XDG_DATA_HOME", "~/.local/share")]
    if sys.platform != "linux":
        roots.append(app_folder())
    paths = [root / _DATABASE_PATHS[host] for root in roots]
    if host == "opencode":
        paths = list(dict.fromkeys([*paths, opencode.database()]))
    return [path for path in paths if path.is_file()]
