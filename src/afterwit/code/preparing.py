"""Turning files into what the index stores. This is most of a build, and runs on every core."""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import NamedTuple

from afterwit.code import fields, kinds, redaction
from afterwit.code.fields import FileTerms
from afterwit.code.reading import Reader
from afterwit.code.suspects import Lines
from afterwit.screen.masking import secret_kinds

_CLOCK_TICK = 2.0  # Seconds, on the coarsest file system in use.


class Batch(NamedTuple):
    root: Path
    old_digests: dict[bytes, bytes | None]  # By path. None for a new or a skipped file.


class Prepared(NamedTuple):
    """What became of one file. Only a new or changed one that is indexed has terms."""

    is_settled: bool
    digest: bytes | None = None  # None for a skipped file.
    kind: str | None = None
    terms: FileTerms | None = None
    compressed_terms: bytes = b""


def prepare(batch: Batch) -> list[Prepared]:
    """Read, mask and split each file of a batch."""
    reader = Reader(batch.root)
    paths = [os.fsdecode(path) for path in batch.old_digests]
    # Once masked, such a path would lead nowhere.
    secret_paths = _with_secrets(paths)
    results = []
    for path, old_digest in zip(paths, batch.old_digests.values(), strict=True):
        is_settled = _is_settled(f"{batch.root}/{path}")
        contents = None if path in secret_paths else reader.read(path)
        if not contents:
            results.append(Prepared(is_settled))
        elif contents.digest == old_digest:
            results.append(Prepared(is_settled, old_digest))
        else:
            terms = fields.of_file(path, redaction.masked(contents.text))
            kind = kinds.kind_of(path).value
            results.append(Prepared(is_settled, contents.digest, kind, terms, terms.compressed()))
    return results


def _with_secrets(paths: list[str]) -> set[str]:
    suspects = Lines("\n".join(paths)).suspects()
    return {path for path in paths if (path in suspects or "\n" in path) and secret_kinds(path)}


def _is_settled(file: str) -> bool:
    """Return whether a file is old enough that another edit would change its signature."""
    try:
        status = os.lstat(file)
    except OSError:
        return True  # If it comes back, it has another signature.
    now = time.time()
    return abs(now - status.st_mtime) > _CLOCK_TICK and abs(now - status.st_ctime) > _CLOCK_TICK
