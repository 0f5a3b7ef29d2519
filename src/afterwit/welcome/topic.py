"""Choosing a recent session that the user can ask the agent about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from afterwit import hosts
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import indexer
from afterwit.history.past_sessions import PastSession
from afterwit.history.paths import why_not
from afterwit.history.record import Record
from afterwit.history.removals import PURGED, Removals
from afterwit.screen.withholding import passes
from afterwit.system.errors import AfterwitError
from afterwit.transcripts.transcript import DATABASE_READERS

_SESSIONS_TO_READ = 8
_MAX_BYTES = 5_000_000  # The user is waiting, and a session is read whole.
_SHORTEST_TITLE = 16  # Bytes. "go on" names no subject.


def recent(settings: Settings, project: Workspace | None, sessions: Sequence[PastSession]) -> str:
    """Return the masked title of a recent session that history has, or "" if none will do."""
    if why_not(settings, project):
        return ""
    with suppress(AfterwitError):
        for record in islice(_records(settings, sessions), _SESSIONS_TO_READ):
            if _is_worth_asking_about(record):
                return record.source.title
    return ""


def _records(settings: Settings, sessions: Sequence[PastSession]) -> Iterator[Record]:
    """Yield sessions as history will have them. Its index is not waited for."""
    removals = Removals.load(settings.home)
    for session in sessions:
        name = session.transcript.name
        if name == hosts.current_session() or removals.is_revoked(name):
            continue
        with suppress(AfterwitError, OSError):
            record = indexer.read(settings.home, session) if _is_short(session) else None
            if record:
                yield removals.without_purged(record)


def _is_short(session: PastSession) -> bool:
    transcript = session.transcript
    return transcript.host in DATABASE_READERS or transcript.path.stat().st_size <= _MAX_BYTES


def _is_worth_asking_about(record: Record) -> bool:
    title = record.source.title
    if len(title.encode()) < _SHORTEST_TITLE or title.startswith(("/", "<", "[")):
        return False
    if PURGED in title or "<masked:" in title:
        return False
    was_answered = not all(message.is_a_prompt for message in record.messages)
    return was_answered and passes(title, is_a_prompt=True)
