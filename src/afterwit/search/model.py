"""Which model gives texts their meaning, and where its files are. Nothing here loads it."""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.system.errors import BadModel

TOKENIZER = "tokenizer.json"
GRAPHS = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)  # The smallest first.


class Model(NamedTuple):
    name: str
    folder: Path
    is_from_the_hub: bool

    @classmethod
    def chosen(cls, settings: Settings) -> Model | None:
        if (name := settings.model) == "off":
            return None
        if (folder := Path(name).expanduser()).is_absolute():
            return cls(name, folder, is_from_the_hub=False)
        return cls(name, settings.home / "models" / name.replace("/", "--"), is_from_the_hub=True)

    @classmethod
    def installed(cls, settings: Settings) -> Model | None:
        return model if (model := cls.chosen(settings)) and model.is_installed else None

    @property
    def is_installed(self) -> bool:
        return self.graph.is_file() and (self.folder / TOKENIZER).is_file()

    @staticmethod
    def require_a_runtime() -> None:
        from importlib.util import find_spec

        if not find_spec("onnxruntime"):
            raise BadModel(
                "Recall goes by keywords, since onnxruntime is not installed: it has no build for Python 3.15. "
                "To recall by meaning, install afterwit again with `--python 3.14`."
            )

    @property
    def graph(self) -> Path:
        return next(
            (path for name in GRAPHS if (path := self.folder / name).is_file()),
            self.folder / GRAPHS[0],
        )

    @property
    def fingerprint(self) -> int:
        """One model's vectors mean nothing to another."""
        status = self.graph.stat()
        return zlib.crc32(ascii((self.name, status.st_size, status.st_mtime_ns)).encode()) >> 1 or 1
