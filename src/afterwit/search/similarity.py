"""How near a query is in meaning to each of many texts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterwit.search.embedder import Floats
from afterwit.search.fusion import Near

_ROWS_AT_ONCE = 256  # As floats, they stay in the processor's cache.
_FEW = 20  # With fewer texts than about this, their mean says little about what they share.


class VectorBlock(NamedTuple):
    """Vectors as they are stored, a byte a dimension, each under an id of hex digits."""

    numbers: NDArray[np.int64]
    vectors: NDArray[np.int8]
    lengths: Floats
    total: Floats  # Of the vectors at length 1.

    @classmethod
    def of(cls, stored: Mapping[str, bytes], width: int) -> VectorBlock:
        numbers = _numbers(stored)
        vectors = np.frombuffer(b"".join(stored.values()), np.int8).reshape(len(numbers), width)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        return cls(numbers, vectors, lengths, np.einsum("i,ij->j", 1 / lengths, vectors))

    def times(self, *others: Floats) -> Floats:
        """A row of products for each of the others."""
        products = np.empty((len(others), len(self.numbers)), np.float32)
        for start in range(0, len(self.numbers), _ROWS_AT_ONCE):
            block = self.vectors[start : start + _ROWS_AT_ONCE].astype(np.float32)
            for other, row in zip(others, products, strict=True):
                np.dot(block, other, out=row[start : start + _ROWS_AT_ONCE])
        return products / self.lengths


class Nearness:
    """Standing is measured from the texts' mean, so that what all of them are about does not count."""

    def __init__(self, shelves: Sequence[VectorBlock], plain: Floats, weighted: Floats) -> None:
        self._numbers = np.concatenate([shelf.numbers for shelf in shelves])
        mean = np.sum([shelf.total for shelf in shelves], axis=0) / (len(self._numbers) + _FEW)
        query = weighted - mean
        self._cosines, toward_query, toward_mean = np.hstack(
            [shelf.times(plain, query, mean) for shelf in shelves]
        )
        centred = (toward_query - mean @ query) / np.sqrt(1 - 2 * toward_mean + mean @ mean)
        lowest = min(centred.min(), 0)
        self._standings = (centred - lowest) / max(centred.max() - lowest, 1e-6)

    def __len__(self) -> int:
        return len(self._numbers)

    def of(self, ids: Iterable[str], and_nearest: int) -> dict[str, Near]:
        asked = np.sort(_numbers([*ids, "f" * 13]))  # The last is past every id.
        wanted = asked[np.searchsorted(asked, self._numbers)] == self._numbers
        wanted[np.argpartition(-self._standings, min(and_nearest, len(self)) - 1)[:and_nearest]] = (
            True
        )
        near = map(Near, self._cosines[wanted].tolist(), self._standings[wanted].tolist())
        return dict(zip(map("{:012x}".format, self._numbers[wanted].tolist()), near, strict=True))


def _numbers(ids: Iterable[str]) -> NDArray[np.int64]:
    return np.array([int(each, 16) for each in ids], np.int64)
