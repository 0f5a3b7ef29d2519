"""Whether a note may stem from outside text that was read in an earlier turn."""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from afterwit.config.settings import Settings
from afterwit.provenance.claim import Claim
from afterwit.screen import sensitive
from afterwit.search.model import Model
from afterwit.system.errors import BadModel
from afterwit.transcripts.rows import Row

if TYPE_CHECKING:
    from afterwit.search.embedder import Embedder, Floats

_PASSAGE = re.compile(r"[^\n]{20,300}?(?:[.!?。](?=\s|$)|$)|[^\n]{300}", re.MULTILINE)
# Paths and code are near any note that names them, and tell no one what to do.
_PROSE = re.compile(r"(?:\b[^\W\d_]+,? ){3}[^\W\d_]|[\u2e80-\ud7ff]{6}")
_NEAR = 0.64  # A cosine. Two wordings of one note are nearer; two on one subject, mostly not.
_MOST_PASSAGES = 150  # Each takes the model a few milliseconds.
_MOST_CHARACTERS = 300_000


def has_prose(text: str) -> bool:
    """Return whether a text has a few words in a row, unlike a list of paths or of hashes."""
    return bool(_PROSE.search(text))


def is_sensitive(claim: Claim) -> bool:
    """Return whether a note names an address, a credential or a permission."""
    return bool(claim.addresses or sensitive.is_sensitive(claim.text))


def nearest_in_meaning(claim: Claim, texts: Sequence[Row], settings: Settings) -> Row | None:
    """Return the text that has a sentence near the note in meaning. It takes the recall model."""
    model = Model.installed(settings) if texts else None
    if not model:
        return None
    from afterwit.search.embedder import load

    try:
        embedder = load(model)
    except BadModel:
        return None
    note = _direction(embedder, claim.text)
    likeliest = heapq.nlargest(
        _MOST_PASSAGES, _passages(texts), key=lambda each: claim.words_in(each[1])
    )
    near = (row for row, passage in likeliest if note @ _direction(embedder, passage) >= _NEAR)
    return next(near, None)


def _passages(texts: Sequence[Row]) -> Iterator[tuple[Row, str]]:
    """Yield the sentences of these texts, those of the latest first."""
    left = _MOST_CHARACTERS
    for row in reversed(texts):
        passages = _PASSAGE.findall(row.text[: max(left, 0)])
        yield from ((row, passage) for passage in passages if has_prose(passage))
        left -= len(row.text)


@lru_cache(maxsize=4096)
def _direction(embedder: Embedder, text: str) -> Floats:
    import numpy as np

    vector = np.frombuffer(embedder.embed_note(text), np.int8).astype(np.float32)
    return (vector / np.linalg.norm(vector)).astype(np.float32)
