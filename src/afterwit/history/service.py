"""What the doors ask of a project's history."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from afterwit import hosts
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import index, upkeep
from afterwit.history.database import Database
from afterwit.history.index import Damaged, Index
from afterwit.history.paths import IndexPaths, repository_of, why_not
from afterwit.history.record import Record, Source
from afterwit.history.schedule import start_indexing
from afterwit.history.search import Hit, Search
from afterwit.hosts import sessions
from afterwit.search.model import Model
from afterwit.system.errors import (
    AmbiguousId,
    BadInput,
    BadModel,
    Busy,
    Declined,
    StorageFailed,
    UnknownId,
)
from afterwit.system.locking import locked

DEFAULT_SEARCH_LIMIT = 5
_SECONDS_TO_UPDATE = 20.0  # What is left then goes to a worker.
_VECTORS_TO_WAIT_FOR = 50
_SECONDS_FOR_VECTORS = 1800.0
# A server looks for changes again only after so many times the time that its last look took.
_REST_AFTER_A_LOOK = 20
_LONGEST_REST = 2.0
_STILL_INDEXING = "History is still being indexed, so some of it may be missing."
T = TypeVar("T")

_fresh_until: dict[IndexPaths, float] = {}


class Counts(NamedTuple):
    sessions: int
    commits: int
    vectors: int  # How many were made.


class History:
    """A project's past sessions and commits. Each operation first reads what has changed."""

    def __init__(
        self, settings: Settings, project: Workspace | None, *, for_an_agent: bool
    ) -> None:
        refusal = why_not(settings, project)
        if refusal:
            raise Declined(refusal)
        self.notices: list[str] = []
        self._settings = settings
        self._project = project
        self._is_for_an_agent = for_an_agent
        self._index = Index(settings, project)

    def index(self, progress: Callable[[int, int], None] | None = None) -> Counts:
        """Bring all up to date, however long that takes."""

        def count(database: Database) -> Counts:
            commits = database.stored(repository_of(self._project)) if self._project else {}
            return Counts(len(database.stored()), len(commits), 0)

        upkeep.delete_unwanted(self._settings)
        counts = self._read(count, seconds=float("inf"))
        return counts._replace(vectors=self._index.make_vectors(progress, _SECONDS_FOR_VECTORS))

    def sessions(self) -> list[Source]:
        """Return the sessions, newest first."""
        return self._read(lambda database: database.latest_sessions())

    def search(self, query: str, limit: int) -> list[Hit]:
        """Return the best passage of each of the best sessions and commits."""
        if not query.strip():
            raise BadInput("The query is empty. Give some words to look for.")

        def search(database: Database) -> list[Hit]:
            repository = repository_of(self._project)
            search = Search(database, repository, query, screens=self._is_for_an_agent)
            with database.reading():
                missing = self._add_meaning(search)
                if not 0 < missing <= _VECTORS_TO_WAIT_FOR:
                    return search.best(limit)
            with suppress(OSError):
                self._index.make_vectors()
            with database.reading():
                self._add_meaning(search)
                return search.best(limit)

        return self._read(search)

    def record(self, name: str = "") -> Record:
        """Return a session, named by the start of its id. Unnamed, the latest but the caller's."""

        def find(database: Database) -> Record:
            with database.reading():
                names = [source.name for source in database.latest_sessions()]
                stored = database.find(self._choose(names, name.strip()))
                assert stored
                return database.record(stored.id)

        return self._read(find, with_the_caller=not _is_latest(name))

    def _choose(self, names: list[str], given: str) -> str:
        if _is_latest(given):
            caller = self._caller()
            fitting = [name for name in names if name != caller][:1]
            if not fitting:
                raise UnknownId("This project has no earlier session that afterwit can read.")
        else:
            fitting = [name for name in names if sessions.is_named(name.lower(), given.lower())]
        exact = [name for name in fitting if given in (name, name.partition("/")[2])]
        if not fitting:
            raise UnknownId(f"This project has no session {given!r}. See `afterwit sessions`.")
        if len(exact or fitting) > 1:
            raise AmbiguousId(f"{given!r} fits several sessions: {', '.join(fitting[:5])}.")
        return (exact or fitting)[0]

    def _caller(self) -> str:
        """Return the session that asks: of those at work here, the one prompted last."""
        if not self._is_for_an_agent:
            return ""
        root = str(self._project.root) if self._project else ""
        names = [each.name for each in sessions.at_work(self._settings.home) if each.root == root]
        told = hosts.current_session()
        if not told:
            return names[0] if names else ""
        # A server's may be of a session that has been cleared since.
        of_its_host = [name for name in names if name.startswith(told.partition("/")[0])]
        return told if told in names or not of_its_host else of_its_host[0]

    def _add_meaning(self, search: Search) -> int:
        """Have a search go by meaning too, and return how many vectors it lacks."""
        model = Model.installed(self._settings)
        try:
            missing = search.add_meaning(self._index.paths, model) if model else 0
        except BadModel as error:
            self.notices.append(f"{error} History goes by keywords meanwhile.")
            return 0
        if missing > _VECTORS_TO_WAIT_FOR:
            self._leave_to_a_worker()
        return missing

    def _read(
        self,
        work: Callable[[Database], T],
        seconds: float = _SECONDS_TO_UPDATE,
        *,
        with_the_caller: bool = False,
    ) -> T:
        """Update the index and do `work` on it; a second time, if it turns out to be damaged."""

        def attempt() -> T:
            self._update(seconds, with_the_caller)
            with index.reading(self._index.paths) as database:
                return work(database)

        try:
            return attempt()
        except Damaged as error:
            self.notices.append(str(error))
            _fresh_until.pop(self._index.paths, None)
            return attempt()

    def _update(self, seconds: float, with_the_caller: bool) -> None:
        started = time.monotonic()
        if started < _fresh_until.get(self._index.paths, 0) and not with_the_caller:
            return
        caller = "" if with_the_caller else self._caller()
        try:
            is_done = self._index.update([caller] if caller else [], seconds)
        except Busy:
            is_done = False
        except (OSError, StorageFailed) as error:  # An agent's sandbox may forbid writing there.
            self.notices.append(f"History could not be brought up to date: {error}")
            return
        self.notices += self._index.problems
        if not is_done:
            self.notices.append(_STILL_INDEXING)
            self._leave_to_a_worker()
        now = time.monotonic()
        rest = min(_REST_AFTER_A_LOOK * (now - started), _LONGEST_REST)
        _fresh_until[self._index.paths] = now + rest

    def _leave_to_a_worker(self) -> None:
        paths = self._index.paths
        with suppress(Busy, OSError), locked(paths.lock, 0), locked(paths.vectors_lock, 0):
            start_indexing(self._settings, self._project)


def _is_latest(name: str) -> bool:
    return name.strip().lower() in ("", "latest")
