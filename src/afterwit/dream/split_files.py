"""Choosing entries to move: out of a long `MEMORY.md`, and out of an overgrown file by topic."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from afterwit.dream.plan import MOVE, DriveEntries, Operation, ids_of
from afterwit.memory.model.drive_format import ENTRY_POINT_SIZE, slug
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.scope import Scope
from afterwit.memory.model.screening import path_reasons
from afterwit.notes.folder import is_entry_point
from afterwit.search.terms import content_words
from afterwit.system.windows_names import is_possible_on_windows

TOPICS = "topics"
_GLOBAL_FILE = "global.md"
_MAX_ENTRY_POINT_SIZE = 1.25 * ENTRY_POINT_SIZE
_MAX_ENTRIES_PER_FILE = 300
_MIN_TOPIC_SIZE = 15
_MAX_TOPICS = 40


class _Topic(NamedTuple):
    """A tag or a word that could name a file."""

    is_tag: bool
    name: str

    @property
    def is_usable(self) -> bool:
        """Whether it means something, and passes the gate as the name of a file."""
        if not is_possible_on_windows(self.name):
            return False
        return bool(self.is_tag or content_words(self.name)) and not path_reasons(self.name)


def moves(drive_entries: DriveEntries, lines: Sequence[Entry]) -> Iterator[Operation]:
    """Yield the moves that shorten long files.

    Only entries that afterwit wrote and that stand alone are moved. Their ids, and so their
    history and use, stay.
    """
    by_file: dict[str, list[Entry]] = defaultdict(list)
    for entry in lines:
        if not _is_a_topic_file(entry.location.file) and not entry.location.is_archived:
            by_file[entry.location.file].append(entry)
    overflow: list[Entry] = []
    for name in list(filter(is_entry_point, by_file)):
        overflow += _overflow(drive_entries, by_file.pop(name))
    if any(entry.location.scope.workspace for entry in by_file[_GLOBAL_FILE]):
        overflow = []  # That file is a project's, so global entries cannot go there.
    by_file[_GLOBAL_FILE] += overflow

    scope_sizes = Counter(entry.location.scope for entry in lines)  # No move changes these.
    topic_moves: list[Operation] = []
    for scope, entries in _movable_from_overgrown(drive_entries, by_file.values()).items():
        if entries:
            topic_moves += _moves_by_topic(entries, scope_sizes[scope])
    yield from topic_moves

    moved_ids = ids_of(topic_moves)
    rest = [entry for entry in overflow if entry.id not in moved_ids]
    if rest:
        reason = "MEMORY.md is loaded whole, and had grown long"
        yield Operation(MOVE, rest, reason, file=_GLOBAL_FILE)


def _is_a_topic_file(file: str) -> bool:
    return TOPICS in PurePosixPath(file).parts[:-1]


def _overflow(drive_entries: DriveEntries, entries: list[Entry]) -> Iterator[Entry]:
    """Yield an agent's entries of `MEMORY.md`, oldest first, until the rest is short enough.

    What a person has put there stays.
    """
    excess = sum(len(entry.note.render()) for entry in entries) - _MAX_ENTRY_POINT_SIZE
    for entry in entries:
        if excess > 0 and drive_entries.is_free(entry) and not entry.context:
            excess -= len(entry.note.render())
            yield entry


def _movable_from_overgrown(
    drive_entries: DriveEntries, files: Iterable[list[Entry]]
) -> dict[Scope, list[Entry]]:
    """Return, by scope, the entries that may leave the files that have too many."""
    movable: dict[Scope, list[Entry]] = defaultdict(list)
    for entries in files:
        if len(entries) > _MAX_ENTRIES_PER_FILE:
            movable[entries[0].location.scope] += [
                entry
                for entry in entries
                if entry.note.by and not entry.context and drive_entries.is_settled(entry)
            ]
    return movable


def _moves_by_topic(entries: Sequence[Entry], scope_size: int) -> Iterator[Operation]:
    """Yield a move for each topic: a tag, or else a word, that many have and most do not."""
    by_topic = _entries_by_topic(entries)

    def best_first(topic: _Topic) -> tuple[bool, bool, int, str]:
        size = len(by_topic[topic])
        is_too_common = 2 * size > len(entries)
        return not topic.is_tag, is_too_common, -size, topic.name

    min_size = max(_MIN_TOPIC_SIZE, min(scope_size // _MAX_TOPICS, _MAX_ENTRIES_PER_FILE))
    topics = [topic for topic in by_topic if len(by_topic[topic]) >= min_size and topic.is_usable]
    scope = entries[0].location.scope
    folder = f"projects/{slug(scope)}/{TOPICS}" if scope.workspace else TOPICS
    moved_ids: set[str] = set()
    for topic in sorted(topics, key=best_first):
        members = [entry for entry in by_topic[topic] if entry.id not in moved_ids]
        if len(members) >= min_size:
            moved_ids.update(entry.id for entry in members)
            reason = f"their file was overgrown, and they share “{topic.name}”"
            yield Operation(MOVE, members, reason, file=f"{folder}/{topic.name}.md")


def _entries_by_topic(entries: Iterable[Entry]) -> dict[_Topic, list[Entry]]:
    by_tag = defaultdict(list)
    by_word = defaultdict(list)
    for entry in entries:
        for tag in entry.note.tags:
            name = re.sub(r"[\W_]+", "-", tag).strip("-")[:30]
            if name:
                by_tag[name].append(entry)
        for word in set(re.findall(r"\b[a-z]{4,20}\b", entry.note.content.lower())):
            by_word[word].append(entry)
    tags = {_Topic(is_tag=True, name=name): members for name, members in by_tag.items()}
    words = {_Topic(is_tag=False, name=name): members for name, members in by_word.items()}
    return tags | words
