"""Asking the memory what it knows.

This half of `Memory` loads quickly, since it needs neither the gate nor history.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory import policy
from afterwit.memory.index import background_indexing
from afterwit.memory.model.actor import AGENT, Actor
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.prompt_format import BYTES_PER_TOKEN
from afterwit.memory.model.reports import Conflict
from afterwit.memory.model.scope import question_about
from afterwit.memory.model.use import Use
from afterwit.memory.policy import Restricted
from afterwit.memory.read import prime
from afterwit.memory.read.view import View
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.note import parse_tags
from afterwit.system.errors import AfterwitError, Busy
from afterwit.system.locking import locked

DEFAULT_RECALL_LIMIT = 10
_COUNTED_AS_RECALLED = 3  # Of a recall's results. The later ones count only as shown.


class Reader:
    """The operations that read the memory of one project, as one actor.

    It keeps nothing between calls but `notices`: what went wrong without stopping one.
    """

    def __init__(self, settings: Settings, project: Workspace | None, actor: Actor) -> None:
        self.settings = settings
        self.project = project
        self.actor = actor
        self.notices: list[str] = []

    def require(self, action: Restricted) -> None:
        """Raise unless this actor may do that."""
        policy.require(self.actor, action, promotion=self.settings.promotion)

    @contextmanager
    def snapshot(self, *, in_hook: bool = False) -> Iterator[Snapshot]:
        """Open the memory for several reads. A hook waits for no lock and no large index."""
        with closing(View(self.settings, self.project, in_hook=in_hook)) as view:
            yield Snapshot(view)

    def recall(
        self,
        query: str,
        tags: Sequence[str] = (),
        limit: int | None = None,
        *,
        everywhere: bool = False,
        keywords_only: bool = False,
    ) -> list[Entry]:
        """Return the active entries that match, best first.

        Weak matches are left out, unless the limit asks for more than the default.
        With tags and no query, return the newest entries that have any of the tags.
        """
        from afterwit.memory.read.recall import recall

        tags = parse_tags(tags)
        limit = limit or DEFAULT_RECALL_LIMIT
        with self._reading() as view:
            if tags and not query.strip():
                found = view.active(tags, limit, everywhere=everywhere)
            else:
                found = recall(
                    view,
                    query,
                    tags,
                    limit,
                    everywhere=everywhere,
                    keywords_only=keywords_only,
                    with_weak=limit > DEFAULT_RECALL_LIMIT,
                )
            ids = [entry.id for entry in found[:DEFAULT_RECALL_LIMIT]]
            view.usage.record(shown=ids, recalled=ids[:_COUNTED_AS_RECALLED])
            found = view.marked(found, everywhere=everywhere)
        best = found[:_COUNTED_AS_RECALLED]
        archived_ids = [entry.id for entry in best if entry.location.is_archived]
        if archived_ids:
            self._unarchive(archived_ids)
        return self._shown_to_actor(found)

    def prime(self, max_tokens: int | None = None) -> str:
        """Return the block of memory that a session starts with."""
        max_bytes = (max_tokens or self.settings.prime_tokens) * BYTES_PER_TOKEN
        with self._reading() as view:
            primed = prime.prime(view, max_bytes)
            if self.actor.is_agent:  # For a person it is only a preview, and does not count as use.
                view.usage.record(primed.shown, workspaces=view.workspaces)
            return primed.text

    @contextmanager
    def reporting_snapshot(self) -> Iterator[Snapshot]:
        """Like `snapshot`, but what goes wrong in it is added to `notices`."""
        with self._reading() as view:
            yield Snapshot(view)

    def conflicts(self, *, everywhere: bool = False) -> list[Conflict]:
        """Return the pairs of active entries that contradict each other, the latest first."""
        with self._reading() as view:
            pairs = view.conflicts(everywhere=everywhere)
            ids = [entry_id for pair in pairs for entry_id in pair]
            entries = view.marked(view.with_ids(ids, everywhere=everywhere), everywhere=everywhere)
            by_id = {entry.id: entry for entry in self._shown_to_actor(entries)}
            return [
                Conflict(by_id[newer], by_id[older])
                for newer, older in pairs
                if newer in by_id and older in by_id
            ]

    def use(self, entry_id: str) -> Use:
        """Return how often an entry has been shown and recalled."""
        with self._reading() as view:
            return view.usage.of(entry_id)

    def catch_up(self, progress: Callable[[int, int], None] | None = None) -> int:
        """Bring the index and the vectors up to date. Returns how many vectors were made."""
        from afterwit.memory.index.vectors import note_vectors
        from afterwit.search.model import Model

        with self._reading() as view:
            model = Model.installed(self.settings)
            if not model:
                return 0
            vectors = note_vectors(self.settings.home)
            wanted = set(view.text_keys().values())
            present = vectors.keys(model.fingerprint)
            vectors.forget(present - wanted)
            if wanted <= present:
                return 0
            from afterwit.memory.read.semantic import SemanticSearch

            this_project_first = list(dict.fromkeys(view.reachable + view.files))
            return SemanticSearch(view, model).make_missing_vectors(this_project_first, progress)

    def catch_up_in_background(self) -> None:
        """Run `catch_up` as the worker, unless another process is doing so."""
        with suppress(Busy), locked(background_indexing.lock_file(self.settings.home), timeout=1):
            self.catch_up()

    def start_catching_up(self) -> None:
        """Have a worker process bring the index and the vectors up to date."""
        background_indexing.start(self.settings, self.project)

    def _unarchive(self, entry_ids: Sequence[str]) -> None:
        """Move recalled entries out of the archive, if that can be done at once.

        A read must not fail over this. The recall is on record, so the next dream does what is
        left undone.
        """
        from afterwit.memory.write.writer import writing

        with (
            suppress(AfterwitError, OSError),
            writing(self.settings, self.project, self.actor, timeout=1) as writer,
        ):
            for entry in writer.view.with_ids(entry_ids, everywhere=True):
                writer.unarchive(entry)

    def _shown_to_actor(self, entries: Sequence[Entry]) -> list[Entry]:
        """Return the entries as this actor may see them."""
        return [policy.shown_to(self.actor, entry) for entry in entries]

    @contextmanager
    def _reading(self) -> Iterator[View]:
        """Open a view for one operation, and keep its notices afterwards."""
        with closing(View(self.settings, self.project)) as view:
            yield view
            self._keep_notices(view)

    def _keep_notices(self, view: View) -> None:
        naming = policy.reaches_every_project(self.actor)
        question = question_about(view.doubtful_scopes(), naming=naming)
        if question and question not in self.notices:
            self.notices.append(question)
        self.notices += [notice for notice in view.notices if notice not in self.notices]


def hook_snapshot(
    settings: Settings, project: Workspace | None
) -> AbstractContextManager[Snapshot]:
    """Open the memory as an agent may see it, without waiting for a lock or a large index."""
    return Reader(settings, project, AGENT).snapshot(in_hook=True)
