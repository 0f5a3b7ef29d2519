"""Which embedding model is in use, and where its files are. Nothing here loads it."""

from __future__ import annotations

import zlib
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.search.pins import PINS
from afterwit.system.errors import BadModel

TOKENIZER = "tokenizer.json"
# Where a model may keep its ONNX graph, the smallest first.
GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
NO_RUNTIME = (
    "Recall goes by keywords, since onnxruntime is not installed. It has no build for Alpine, "
    "nor for the newest Python on some systems. For the latter, install afterwit again: "
    '`uv tool install --force --python 3.13 ".[meaning]"` in its folder.'
)


def has_a_runtime() -> bool:
    """Return whether the packages that run a model are installed."""
    from importlib.util import find_spec

    return all(find_spec(name) for name in ("onnxruntime", "tokenizers", "numpy"))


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
        """Return the chosen model, if its files are there and it can be run."""
        model = cls.chosen(settings)
        if model and model.is_installed and has_a_runtime():
            return model
        return None

    @property
    def is_installed(self) -> bool:
        return self.graph.is_file() and (self.folder / TOKENIZER).is_file()

    @staticmethod
    def require_a_runtime() -> None:
        """Raise `BadModel` unless onnxruntime is installed."""
        if not has_a_runtime():
            raise BadModel(NO_RUNTIME)

    def is_as_pinned(self) -> bool:
        """Return whether the files have the hashes that are pinned for this model, if any are."""
        import hashlib

        pin = PINS.get(self.name)
        return pin is None or all(
            (self.folder / name).is_file()
            and hashlib.sha256((self.folder / name).read_bytes()).hexdigest() == expected
            for name, expected in pin.hashes.items()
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
