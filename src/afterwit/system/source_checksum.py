"""A checksum of afterwit's own code, by which a cache notices that an upgrade has outdated it."""

from __future__ import annotations

import os
import zlib
from functools import cache

_PACKAGE = os.sep.join(__file__.split(os.sep)[:-2])  # noqa: PTH118, PTH206


def source_checksum(*packages: str) -> int:
    """Return a checksum of every file in these packages, such as `screen.rules`."""
    return zlib.crc32(ascii([_of_package(package) for package in packages]).encode())


@cache
def _of_package(package: str) -> int:
    checksum = 0
    for path in sorted(file.path for file in _files_of(package)):
        with open(path, "rb", buffering=0) as source:  # noqa: PTH123
            checksum = zlib.crc32(source.read(), checksum)
    return checksum


def source_stamp(*packages: str) -> set[tuple[str, int]]:
    """Return what changes with any file of these packages, by stats alone and afresh each time."""
    return {
        (file.path, file.stat().st_mtime_ns) for package in packages for file in _files_of(package)
    }


def _files_of(package: str) -> list[os.DirEntry[str]]:
    # Not pathlib, which would cost a hook a millisecond.
    folder = os.sep.join([_PACKAGE, *package.split(".")])  # noqa: PTH118
    return [child for child in os.scandir(folder) if child.is_file()]
