"""Files that took lines or a secret from an ignored file, and are no exact copy of it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache

from afterwit.checkpoints.objects import Objects
from afterwit.checkpoints.snapshot import Snapshot
from afterwit.checkpoints.version import Change, Version, name_of

_MAX_COPY_BYTES = 2_000_000
_MAX_SHRINK = 10  # A file is not compared with a much larger one, so that logs cost little.
_MAX_SCREENED_BYTES = 100_000  # Of all originals together, since a hook waits for it.
_MIN_TELLING_LENGTH = 12  # A shorter secret, such as "postgres", counts only with its line.


def find(
    objects: Objects,
    files: Sequence[Change],
    originals: Mapping[str, Version],
    before: Snapshot,
    now: Snapshot,
    private_paths: Collection[str],
) -> set[str]:
    """Return the files that have half of an original's lines, or an ignored file's secret.

    What stood in a changed file before, or in an example such as `.env.example`, does not count.
    """
    with objects.git.blobs() as read:
        texts = {version.blob: read(version.blob) for version in originals.values()}
        lines_of = cache(telling_lines)
        # A new ignored file may be built from a public one, so only its secrets count.
        new_blobs = {version.blob for version in now.private.values()} - texts.keys()
        secrets = set(_secrets([*texts.values(), *map(read, new_blobs)]))
        taken = {}
        for path, _, after in files:
            text = read(after.blob) if after else b""
            if len(text) <= _MAX_COPY_BYTES:
                found = {secret for secret in secrets if secret in text}
                sources = (each for each in texts.values() if len(each) <= _MAX_SHRINK * len(text))
                taken[path] = found | _copied_lines(text, map(lines_of, sources))
        unpublished = set().union(*taken.values())
        if not unpublished:
            return set()

        stems = {_words_of_name(path)[0] for path in (*originals, *now.private)}
        changed = {change.path for change in files}
        for path, version in objects.files(before.tree).items():
            is_related = path in changed or not stems.isdisjoint(_words_of_name(path))
            if is_related and path not in private_paths:
                text = read(version.blob)
                unpublished -= telling_lines(text)
                unpublished -= {secret for secret in secrets if secret in text}
    return {path for path, parts in taken.items() if parts & unpublished}


def telling_lines(data: bytes) -> set[bytes]:
    """Return the lines with a letter or digit. Any two files may share a brace or a blank line."""
    return {line.strip() for line in data.splitlines() if re.search(rb"\w", line)}


def _words_of_name(path: str) -> list[str]:
    return name_of(path).lstrip(".").split(".")


def _copied_lines(text: bytes, lines_of_each: Iterable[set[bytes]]) -> set[bytes]:
    """Return the lines that a text shares with each original of which it has at least half."""
    own = set(map(bytes.strip, text.splitlines()))
    copied = set()
    for lines in lines_of_each:
        shared = lines & own
        if 2 * len(shared) >= len(lines):
            copied |= shared
    return copied


def _secrets(texts: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the secrets in the smallest of these texts."""
    from afterwit.screen import secrets  # A turn without an ignored file needs no gate.

    room = _MAX_SCREENED_BYTES
    for data in sorted(texts, key=len):
        room -= len(data)
        if room < 0:
            return
        text = data.decode("latin-1")  # So that each position is that of a byte.
        for start, end, _ in secrets.find(text):
            if end - start < _MIN_TELLING_LENGTH:
                start = text.rfind("\n", 0, start) + 1
            yield data[start:end].strip()
