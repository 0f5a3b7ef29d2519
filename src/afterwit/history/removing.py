"""Taking a revoked session or a purged text out of every project's history."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import index, kept, past_sessions
from afterwit.history.index import LONGEST_BUILD, Damaged
from afterwit.history.indexer import Indexer
from afterwit.history.paths import every_index
from afterwit.history.removals import Removals
from afterwit.hosts.sessions import is_named
from afterwit.screen.withholding import sentences
from afterwit.search.vectors import Vectors
from afterwit.system import files
from afterwit.system.errors import BadFile
from afterwit.system.locking import locked


def remove(
    settings: Settings,
    *,
    sessions: Iterable[str] = (),
    rows: Iterable[str] = (),
    texts: Iterable[str] = (),
) -> None:
    """Take sessions, messages and texts out of every project's history, and keep them out."""
    home = settings.home
    with _locked(home):
        removals = Removals.load(home).adding(sessions, rows, texts)
        removals.save(home)
    for paths in every_index(home):
        with suppress(Damaged), index.writing(paths, LONGEST_BUILD) as opened:
            Indexer(settings, opened, None).apply_removals()
            Vectors(paths.vectors).keep_only(opened.vector_keys())
    for file in kept.folder(home).glob("*.jsonl"):
        with suppress(BadFile):
            record = kept.load(file)
            if removals.without_purged(record) != record:
                kept.rewrite(file, removals.without_purged(record))


def revoke(settings: Settings, here: Workspace | None, session: str) -> list[str]:
    """Take out the sessions of any project that go by this name, and return their full names."""
    found = past_sessions.find_all(settings.home, here, kept.sessions(settings.home))
    names = [each.transcript.name for each in found if is_named(each.transcript.name, session)]
    if names:
        remove(settings, sessions=names)
    return names


def readmit(settings: Settings, session: str) -> list[str]:
    """Stop keeping out the sessions that go by this name, and return their full names."""
    with _locked(settings.home):
        removals = Removals.load(settings.home)
        names = [name for name in removals.sessions if is_named(name, session)]
        others = [name for name in removals.sessions if name not in names]
        removals._replace(sessions=others).save(settings.home)
    return names


def sentences_where(home: Path, is_wanted: Callable[[str], bool]) -> set[str]:
    """Return the sentences in any project's history that pass a test."""
    found: set[str] = set()
    for paths in every_index(home):
        with suppress(Damaged), index.reading(paths) as opened:
            for stored in opened.every_stored():
                for message in opened.record(stored.id).messages:
                    found.update(
                        filter(
                            is_wanted,
                            sentences(message.text.replace(": ", "\n")) + sentences(message.text),
                        )
                    )
    return found


def _locked(home: Path) -> AbstractContextManager[int]:
    return locked(files.private_folder(home, "history") / "lock")
