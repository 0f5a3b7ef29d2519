"""Choosing what goes into the next task."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from afterwit.dream import digest, repeats
from afterwit.dream.digest import Exchange, Message
from afterwit.dream.progress import Progress
from afterwit.dream.task import (
    Bookmark,
    Task,
    instructions,
    message_size,
    note_json,
    size,
    with_row_names,
)
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.entry import Entry
from afterwit.memory.service import Memory
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.dates import iso_date
from afterwit.provenance.past_sessions import PastSession
from afterwit.provenance.verify import VERIFIED, verify
from afterwit.system.errors import AfterwitError
from afterwit.transcripts.rows import Role

# Shares of a task that also has new messages, which get all the rest.
_FOR_NEW_NOTES, _FOR_KNOWN_NOTES, _FOR_EARLIER_PROMPTS, _FOR_DECLINED = 0.3, 0.2, 0.1, 0.03
_EARLIER_SESSIONS = 50
_MOST_QUOTED = 10
_FOR_EACH_PROMPT = 2  # Notes.


class _Excerpt(NamedTuple):
    """The unread part of a session, as far as it fits."""

    exchanges: list[Exchange]
    messages: list[Message]
    bookmark: Bookmark


class _Room:
    def __init__(self, size: float) -> None:
        self.left = size

    def takes(self, size: int) -> bool:
        fits = size <= self.left
        self.left -= size if fits else 0
        return fits


class Batcher:
    """For one project: its notes and the global ones, as `snapshot` reaches them, and its sessions, newest first."""

    def __init__(
        self, snapshot: Snapshot, sessions: Sequence[PastSession], progress: Progress
    ) -> None:
        self._snapshot = snapshot
        self._progress = progress
        revoked = snapshot.revoked_sessions()
        self._sessions = [each for each in sessions if each.transcript.name not in revoked]

    @cached_property
    def entries(self) -> list[Entry]:
        """Oldest first."""
        current = (
            entry for entry in reversed(self._snapshot.active()) if not entry.location.is_archived
        )
        return sorted(current, key=lambda entry: entry.note.said or iso_date(entry.note.added))

    def may_still_show(self, task: Task) -> bool:
        """False once one of its sessions has been revoked, or its transcript deleted."""
        names = {each.transcript.name for each in self._sessions}
        return all(message.session in names for message in task.messages.values())

    def next_task(self, max_bytes: int) -> Task | None:
        whole = max_bytes - size(instructions()) - 200
        unread = [each for each in self._sessions if self._bookmark(each).modified != each.modified]
        room = _Room(whole * _FOR_NEW_NOTES if unread else whole)
        notes, new_notes = self._new_notes(room)
        room = _Room(whole - _size_of(notes.values()))
        others = [entry for entry in self.entries if entry.id not in notes]
        for_known = min(whole * _FOR_KNOWN_NOTES, _size_of(islice(others, max_bytes // 100)))
        has_history = any(self._bookmark(each).prompts for each in self._sessions)
        for_earlier = whole * _FOR_EARLIER_PROMPTS if has_history else 0
        room.left -= for_known + for_earlier + whole * _FOR_DECLINED
        excerpts = dict(self._excerpts(unread, room))
        if not (excerpts or new_notes):
            return None
        new = [exchange for excerpt in excerpts.values() for exchange in excerpt.exchanges]
        if new:
            notes |= self._known_notes(others, new, _Room(for_known))
        earlier = self._earlier_prompts(new, _Room(for_earlier)) if new else []
        fresh = (message for excerpt in reversed(excerpts.values()) for message in excerpt.messages)
        messages = with_row_names(chain(earlier, fresh))
        return Task(
            id=uuid.uuid4().hex[:12],
            max_bytes=max_bytes,
            notes=[*notes],
            messages=messages,
            earlier=[*islice(messages, len(earlier))],
            declined=self._declined(_Room(whole * _FOR_DECLINED)) if new else [],
            quotes=self._quotes([*notes.values()]),
            new_notes=new_notes,
            bookmarks={name: excerpt.bookmark for name, excerpt in excerpts.items()},
        )

    def _bookmark(self, session: PastSession) -> Bookmark:
        return self._progress.bookmarks.get(session.transcript.name, Bookmark())

    def _new_notes(self, room: _Room) -> tuple[dict[str, Entry], list[str]]:
        """The notes that no model has seen, each followed by its neighbours; and the ids of the former."""
        notes: dict[str, Entry] = {}
        new: list[str] = []
        for entry in reversed(self.entries):
            if entry.id in self._progress.compared or entry.location.in_project_notes:
                continue
            group = {
                each.id: each
                for each in (entry, *self._snapshot.related(entry))
                if each.id not in notes
            }
            if not room.takes(_size_of(group.values())):
                if new:
                    break
                group = {entry.id: entry}  # Or it would stand in the way for ever.
            notes |= group
            new.append(entry.id)
        return notes, new

    def _excerpts(
        self, unread: Iterable[PastSession], room: _Room
    ) -> Iterator[tuple[str, _Excerpt]]:
        seen: set[tuple[str, float, str]] = set()
        for session in unread:
            every = _exchanges(session)
            read = min(self._bookmark(session).prompts, len(every))
            taken: list[Exchange] = []
            messages: list[Message] = []
            for exchange in every[read:]:
                # A forked session begins with a copy of another's rows.
                own = [
                    each
                    for each in exchange.messages()
                    if (each.row, each.time, each.text) not in seen
                ]
                if not room.takes(sum(map(message_size, own))) and seen:
                    break
                seen.update((each.row, each.time, each.text) for each in own)
                taken.append(exchange)
                messages += own
            is_whole = read + len(taken) == len(every)
            bookmark = Bookmark(read + len(taken), session.modified if is_whole else 0.0)
            if taken:
                yield session.transcript.name, _Excerpt(taken, messages, bookmark)
            elif is_whole:
                self._progress.bookmarks[session.transcript.name] = bookmark
            if not is_whole:
                return

    def _known_notes(
        self, others: Sequence[Entry], new: Sequence[Exchange], room: _Room
    ) -> dict[str, Entry]:
        """All of them if they fit. Else those that the prompts may repeat or outdate, in turns with earlier lessons."""
        if _size_of(islice(others, int(room.left) // 50 + 1)) <= room.left:
            return {entry.id: entry for entry in others}
        unshown = {entry.id for entry in others}
        by_prompt = [
            self._snapshot.recall(each.prompt.text[:500], _FOR_EACH_PROMPT) for each in new
        ]
        nearest = (entry for rank in zip_longest(*by_prompt) for entry in rank)
        lessons = (entry for entry in reversed(others) if entry.note.said)
        notes: dict[str, Entry] = {}
        for entry in chain.from_iterable(zip_longest(nearest, lessons)):
            if (
                entry
                and entry.id in unshown
                and entry.id not in notes
                and room.takes(_size_of([entry]))
            ):
                notes[entry.id] = entry
        return notes

    def _earlier_prompts(self, new: Sequence[Exchange], room: _Room) -> list[Message]:
        """A habit shows over many days, and a day's task has the sessions of one."""
        read = islice(
            (each for each in self._sessions if self._bookmark(each).prompts), _EARLIER_SESSIONS
        )
        earlier = [
            exchange
            for each in read
            for exchange in _exchanges(each)[: self._bookmark(each).prompts]
        ]
        messages = (exchange.prompt_message() for exchange in repeats.likely_repeated(new, earlier))
        fitting = [message for message in messages if room.takes(message_size(message) + 40)]
        return sorted(fitting, key=lambda message: message.time)

    def _declined(self, room: _Room) -> list[str]:
        """The lessons that a person took out, which a model would otherwise find again in other words."""
        removed = (
            event.entry
            for event in self._snapshot.removals()
            if event.action in ("retract", "revert")
        )
        texts = {
            entry.note.content: None
            for entry in removed
            if entry.note.by == "dream" and not entry.reasons
        }
        return [text for text in texts if room.takes(size(text))]

    def _quotes(self, notes: Sequence[Entry]) -> dict[str, str]:
        """What the notes that plainly contradict each other came from, if that is something that was said."""
        rivals = [entry for entry in self._snapshot.marked(notes) if entry.conflicts_with][
            :_MOST_QUOTED
        ]
        verdicts = verify(Memory(self._snapshot.settings, self._snapshot.project, AGENT), rivals)
        spoken = (
            each for each in verdicts if each.role in (Role.USER, Role.ASSISTANT) and each.quote
        )
        return {
            each.id: f"{each.role}: {each.quote}" for each in spoken if each.verdict == VERIFIED
        }


def _exchanges(session: PastSession) -> list[Exchange]:
    with suppress(AfterwitError, OSError):  # A host may delete a transcript at any time.
        return digest.exchanges(session.transcript, session.modified)
    return []


def _size_of(notes: Iterable[Entry]) -> int:
    return sum(size(note_json(entry, 100)) for entry in notes)
