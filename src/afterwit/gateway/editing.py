"""Changing a list of servers, with every other byte of the file kept."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from afterwit.gateway import config
from afterwit.gateway.config import ListFile
from afterwit.system import files
from afterwit.system.jsonc import JsonText
from afterwit.system.locking import locked


def lock(home: Path) -> AbstractContextManager[int]:
    """Hold the lock that a change of a list needs."""
    return locked(files.private_folder(home) / "servers.lock")


def add_to(list_file: ListFile, name: str, entry: Mapping[str, Any]) -> None:
    """Write an entry into a list, which is made if need be. The user's becomes owner-only."""
    path = list_file.path
    document = config.read_document(path) or JsonText(str(path), "{}\n")
    key = next(iter(config.server_tables(document)), "mcpServers")
    if not list_file.project and path.exists():
        path.chmod(0o600)
    save(path, document.with_value((key, name), entry).text)


def remove_from(path: Path, name: str) -> None:
    """Take every entry of this name out of a list."""
    document = config.read_document(path)
    if not document:
        return
    for key in config.server_tables(document):
        while document.has((key, name)):
            document = document.without((key, name))
    save(path, document.text)


def save(path: Path, text: str) -> None:
    """Write through a link, as dotfile managers make them. A new file may come to hold secrets."""
    files.replace(path.resolve(), text.encode(), new_mode=0o600)
