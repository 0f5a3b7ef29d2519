"""A checksum of afterwit's own code, by which a cache notices that an upgrade has outdated it."""

from __future__ import annotations

import os
import zlib
from functools import cache

_PACKAGE = os.sep.join(__file__.split(os.sep)[:-2])  # noqa: PTH118, PTH206


@cache
def source_checksum(*packages: str) -> int:
    """Return a checksum of every file in these packages, such as `screen.rules`."""
    checksum = 0
    for package in packages:
        # Not pathlib, which would cost a hook a millisecond.
        folder = os.sep.join([_PACKAGE, *package.split(".")])  # noqa: PTH118
        for path in sorted(child.path for child in os.scandir(folder) if child.is_file()):
            with open(path, "rb") as source:  # noqa: PTH123
                checksum = zlib.crc32(source.read(), checksum)
    return checksum
