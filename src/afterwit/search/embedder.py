"""Texts to vectors, on this machine."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterwit.search.model import GRAPHS, TOKENIZER, Model
from afterwit.system.errors import BadModel

Floats = NDArray[np.float32]
_MAX_TOKENS = 256


class Query(NamedTuple):
    tokens: list[int]
    weights: Floats


def load(model: Model) -> Embedder:
    """A server loads it once."""
    if not model.is_installed:
        step = (
            "Run `afterwit models`."
            if model.is_from_the_hub
            else f"It needs {TOKENIZER} and {GRAPHS[-1]}."
        )
        raise BadModel(f"There is no model in {model.folder}. {step}")
    return _load(model, model.fingerprint)


@lru_cache(maxsize=1)
def _load(model: Model, fingerprint: int) -> Embedder:
    model.require_a_runtime()
    try:
        return Embedder(model, fingerprint)
    except Exception as error:  # Neither library has a base class of its own for errors.
        step = (
            "Run `afterwit models` to fetch it again."
            if model.is_from_the_hub
            else "Name another in `recall.model`."
        )
        raise BadModel(f"The model in {model.folder} does not load ({error}). {step}") from None


class Embedder:
    def __init__(self, model: Model, fingerprint: int) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self.fingerprint = fingerprint
        self._tokenizer = Tokenizer.from_file(str(model.folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = (
            1  # For a text this short, waking a second costs what it saves.
        )
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            str(model.graph), options, ["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.width = len(self.note("ready"))

    def note(self, text: str) -> bytes:
        """One byte a dimension. Texts go singly: in a batch, a quantised model lets each change the others."""
        vector = self._tokens(self._tokenizer.encode(text).ids).mean(axis=0)
        return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))

    def can_read(self, text: str) -> bool:
        """A model spells out a script that it does not know, and then finds all texts in that script alike."""
        letters = "".join(filter(str.isalpha, text))
        if 2 * len(letters.encode("ascii", "ignore")) >= len(letters):
            return True
        words = " ".join(re.findall(r"[^\W\d_]+", text[:_MAX_TOKENS]))
        tokens = self._tokenizer.encode(words, add_special_tokens=False).tokens
        return len(words.encode()) > 3.3 * len(tokens) and "[UNK]" not in tokens

    def weighed(self, text: str, rarity: Callable[[str], float]) -> Query:
        encoding = self._tokenizer.encode(text)
        spans = [
            None if word is None else encoding.word_to_chars(word) for word in encoding.word_ids
        ]
        words = [text[span[0] : span[1]] if span else "" for span in spans]
        rarities = {word: rarity(word) if word else 0 for word in set(words)}
        return Query(encoding.ids, np.array([rarities[word] for word in words], np.float32) + 1e-3)

    def query(self, query: Query) -> tuple[Floats, Floats]:
        """Its meaning; and the same with each word counted by its rarity, which is what tells notes apart."""
        tokens = self._tokens(query.tokens)
        return _unit(tokens.mean(axis=0)), _unit(query.weights @ tokens)

    def _tokens(self, ids: list[int]) -> Floats:
        row = np.array([ids], np.int64)
        known = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        tokens: Floats = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return tokens


def _unit(vector: Floats) -> Floats:
    return (vector / np.linalg.norm(vector)).astype(np.float32)
