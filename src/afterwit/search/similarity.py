"""How near a query is in meaning to each of many texts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterwit.search.embedder import Floats
from afterwit.search.fusion import Similarity

_ROWS_AT_ONCE = 256  # As floats, that many stay in the processor's cache.
_MEAN_DAMPING = 20  # With fewer texts than about this, their mean says little of what they share.
_PAST_EVERY_ID = "f" * 13  # Ids have twelve hex digits.


class VectorBlock(NamedTuple):
    """Vectors as they are stored, a byte a dimension, each under an id of hex digits."""

    numbers: NDArray[np.int64]  # The ids, as integers.
    vectors: NDArray[np.int8]
    lengths: Floats
    unit_sum: Floats  # The sum of the vectors, each scaled to length 1.

    @classmethod
    def of(cls, stored: Mapping[str, bytes], width: int) -> VectorBlock:
        """Make a block from the stored bytes of each id."""
        numbers = _as_integers(stored)
        vectors = np.frombuffer(b"".join(stored.values()), np.int8).reshape(len(numbers), width)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        unit_sum = np.einsum("i,ij->j", 1 / lengths, vectors)
        return cls(numbers, vectors, lengths, unit_sum)

    def dot_products(self, *others: Floats) -> Floats:
        """Return a row for each of `others`: its products with these vectors, at length 1."""
        products = np.empty((len(others), len(self.numbers)), np.float32)
        for start in range(0, len(self.numbers), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            floats = self.vectors[rows].astype(np.float32)
            for other, result in zip(others, products, strict=True):
                np.dot(floats, other, out=result[rows])
        return products / self.lengths


class Similarities:
    """The similarity of one query to every text in some blocks.

    The cosine is taken with the `plain` query vector. The relative similarity is taken with the
    `weighted` one, from the texts' mean, so that what all of them are about does not count.
    """

    def __init__(self, blocks: Sequence[VectorBlock], plain: Floats, weighted: Floats) -> None:
        self._ids = np.concatenate([block.numbers for block in blocks])
        total = np.sum([block.unit_sum for block in blocks], axis=0)
        mean = total / (len(self._ids) + _MEAN_DAMPING)
        query = weighted - mean
        products = np.hstack([block.dot_products(plain, query, mean) for block in blocks])
        self._cosines, toward_query, toward_mean = products

        # (text - mean) · query / |text - mean|, expanded so that no vector has to be centred.
        centred = (toward_query - mean @ query) / np.sqrt(1 - 2 * toward_mean + mean @ mean)
        lowest = min(centred.min(), 0)
        self._relative = (centred - lowest) / max(centred.max() - lowest, 1e-6)

    def __len__(self) -> int:
        return len(self._ids)

    def of(self, ids: Iterable[str], and_nearest: int) -> dict[str, Similarity]:
        """Return the similarity of the texts with these ids, and of the `and_nearest` nearest."""
        # The sentinel keeps every result of `searchsorted` within the array.
        asked = np.sort(_as_integers([*ids, _PAST_EVERY_ID]))
        is_wanted = asked[np.searchsorted(asked, self._ids)] == self._ids
        pivot = min(and_nearest, len(self)) - 1
        nearest = np.argpartition(-self._relative, pivot)[:and_nearest]
        is_wanted[nearest] = True

        numbers = self._ids[is_wanted].tolist()
        cosines = self._cosines[is_wanted].tolist()
        relatives = self._relative[is_wanted].tolist()
        return {
            f"{number:012x}": Similarity(cosine, relative)
            for number, cosine, relative in zip(numbers, cosines, relatives, strict=True)
        }


def _as_integers(ids: Iterable[str]) -> NDArray[np.int64]:
    return np.array([int(hex_id, 16) for hex_id in ids], np.int64)
