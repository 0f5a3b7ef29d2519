"""Bringing a project's index up to date with its transcripts and commits."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import commits, conversation, handoff, kept
from afterwit.history.database import Database, Stored, tips_fact
from afterwit.history.past_sessions import PastSession
from afterwit.history.paths import repository_of
from afterwit.history.record import Record
from afterwit.history.removals import Removals
from afterwit.system.errors import BadFile, GitFailed
from afterwit.transcripts.transcript import DATABASE_READERS

_COMMITS_PER_CHANGE = 200
# A session is read whole each time. While a very long one goes on, that waits until it has grown
# by a share, so that the cost stays in proportion to its length.
_VERY_LONG_BYTES = 20_000_000
_GROWTH = 1.05
_QUIET_SECONDS = 300


class Indexer:
    """Writes one project's index. The caller holds its lock."""

    def __init__(self, settings: Settings, database: Database, project: Workspace | None) -> None:
        self.problems: list[str] = []
        self.is_out_of_time = False
        self.has_put_off = False
        self._settings = settings
        self._database = database
        self._project = project
        self._removals = Removals.load(settings.home)

    def update_sessions(
        self, found: Sequence[PastSession], busy: Collection[str], deadline: float
    ) -> None:
        """Make the index hold these sessions and no others, as far as it gets by `deadline`.

        Those that are `busy` stay as they are, or a question would be its own best answer.
        """
        stored = self._database.stored()
        wanted = [each for each in found if not self._removals.is_revoked(each.transcript.name)]
        gone = stored.keys() - {session.transcript.name for session in wanted}
        self.remove([stored[name].id for name in gone])
        for session in wanted:
            if session.transcript.name in busy:
                continue
            if time.monotonic() > deadline:
                self.is_out_of_time = True
                return
            try:
                self._update_session(session, stored.get(session.transcript.name))
            except (BadFile, OSError) as error:
                self.problems.append(f"History leaves out {session.transcript.name}: {error}")

    def update_commits(self, deadline: float) -> None:
        """Make the index hold the commits of this clone."""
        if not (self._project and self._project.git):
            return
        git = self._project.git
        repository = repository_of(self._project)
        try:
            tips = commits.tips(git)
            if tips == self._database.fact(tips_fact(repository)):
                return
            stored = self._database.stored(repository)
            wanted = commits.hashes(git)
            with self._database.change():
                for name in stored.keys() - wanted:
                    self._database.remove(stored[name].id)
            new = commits.read(git, [name for name in wanted if name not in stored])
            if self._add_commits(new, repository, deadline):
                with self._database.change():
                    self._database.set_fact(tips_fact(repository), tips)
        except GitFailed as error:
            self.problems.append(f"History leaves out the commits: {error}")

    def apply_removals(self) -> None:
        """Take out what has been revoked or purged since the index was written."""
        database = self._database
        if database.fact("removals") == self._removals.digest:
            return
        with database.change():
            for stored in database.every_stored():
                record = database.record(stored.id)
                is_revoked = not stored.repository and self._removals.is_revoked(record.source.name)
                if is_revoked or self._removals.without_purged(record) != record:
                    database.remove(stored.id)
                    if not is_revoked:
                        self._add(record, stored)
            database.scrub()
            database.set_fact("removals", self._removals.digest)

    def remove(self, source_ids: Sequence[int]) -> None:
        """Take sessions out, and leave no word of them on the disk."""
        if source_ids:
            with self._database.change():
                for source_id in source_ids:
                    self._database.remove(source_id)
                self._database.scrub()

    def _add_commits(self, records: Iterator[Record], repository: str, deadline: float) -> bool:
        """Add commits, and return whether there was time for all."""
        while batch := list(islice(records, _COMMITS_PER_CHANGE)):
            with self._database.change():
                for record in batch:
                    self._add(record, Stored(repository=repository))
            if time.monotonic() > deadline:
                self.is_out_of_time = True
                return False
        return True

    def _update_session(self, session: PastSession, before: Stored | None) -> None:
        home = self._settings.home
        transcript = session.transcript
        now = _state_of(session)
        is_to_keep = self._settings.history.keeps and transcript.path.parent != kept.folder(home)
        lacks_a_copy = is_to_keep and not kept.file_of(home, transcript.name).exists()
        if before and not lacks_a_copy:
            if before._replace(id=0) == now:
                return
            if _can_wait(before, now):
                self.has_put_off = True
                return
        record = read(home, session)
        if record and is_to_keep:
            folder = session.project.main_folder if session.project else Path.home()
            kept.save(home, self._removals.without_purged(record), str(folder), session.modified)
        with self._database.change():
            if before:
                self._database.remove(before.id)
            if record:
                self._add(record, now)

    def _add(self, record: Record, place: Stored) -> None:
        record = self._removals.without_purged(record)
        self._database.add(record, place, card="" if place.repository else handoff.card(record))


def read(home: Path, session: PastSession) -> Record | None:
    """Return a session's record, from its transcript or its kept copy."""
    transcript = session.transcript
    if transcript.path.parent == kept.folder(home):
        return kept.load(transcript.path)
    return conversation.read(transcript, _root_of(session), session.modified)


def _state_of(session: PastSession) -> Stored:
    """Return where a session's transcript is, and what tells whether it has changed."""
    transcript = session.transcript
    is_shared = transcript.host in DATABASE_READERS
    size = 0 if is_shared else transcript.path.stat().st_size
    return Stored(path=str(transcript.path), size=size, modified=session.modified)


def _root_of(session: PastSession) -> Path:
    return session.project.root if session.project else Path.home()


def _can_wait(before: Stored, now: Stored) -> bool:
    is_going_on = time.time() - now.modified < _QUIET_SECONDS
    return is_going_on and _VERY_LONG_BYTES < before.size < now.size < before.size * _GROWTH
