"""Downloading a model from the Hugging Face hub. Only `setup` and `models` do this."""

from __future__ import annotations

import logging
import shutil

from afterwit.search import embedder
from afterwit.search.model import GRAPHS, TOKENIZER, Model
from afterwit.system import files
from afterwit.system.errors import BadModel

_FALLBACK_HINT = "Recall goes by keywords until `afterwit models` succeeds."


def install(model: Model) -> None:
    """Make sure that a model loads, downloading it if it is missing or damaged."""
    model.require_a_runtime()
    if model.is_from_the_hub and not _can_load(model):
        shutil.rmtree(model.folder, ignore_errors=True)
        models_folder = model.folder.parent
        files.private_folder(models_folder.parent, models_folder.name)
        _download_first_of(model, TOKENIZER)
        _download_first_of(model, *GRAPHS)
    embedder.load(model)


def _can_load(model: Model) -> bool:
    try:
        embedder.load(model)
    except BadModel:
        return False
    return True


def _download_first_of(model: Model, *names: str) -> None:
    """Download the first of these files that the hub has."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    causes = []
    for name in names:
        try:
            # Offline this fails at once, whereas the download itself retries for 20 seconds.
            get_hf_file_metadata(hf_hub_url(model.name, name))
            hf_hub_download(model.name, name, local_dir=model.folder)
        except Exception as error:
            first_line, _, _ = str(error.__cause__ or error).strip().partition("\n")
            causes.append(first_line)
        else:
            return
    raise BadModel(
        f"{names[0]} of {model.name} could not be downloaded ({causes[0]}). {_FALLBACK_HINT}"
    )
