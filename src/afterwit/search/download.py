"""Fetching a model from the Hugging Face hub. Only `setup` and `models` come here."""

from __future__ import annotations

import logging
import shutil
from contextlib import suppress

from afterwit.search import embedder
from afterwit.search.model import GRAPHS, TOKENIZER, Model
from afterwit.system import files
from afterwit.system.errors import BadModel

_MEANWHILE = "Recall goes by keywords until `afterwit models` succeeds."


def install(model: Model) -> None:
    """Leave a model that loads, downloading it if it is missing or damaged."""
    model.require_a_runtime()
    if model.is_from_the_hub and not _works(model):
        shutil.rmtree(model.folder, ignore_errors=True)
        files.private_folder(model.folder.parent.parent, model.folder.parent.name)
        _fetch(model, TOKENIZER)
        _fetch(model, *GRAPHS)
    embedder.load(model)


def _works(model: Model) -> bool:
    with suppress(BadModel):
        return bool(embedder.load(model))
    return False


def _fetch(model: Model, *names: str) -> None:
    """The first of these files that the hub has."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    causes = []
    for name in names:
        try:
            get_hf_file_metadata(
                hf_hub_url(model.name, name)
            )  # Offline, the download itself retries for 20 seconds.
            hf_hub_download(model.name, name, local_dir=model.folder)
        except Exception as error:
            causes.append(str(error.__cause__ or error).strip().partition("\n")[0])
        else:
            return
    raise BadModel(
        f"{names[0]} of {model.name} could not be downloaded ({causes[0]}). {_MEANWHILE}"
    )
