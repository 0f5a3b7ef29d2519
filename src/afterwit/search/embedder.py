"""Turning texts into vectors, with an ONNX model that runs on this machine."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from afterwit.search.model import GRAPHS, TOKENIZER, Model
from afterwit.system.errors import BadModel

Floats = NDArray[np.float32]
_MAX_TOKENS = 256
_MIN_BYTES_PER_TOKEN = 3.3  # With fewer, the tokenizer is spelling the words out.
_loading = threading.Lock()


class Query(NamedTuple):
    """A query's token ids, and a weight for each."""

    tokens: list[int]
    weights: Floats


def load(model: Model) -> Embedder:
    """Return the embedder for a model. It is cached, so a server loads it only once."""
    if not model.is_installed:
        if model.is_from_the_hub:
            advice = "Run `afterwit models`."
        else:
            advice = f"It needs {TOKENIZER} and {GRAPHS[-1]}."
        raise BadModel(f"There is no model in {model.folder}. {advice}")
    with _loading:  # Or two first searches would each load it.
        return _load(model, model.fingerprint)


@lru_cache(maxsize=1)
def _load(model: Model, fingerprint: int) -> Embedder:
    model.require_a_runtime()
    try:
        return Embedder(model, fingerprint)
    except Exception as error:  # Neither library has a base class of its own for errors.
        if model.is_from_the_hub:
            advice = "Run `afterwit models` to fetch it again."
        else:
            advice = "Name another in `recall.model`."
        raise BadModel(f"The model in {model.folder} does not load ({error}). {advice}") from None


class Embedder:
    """A loaded model and its tokenizer. `width` is the number of dimensions of its vectors."""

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
        # For a text this short, waking a second thread costs what it saves.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # Fatal errors only.
        self._session = onnxruntime.InferenceSession(
            str(model.graph), options, ["CPUExecutionProvider"]
        )
        self._input_names = [node.name for node in self._session.get_inputs()]
        self.width = len(self.embed_note("ready"))

    def embed_note(self, text: str) -> bytes:
        """Return a note's vector, at one byte a dimension.

        Texts are embedded singly: in a batch, a quantised model lets each change the others.
        """
        vector = self._token_vectors(self._tokenizer.encode(text).ids).mean(axis=0)
        scale = 127 / np.abs(vector).max()
        return bytes(np.rint(vector * scale).astype(np.int8))

    def can_read(self, text: str) -> bool:
        """Return whether the model knows the script that a text is written in.

        A model spells out a script that it does not know, and then finds all texts in it alike.
        """
        letters = "".join(filter(str.isalpha, text))
        ascii_letters = letters.encode("ascii", "ignore")
        if 2 * len(ascii_letters) >= len(letters):
            return True
        words = " ".join(re.findall(r"[^\W\d_]+", text[:_MAX_TOKENS]))
        tokens = self._tokenizer.encode(words, add_special_tokens=False).tokens
        return len(words.encode()) > _MIN_BYTES_PER_TOKEN * len(tokens) and "[UNK]" not in tokens

    def tokenize_query(self, text: str, rarity: Callable[[str], float]) -> Query:
        """Tokenize a query, and weight each token by the rarity of the word that it is part of."""
        encoding = self._tokenizer.encode(text)
        words = []
        for word_id in encoding.word_ids:
            span = None if word_id is None else encoding.word_to_chars(word_id)
            if span:
                start, end = span
                words.append(text[start:end])
            else:  # A special token, such as [CLS].
                words.append("")
        rarities = {word: rarity(word) for word in set(words) if word}
        weights = np.array([rarities.get(word, 0) for word in words], np.float32)
        return Query(encoding.ids, weights + 1e-3)

    def direction(self, text: str) -> Floats:
        """Return a text's vector, at length 1."""
        return _normalised(self._token_vectors(self._tokenizer.encode(text).ids).mean(axis=0))

    def query(self, query: Query) -> tuple[Floats, Floats]:
        """Return a query's plain vector, and one in which each word counts by its rarity.

        The rare words are what tells notes apart.
        """
        vectors = self._token_vectors(query.tokens)
        return _normalised(vectors.mean(axis=0)), _normalised(query.weights @ vectors)

    def _token_vectors(self, ids: list[int]) -> Floats:
        """Run the model, and return one vector for each token."""
        batch = np.array([ids], np.int64)
        available = {
            "input_ids": batch,
            "attention_mask": np.ones_like(batch),
            "token_type_ids": np.zeros_like(batch),
        }
        inputs = {name: available[name] for name in self._input_names}
        hidden_states = self._session.run(None, inputs)[0]
        vectors: Floats = hidden_states[0]
        return vectors


def _normalised(vector: Floats) -> Floats:
    return (vector / np.linalg.norm(vector)).astype(np.float32)
