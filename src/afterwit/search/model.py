"""Which embedding model is in use, and where its files are. Nothing here loads it."""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.system.errors import BadModel

TOKENIZER = "tokenizer.json"
# Where a model may keep its ONNX graph, the smallest first.
GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class Model(NamedTuple):
    """An embedding model: one from the Hugging Face hub, or a folder of the user's."""

    name: str
    folder: Path
    is_from_the_hub: bool

    @classmethod
    def chosen(cls, settings: Settings) -> Model | None:
        """Return the model that the settings name, or None if they turn it off."""
        name = settings.model
        if name == "off":
            return None
        folder = Path(name).expanduser()
        if folder.is_absolute():
            return cls(name, folder, is_from_the_hub=False)
        return cls(name, settings.home / "models" / name.replace("/", "--"), is_from_the_hub=True)

    @classmethod
    def installed(cls, settings: Settings) -> Model | None:
        """Return the chosen model, if its files are there."""
        model = cls.chosen(settings)
        if model and model.is_installed:
            return model
        return None

    @property
    def is_installed(self) -> bool:
        return self.graph.is_file() and (self.folder / TOKENIZER).is_file()

    @staticmethod
    def require_a_runtime() -> None:
        """Raise `BadModel` unless onnxruntime is installed."""
        from importlib.util import find_spec

        if not find_spec("onnxruntime"):
            raise BadModel(
                "Recall goes by keywords, since onnxruntime is not installed: "
                "it has no build for Python 3.15. "
                "To recall by meaning, install afterwit again with `--python 3.14`."
            )

    @property
    def graph(self) -> Path:
        """The smallest ONNX file that is there, or else the place where one is expected."""
        for name in GRAPHS:
            path = self.folder / name
            if path.is_file():
                return path
        return self.folder / GRAPHS[0]

    @property
    def fingerprint(self) -> int:
        """A positive number that identifies the model, whose vectors mean nothing to another."""
        status = self.graph.stat()
        identity = ascii((self.name, status.st_size, status.st_mtime_ns))
        checksum = zlib.crc32(identity.encode()) >> 1
        return checksum or 1
