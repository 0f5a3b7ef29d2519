"""Searching history by meaning, and making the vectors for that."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from afterwit.history.database import Database
from afterwit.history.paths import IndexPaths
from afterwit.history.ranking import Compare, Similarities
from afterwit.search.embedder import Embedder, Floats
from afterwit.search.fusion import Similarity
from afterwit.search.similarity import VectorBlock
from afterwit.search.vectors import Vectors, key_of
from afterwit.system.parallel import CORES

_VECTORS_PER_SAVE = 100
_MEAN_DAMPING = 20  # With fewer passages than about this, their mean says little.


class Space:
    """The vectors of one index at one moment."""

    def __init__(self, database: Database, vectors: Vectors, embedder: Embedder) -> None:
        rows = database.rows("SELECT id, source, vector FROM passages WHERE vector ORDER BY id")
        stored = vectors.get(embedder.fingerprint, {key for _, _, key in rows})
        present = [row for row in rows if len(stored.get(row[2], b"")) == embedder.width]
        self.missing = len(rows) - len(present)
        self._block = VectorBlock.of(
            {f"{passage:x}": stored[key] for passage, _, key in present}, embedder.width
        )
        self._source_of = np.array([source for _, source, _ in present], np.int64)
        self._mean = self._block.unit_sum / (len(present) + _MEAN_DAMPING)
        # A record's passages are added together, so they lie side by side.
        self._starts = np.flatnonzero(np.diff(self._source_of, prepend=-1))
        self._centres = np.array([self._centre(rows) for rows in self._rows_by_source()])

    def __len__(self) -> int:
        return len(self._source_of)

    def start_comparing(self, embed: Callable[[], Floats]) -> Compare:
        """Make a query's vector in a thread, beside the caller's keyword search."""
        query = _threads.submit(embed)
        return lambda of, and_nearest: self._compare(query.result(), of, and_nearest)

    def _compare(self, query: Floats, of: Iterable[int], and_nearest: int) -> Similarities:
        """Compare a query with the passages `of`, with the nearest others, and with each record."""
        (cosines,) = self._block.dot_products(query)
        is_wanted = np.isin(self._block.numbers, list(of))
        is_wanted[np.argpartition(-cosines, min(and_nearest, len(self)) - 1)[:and_nearest]] = True
        ids = self._block.numbers[is_wanted].tolist()
        similarities = map(
            Similarity, cosines[is_wanted].tolist(), _spread(cosines)[is_wanted].tolist()
        )
        wholes = _spread(self._centres @ (query - self._mean))
        return Similarities(
            passages=dict(zip(ids, similarities, strict=True)),
            source_of=dict(zip(ids, self._source_of[is_wanted].tolist(), strict=True)),
            sources=dict(zip(self._source_of[self._starts].tolist(), wholes.tolist(), strict=True)),
        )

    def _rows_by_source(self) -> Iterable[slice]:
        return map(slice, self._starts, [*self._starts[1:], len(self)])

    def _centre(self, rows: slice) -> Floats:
        """Return the direction in which a record differs from all the others."""
        units = self._block.vectors[rows] / self._block.lengths[rows, np.newaxis]
        centre: Floats = units.mean(axis=0) - self._mean
        return (centre / np.linalg.norm(centre)).astype(np.float32)


_threads = ThreadPoolExecutor(CORES)
# By index. It pays off in a server, which answers many queries.
_spaces: dict[IndexPaths, tuple[object, Space]] = {}


def space_of(paths: IndexPaths, database: Database, embedder: Embedder) -> Space:
    written = paths.vectors.stat().st_mtime_ns if paths.vectors.exists() else 0
    version = (database.fact("generation"), written, embedder.fingerprint)
    if _spaces.get(paths, (None,))[0] != version:
        _spaces[paths] = (version, Space(database, Vectors(paths.vectors), embedder))
    return _spaces[paths][1]


def make_vectors(
    paths: IndexPaths,
    database: Database,
    embedder: Embedder,
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Make the missing vectors, those of the latest records first. Return how many there were."""
    vectors = Vectors(paths.vectors)
    missing = database.passages_without(vectors.keys(embedder.fingerprint))
    for start in range(0, len(missing), _VECTORS_PER_SAVE):
        passages = database.passages(missing[start : start + _VECTORS_PER_SAVE])
        texts = [passage.prose for passage in passages.values()]
        made = map(embedder.embed_note, texts)
        vectors.put(embedder.fingerprint, dict(zip(map(key_of, texts), made, strict=True)))
        if progress:
            progress(min(start + _VECTORS_PER_SAVE, len(missing)), len(missing))
    return len(missing)


def _spread(values: Floats) -> Floats:
    """Return values on a scale on which the highest is 1, and the lowest or else zero is 0."""
    lowest = min(float(values.min()), 0.0)
    return ((values - lowest) / max(values.max() - lowest, 1e-6)).astype(np.float32)
