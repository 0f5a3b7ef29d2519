"""Asking the memory what it knows. This half of `Memory` loads quickly, since it needs neither the gate nor history."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory import policy
from afterwit.memory.index import background_indexing
from afterwit.memory.model.actor import Actor
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.prompt_format import BYTES_PER_TOKEN
from afterwit.memory.model.reports import Conflict
from afterwit.memory.model.use import Use
from afterwit.memory.policy import Restricted
from afterwit.memory.read import prime
from afterwit.memory.read.view import View
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.note import parse_tags
from afterwit.system.errors import AfterwitError, Busy
from afterwit.system.locking import locked

DEFAULT_RECALL_LIMIT = 10
_COUNTED_AS_RECALLED = 3  # The others were only shown.


class Reader:
    """Holds nothing between calls but `notices`: what went wrong without stopping one."""

    def __init__(self, settings: Settings, project: Workspace | None, actor: Actor) -> None:
        self.settings, self.project, self.actor = settings, project, actor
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
        """Active entries, best first. Tags alone give the newest that have any of them."""
        from afterwit.memory.read.recall import recall

        wanted, limit = parse_tags(tags), limit or DEFAULT_RECALL_LIMIT
        with self._reading() as view:
            if wanted and not query.strip():
                found = view.active(wanted, limit, everywhere=everywhere)
            else:
                found = recall(
                    view, query, wanted, limit, everywhere=everywhere, keywords_only=keywords_only
                )
            ids = [entry.id for entry in found[:DEFAULT_RECALL_LIMIT]]
            view.usage.record(ids, ids[:_COUNTED_AS_RECALLED])
            found = view.marked(found, everywhere=everywhere)
        archived = [
            entry.id for entry in found[:_COUNTED_AS_RECALLED] if entry.location.is_archived
        ]
        if archived:
            self._unarchive(archived)
        return self._seen(found)

    def prime(self, max_tokens: int | None = None) -> str:
        """When a person asks, it is only a preview, and no use."""
        with self._reading() as view:
            primed = prime.prime(view, (max_tokens or self.settings.prime_tokens) * BYTES_PER_TOKEN)
            if self.actor.is_agent:
                view.usage.record(primed.shown, workspaces=view.workspaces)
            return primed.text

    def conflicts(self, *, everywhere: bool = False) -> list[Conflict]:
        """The latest first."""
        with self._reading() as view:
            pairs = view.conflicts(everywhere=everywhere)
            found = view.with_ids(
                [entry_id for pair in pairs for entry_id in pair], everywhere=everywhere
            )
            entries = {
                entry.id: entry for entry in self._seen(view.marked(found, everywhere=everywhere))
            }
            return [
                Conflict(entries[new], entries[old])
                for new, old in pairs
                if new in entries and old in entries
            ]

    def use(self, entry_id: str) -> Use:
        with self._reading() as view:
            return view.usage.of(entry_id)

    def catch_up(self, progress: Callable[[int, int], None] | None = None) -> int:
        """Bring the index and the vectors up to date. Returns how many vectors were made."""
        from afterwit.memory.index.vectors import Vectors
        from afterwit.search.model import Model

        with self._reading() as view:
            if not (model := Model.installed(self.settings)):
                return 0
            vectors, wanted = Vectors(self.settings.home), set(view.text_keys().values())
            present = vectors.keys(model.fingerprint)
            vectors.forget(present - wanted)
            if wanted <= present:
                return 0
            from afterwit.memory.read.semantic import Meaning

            return Meaning(view, model).fill(
                [*dict.fromkeys([*view.reachable, *view.files])], progress
            )

    def catch_up_in_background(self) -> None:
        """Do the same, unless another process is at it."""
        with suppress(Busy), locked(background_indexing.lock_file(self.settings.home), timeout=1):
            self.catch_up()

    def start_catching_up(self) -> None:
        """Have a worker process bring the index and the vectors up to date."""
        background_indexing.start(self.settings, self.project)

    def _unarchive(self, entry_ids: Sequence[str]) -> None:
        """A read must not fail for this. The recall is on record, so the next dream does what is not done now."""
        from afterwit.memory.write.writer import writing

        with (
            suppress(AfterwitError, OSError),
            writing(self.settings, self.project, self.actor, timeout=1) as write,
        ):
            for entry in write.view.with_ids(entry_ids, everywhere=True):
                write.unarchive(entry)

    def _seen(self, entries: Sequence[Entry]) -> list[Entry]:
        return [policy.shown_to(self.actor, entry) for entry in entries]

    @contextmanager
    def _reading(self) -> Iterator[View]:
        with closing(View(self.settings, self.project)) as view:
            yield view
            self._keep_notices(view)

    def _keep_notices(self, view: View) -> None:
        self.notices += [notice for notice in view.notices if notice not in self.notices]
