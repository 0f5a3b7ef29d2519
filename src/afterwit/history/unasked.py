"""What a hook gets from history. It reads the index as it is, and never waits for it."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import database
from afterwit.history.database import Database, Stored
from afterwit.history.paths import IndexPaths, repository_of, why_not
from afterwit.hosts import sessions
from afterwit.hosts.sessions import Session

if TYPE_CHECKING:
    from afterwit.history.relevance import Relevance

_LOCK_TIMEOUT = 0.3
_LATELY = 86_400  # A session that hooks saw within so many seconds may be newer than the index.
_MAX_BYTES_TO_READ = 30_000_000  # About a second. Of a longer session, the index is believed.
_LATEST_TRIED = 5


class _Card(NamedTuple):
    ended: float = 0.0
    text: str = ""


@contextmanager
def relevance(
    settings: Settings, project: Workspace | None, session: str
) -> "Iterator[Relevance | None]":
    """Yield what finds the decisions to bring up, or None if there is no index to read."""
    from afterwit.history.relevance import Relevance

    with _opened(settings, project) as index:
        yield Relevance(index, repository_of(project), session) if index else None


def card(settings: Settings, project: Workspace | None, session: Session) -> str:
    """Return a few lines on the project's last session; after compaction, on this one."""
    if why_not(settings, project):
        return ""
    last = session if session.is_compacted else _last_seen(settings.home, session)
    stored = None
    indexed = _Card()
    with _opened(settings, project) as index:
        if index:
            stored = index.find(last.name) if last else None
            indexed = _from_index(index, session)
    if last and _is_ahead(last, stored):
        return max(_from_transcript(settings.home, last), indexed, key=lambda each: each.ended).text
    return indexed.text


def _last_seen(home: Path, session: Session) -> Session | None:
    """Return the other session in the same folder that hooks saw last."""
    lately = sessions.latest_first(home, _LATELY)
    others = (each for each in lately if each.name != session.name)
    here = (each for each in others if each.root == session.root and not each.left)
    return next((each for each in here if Path(each.transcript).is_file()), None)


def _from_index(index: Database, session: Session) -> _Card:
    if session.is_compacted:
        names = [session.name]
    else:
        latest = index.latest_sessions(_LATEST_TRIED)
        names = [source.name for source in latest if source.name != session.name]
    for name in names:
        stored = index.find(name)
        if stored and stored.is_there:
            return _Card(index.source(stored.id).ended, index.card(stored.id))
    return _Card()


def _is_ahead(session: Session, stored: Stored | None) -> bool:
    """Return whether a transcript has more than the index, and can be read in time."""
    transcript = Path(session.transcript)
    if not transcript.is_file():
        return False
    if transcript.suffix == ".db":  # It holds all of its host's sessions.
        return not stored or session.is_open or stored.modified < session.seen - 1
    size = transcript.stat().st_size
    return size <= _MAX_BYTES_TO_READ and (not stored or size != stored.size)


def _from_transcript(home: Path, session: Session) -> _Card:
    from afterwit.history import conversation, handoff, transcript_files
    from afterwit.history.removals import Removals

    removals = Removals.load(home)
    transcript = transcript_files.of_session(session)
    if not transcript or removals.is_revoked(session.name):
        return _Card()
    record = conversation.read(transcript, Path(session.root or Path.home()), session.seen)
    if not record:
        return _Card()
    return _Card(record.source.ended, handoff.card(removals.without_purged(record)))


@contextmanager
def _opened(settings: Settings, project: Workspace | None) -> Iterator[Database | None]:
    """Open the index for a block, which is cut short if that is busy or damaged."""
    with suppress(sqlite3.DatabaseError), ExitStack() as stack:
        index = None
        if not why_not(settings, project):
            file = IndexPaths.of(settings.home, project).database
            with suppress(sqlite3.DatabaseError):
                index = stack.enter_context(database.opened(file, _LOCK_TIMEOUT))
        if index:
            stack.enter_context(index.reading())
        yield index
