"""Searching by meaning.

The notes' vectors are made when they are missing, and kept in memory for as long as their file
stays the same.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from afterwit.memory.index import background_indexing
from afterwit.memory.index.vectors import note_vectors, text_of
from afterwit.memory.model.notes_file import IndexedFile
from afterwit.memory.read.keywords import Keywords
from afterwit.memory.read.view import View
from afterwit.search import embedder
from afterwit.search.model import Model
from afterwit.search.similarity import Similarities, VectorBlock
from afterwit.system.parallel import CORES

Progress = Callable[[int, int], None]  # Called with how many are done, and the total.
_VECTORS_PER_SAVE = 200


class _FileVectors(NamedTuple):
    """What is stored for the notes of one file."""

    key_by_id: dict[str, int]
    by_key: dict[int, bytes]

    @property
    def missing_keys(self) -> set[int]:
        return set(self.key_by_id.values()) - self.by_key.keys()


class _CachedBlock(NamedTuple):
    version: tuple[str, int]  # The file's signature, and the model's fingerprint.
    block: VectorBlock


_threads = ThreadPoolExecutor(CORES)
# By file key. It pays off in a server, which answers many queries.
_cached_blocks: dict[int, _CachedBlock] = {}


class SemanticSearch:
    """Compares queries with the notes of one view, using one model."""

    def __init__(self, view: View, model: Model) -> None:
        self._view = view
        self._vectors = note_vectors(view.settings.home)
        self._embedder = embedder.load(model)

    def start(
        self, query: str, keywords: Keywords, files: Sequence[IndexedFile], max_new_vectors: int
    ) -> Future[Similarities] | None:
        """Start comparing a query with these files' notes, beside the caller's keyword search.

        Returns None if the model cannot read the query, or there are no vectors.
        """
        if not self._embedder.can_read(query):
            return None
        blocks = self._blocks(files, max_new_vectors)
        if not blocks:
            return None
        weighted_tokens = self._embedder.tokenize_query(query, keywords.rarity)

        def compare() -> Similarities:
            plain, weighted = self._embedder.query(weighted_tokens)
            return Similarities(blocks, plain, weighted)

        return _threads.submit(compare)

    def make_missing_vectors(
        self, files: Sequence[IndexedFile], progress: Progress | None = None
    ) -> int:
        """Make and store the vectors that these files' notes lack. Returns how many there were."""
        missing = {file: self._load(file).missing_keys for file in files}
        total = len({key for keys in missing.values() for key in keys})
        done: set[int] = set()
        for file, keys in missing.items():
            texts = list(self._view.texts(file, keys - done).items())
            for start in range(0, len(texts), _VECTORS_PER_SAVE):
                batch = dict(texts[start : start + _VECTORS_PER_SAVE])
                self._embed_and_save(batch)
                done.update(batch)
                if progress:
                    progress(len(done), total)
        return total

    def _embed_and_save(self, notes: dict[int, tuple[str, str]]) -> dict[int, bytes]:
        texts = [text_of(context, content) for context, content in notes.values()]
        vectors = dict(zip(notes, _threads.map(self._embedder.embed_note, texts), strict=True))
        self._vectors.put(self._embedder.fingerprint, vectors)
        return vectors

    def _blocks(self, files: Sequence[IndexedFile], max_new_vectors: int) -> list[VectorBlock]:
        """Return the files' vectors. A few missing ones are made first; more, in the background."""
        blocks = {}
        incomplete = {}
        for file in files:
            cached = _cached_blocks.get(file.key)
            if cached and cached.version == self._version(file):
                blocks[file] = cached.block
                continue
            stored = self._load(file)
            if stored.missing_keys:
                incomplete[file] = stored
            else:
                blocks[file] = self._block(file, stored)
        can_wait = sum(len(each.missing_keys) for each in incomplete.values()) <= max_new_vectors
        if not can_wait:
            background_indexing.start(self._view.settings, self._view.project)
        for file, stored in incomplete.items():
            if can_wait:
                texts = self._view.texts(file, stored.missing_keys)
                stored.by_key.update(self._embed_and_save(texts))
            blocks[file] = self._block(file, stored)
        return [blocks[file] for file in files if len(blocks[file].numbers)]

    def _load(self, file: IndexedFile) -> _FileVectors:
        key_by_id = self._view.text_keys(file)
        stored = self._vectors.get(self._embedder.fingerprint, key_by_id.values())
        width = self._embedder.width
        usable = {key: vector for key, vector in stored.items() if len(vector) == width}
        return _FileVectors(key_by_id, usable)

    def _block(self, file: IndexedFile, stored: _FileVectors) -> VectorBlock:
        """Return a file's vectors as a block, which is kept in memory if none is missing."""
        by_id = {
            entry_id: stored.by_key[key]
            for entry_id, key in stored.key_by_id.items()
            if key in stored.by_key
        }
        block = VectorBlock.of(by_id, self._embedder.width)
        if len(by_id) == len(stored.key_by_id) and not self._view.is_sample:
            _cached_blocks[file.key] = _CachedBlock(self._version(file), block)
        return block

    def _version(self, file: IndexedFile) -> tuple[str, int]:
        return file.signature, self._embedder.fingerprint
