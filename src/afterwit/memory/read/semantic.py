"""The notes' vectors: made when they are missing, and kept at hand for as long as their file stays the same."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from afterwit.memory.index import background_indexing
from afterwit.memory.index.vectors import Vectors, text_of
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.read.keywords import Keywords
from afterwit.memory.read.view import View
from afterwit.search import embedder
from afterwit.search.model import Model
from afterwit.search.similarity import Similarities, VectorBlock
from afterwit.system.parallel import CORES

Progress = Callable[[int, int], None]  # So many done, of so many.
_SAVED_AT_ONCE = 200
_cores = ThreadPoolExecutor(CORES)
_shelves: dict[
    int, tuple[tuple[str, int], VectorBlock]
] = {}  # By file, with its signature and the model's. For a server.


class Meaning:
    def __init__(self, view: View, model: Model) -> None:
        self._view, self._vectors, self._embedder = (
            view,
            Vectors(view.settings.home),
            embedder.load(model),
        )

    def nearness(
        self, query: str, files: Sequence[IndexedFile], at_most_new: int
    ) -> Future[Similarities] | None:
        """Worked out beside the keyword search. A few missing vectors are made now; more, in the background."""
        if not self._embedder.can_read(query):
            return None
        loaded = {file: self._shelf(file) for file in files}
        if lacking := [file for file, (_, missing) in loaded.items() if missing]:
            if sum(len(missing) for _, missing in loaded.values()) <= at_most_new:
                self.fill(lacking)
                loaded |= {file: self._shelf(file) for file in lacking}
            else:
                background_indexing.start(self._view.settings, self._view.project)
        if not (shelves := [shelf for shelf, _ in loaded.values() if len(shelf.numbers)]):
            return None
        weighed = self._embedder.tokenize_query(query, Keywords(self._view.index).rarity)
        return _cores.submit(lambda: Similarities(shelves, *self._embedder.query(weighed)))

    def fill(self, files: Sequence[IndexedFile], progress: Progress | None = None) -> int:
        """Returns how many vectors were missing."""
        missing = {file: self._shelf(file)[1] for file in files}
        total, done = len(set().union(*missing.values())), set[int]()
        for file, keys in missing.items():
            texts = list(self._view.texts(file, keys - done).items())
            for start in range(0, len(texts), _SAVED_AT_ONCE):
                some = {key: text_of(*text) for key, text in texts[start : start + _SAVED_AT_ONCE]}
                made = _cores.map(self._embedder.embed_note, some.values())
                self._vectors.put(self._embedder.fingerprint, dict(zip(some, made, strict=True)))
                done.update(some)
                if progress:
                    progress(len(done), total)
        return total

    def _shelf(self, file: IndexedFile) -> tuple[VectorBlock, set[int]]:
        """With the keys of the texts that it lacks."""
        stamp = (file.signature, self._embedder.fingerprint)
        if (kept := _shelves.get(file.key)) and kept[0] == stamp:
            return kept[1], set()
        keys = self._view.text_keys(file)
        stored = self._vectors.get(self._embedder.fingerprint, keys.values())
        stored = {
            key: vector for key, vector in stored.items() if len(vector) == self._embedder.width
        }
        present = {entry_id: stored[key] for entry_id, key in keys.items() if key in stored}
        shelf = VectorBlock.of(present, self._embedder.width)
        if len(present) == len(keys) and not self._view.is_sample:
            _shelves[file.key] = (stamp, shelf)
        return shelf, set(keys.values()) - stored.keys()
