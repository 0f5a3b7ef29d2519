"""Downloading a model from the Hugging Face hub. Only `setup` and `models` do this."""

from __future__ import annotations

import logging
import os

from afterwit.search.model import GRAPHS, TOKENIZER, Model
from afterwit.search.pins import PINS
from afterwit.system import files
from afterwit.system.errors import BadModel

_FALLBACK_HINT = "Recall goes by keywords until `afterwit models` succeeds."


def install(model: Model) -> None:
    """Make sure that a model loads, downloading it if it is missing or damaged."""
    model.require_a_runtime()
    from afterwit.search import embedder  # It needs the runtime.

    if model.is_from_the_hub and not (model.is_as_pinned() and _can_load(model)):
        _download(model)
    embedder.load(model)


def _download(model: Model) -> None:
    """Download a model beside its folder. What is there stays until the new one has passed."""
    models_folder = model.folder.parent
    files.private_folder(models_folder.parent, models_folder.name)
    arriving = model._replace(folder=models_folder / f".{model.folder.name}.{os.getpid()}")
    pin = PINS.get(model.name)
    try:
        if pin:
            for name in pin.hashes:
                _download_first_of(arriving, name, revision=pin.revision)
        else:
            _download_first_of(arriving, TOKENIZER)
            _download_first_of(arriving, *GRAPHS)
        if not arriving.is_as_pinned():
            raise BadModel(
                f"What was downloaded as {model.name} has the wrong hash, and was deleted. "
                "Check HF_ENDPOINT and any proxy."
            )
        files.remove_tree(model.folder)
        files.move(arriving.folder, model.folder)
    finally:
        files.remove_tree(arriving.folder)


def _can_load(model: Model) -> bool:
    from afterwit.search import embedder

    try:
        embedder.load(model)
    except BadModel:
        return False
    return True


def _download_first_of(model: Model, *names: str, revision: str | None = None) -> None:
    """Download the first of these files that the hub has."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    causes = []
    for name in names:
        try:
            # Offline this fails at once, whereas the download itself retries for 20 seconds.
            get_hf_file_metadata(hf_hub_url(model.name, name, revision=revision))
            hf_hub_download(model.name, name, revision=revision, local_dir=model.folder)
        except Exception as error:
            first_line, _, _ = str(error.__cause__ or error).strip().partition("\n")
            causes.append(first_line)
        else:
            return
    raise BadModel(
        f"{names[0]} of {model.name} could not be downloaded ({causes[0]}). {_FALLBACK_HINT}"
    )
