"""Which entries move to another file: out of a long `MEMORY.md`, and out of an overgrown file by topic."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from afterwit.dream.plan import MOVE, DriveEntries, Operation
from afterwit.memory.model.drive_format import ENTRY_POINT_SIZE, slug
from afterwit.memory.model.entry import Entry
from afterwit.memory.model.scope import Scope
from afterwit.memory.model.screening import path_reasons
from afterwit.notes.folder import is_entry_point
from afterwit.search.terms import content_words

TOPICS = "topics"
_OVERGROWN = 300  # Entries in one file.
_SMALLEST_TOPIC, _MOST_TOPICS = 15, 40


def moves(own: DriveEntries, lines: Sequence[Entry]) -> Iterator[Operation]:
    """Only entries that afterwit wrote and that stand alone. Their ids, and so their history and use, stay."""
    files: dict[str, list[Entry]] = defaultdict(list)
    for entry in lines:
        if not _is_a_topics(entry.location.file) and not entry.location.is_archived:
            files[entry.location.file].append(entry)
    overflow: list[Entry] = []
    for name in filter(is_entry_point, [*files]):
        overflow += _past_the_limit(own, files.pop(name))
    if any(entry.location.scope.workspace for entry in files["global.md"]):
        overflow = []
    files["global.md"] += overflow
    overgrown: dict[Scope, list[Entry]] = defaultdict(list)
    for entries in (entries for entries in files.values() if len(entries) > _OVERGROWN):
        overgrown[entries[0].location.scope] += filter(
            lambda e: e.note.by and _is_loose(own, e), entries
        )
    sizes = Counter(entry.location.scope for entry in lines)  # No move changes these.
    by_topic = [
        move
        for scope, entries in overgrown.items()
        if entries
        for move in _by_topic(entries, sizes[scope])
    ]
    moved = {entry.id for move in by_topic for entry in move.entries}
    yield from by_topic
    if rest := [entry for entry in overflow if entry.id not in moved]:
        yield Operation(
            MOVE, rest, "MEMORY.md is loaded whole, and had grown long", file="global.md"
        )


def _is_a_topics(file: str) -> bool:
    return TOPICS in PurePosixPath(file).parts[:-1]


def _is_loose(own: DriveEntries, entry: Entry) -> bool:
    return not entry.context and own.is_settled(entry)


def _past_the_limit(own: DriveEntries, entries: list[Entry]) -> Iterator[Entry]:
    """An agent's, oldest first. What a person has put there stays."""
    excess = sum(len(entry.note.render()) for entry in entries) - 1.25 * ENTRY_POINT_SIZE
    for entry in entries:
        if excess > 0 and own.is_free(entry) and not entry.context:
            excess -= len(entry.note.render())
            yield entry


def _by_topic(entries: Sequence[Entry], in_the_scope: int) -> Iterator[Operation]:
    """A topic is a tag, or else a word, that many of them have and most do not."""
    having: dict[tuple[bool, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        words = dict.fromkeys(re.findall(r"\b[a-z]{4,20}\b", entry.note.content.lower()))
        tags = (re.sub(r"[\W_]+", "-", tag).strip("-")[:30] for tag in entry.note.tags)
        for key in (*((True, tag) for tag in tags if tag), *((False, word) for word in words)):
            having[key].append(entry)
    smallest = max(_SMALLEST_TOPIC, min(in_the_scope // _MOST_TOPICS, _OVERGROWN))
    sizes = Counter(
        {
            key: len(each)
            for key, each in having.items()
            if len(each) >= smallest and _is_a_name(*key)
        }
    )
    scope, taken = entries[0].location.scope, set[str]()
    folder = f"projects/{slug(scope)}/{TOPICS}" if scope.workspace else TOPICS
    for is_tag, name in sorted(
        sizes, key=lambda key: (not key[0], 2 * sizes[key] > len(entries), -sizes[key], key)
    ):
        if (
            len(members := [entry for entry in having[is_tag, name] if entry.id not in taken])
            >= smallest
        ):
            taken.update(entry.id for entry in members)
            yield Operation(
                MOVE,
                members,
                f"their file was overgrown, and they share “{name}”",
                file=f"{folder}/{name}.md",
            )


def _is_a_name(is_tag: bool, name: str) -> bool:
    return bool(is_tag or content_words(name)) and not path_reasons(name)
