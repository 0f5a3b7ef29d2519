"""Choosing what goes into the next task."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from afterwit.dream import digest, repeats
from afterwit.dream.digest import Exchange, Message
from afterwit.dream.progress import Progress
from afterwit.dream.project_files import ProjectFiles
from afterwit.dream.subjects import Subject
from afterwit.dream.task import (
    Bookmark,
    Task,
    instructions,
    json_size,
    message_size,
    note_json,
    with_row_names,
)
from afterwit.history.past_sessions import PastSession
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.entry import Entry
from afterwit.memory.service import Memory
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.dates import iso_date
from afterwit.provenance.verify import VERIFIED, verify
from afterwit.search.terms import content_words
from afterwit.system.errors import AfterwitError
from afterwit.transcripts.rows import Role

# Shares of a task that also has new messages, which get all the rest.
_NEW_NOTES_SHARE = 0.3
_KNOWN_NOTES_SHARE = 0.2
_EARLIER_PROMPTS_SHARE = 0.1
_DECLINED_SHARE = 0.03
_FILES_SHARE = 0.25  # Of any task. The shares above are of what the files leave.

_TASK_OVERHEAD = 200  # Bytes, for a task's id and keys.
_EARLIER_PROMPT_OVERHEAD = 40  # Bytes, for its date and its `earlier` mark.
_MAX_EARLIER_SESSIONS = 50
_MAX_QUOTED_NOTES = 10
_NOTES_PER_PROMPT = 2


class _Excerpt(NamedTuple):
    """The unread part of a session, as far as it fits."""

    exchanges: list[Exchange]
    messages: list[Message]
    bookmark: Bookmark


class _Room:
    """The bytes that are left for one part of a task."""

    def __init__(self, size: float) -> None:
        self.left = size

    def take(self, size: int) -> bool:
        """Use up `size` bytes if they fit, and return whether they did."""
        if size > self.left:
            return False
        self.left -= size
        return True


class Batcher:
    """Makes the tasks of one project.

    `snapshot` reaches the project's notes and the global ones. Its sessions are newest first.
    """

    def __init__(self, snapshot: Snapshot, subject: Subject, progress: Progress) -> None:
        self._subject_key = subject.key
        self._files = ProjectFiles(subject.project)
        self._snapshot = snapshot
        self._progress = progress
        revoked = snapshot.revoked_sessions()
        self._sessions = [each for each in subject.sessions if each.transcript.name not in revoked]

    @cached_property
    def entries(self) -> list[Entry]:
        """The active entries that are not archived, oldest first."""
        active = reversed(self._snapshot.active())
        current = (entry for entry in active if not entry.location.is_archived)
        return sorted(current, key=lambda entry: entry.note.said or iso_date(entry.note.added))

    def may_still_show(self, task: Task) -> bool:
        """Return False once a session of the task has been revoked, or its transcript deleted.

        The same goes for a line that has been taken out of an instruction file.
        """
        if not self._files.still_have(task.files):
            return False
        names = {session.transcript.name for session in self._sessions}
        return all(message.session in names for message in task.messages.values())

    def next_task(self, max_bytes: int) -> Task | None:
        """Return a task that fits into `max_bytes`, or None if no note, message or file is new."""
        capacity = max_bytes - json_size(instructions()) - _TASK_OVERHEAD
        for_files = min(int(capacity * _FILES_SHARE), self._files.size)
        capacity -= for_files
        unread = [session for session in self._sessions if self._is_unread(session)]
        for_new_notes = capacity * _NEW_NOTES_SHARE if unread else capacity
        notes, new_note_ids = self._new_notes(_Room(for_new_notes))

        other_notes = [entry for entry in self.entries if entry.id not in notes]
        size_of_others = _size_of(islice(other_notes, max_bytes // 100))  # No more could fit.
        for_known_notes = min(capacity * _KNOWN_NOTES_SHARE, size_of_others)
        for_earlier = capacity * _EARLIER_PROMPTS_SHARE if self._read_sessions() else 0
        for_declined = capacity * _DECLINED_SHARE
        reserved = for_known_notes + for_earlier + for_declined
        excerpts = self._excerpts(unread, _Room(capacity - _size_of(notes.values()) - reserved))
        is_for_the_files = not (excerpts or new_note_ids)
        if is_for_the_files:
            notes = self._notes_for_changed_files(_Room(capacity * _NEW_NOTES_SHARE))
            if not notes:
                return None

        earlier: list[Message] = []
        declined: list[str] = []
        new_exchanges = [exchange for part in excerpts.values() for exchange in part.exchanges]
        if new_exchanges:
            notes |= self._known_notes(other_notes, new_exchanges, _Room(for_known_notes))
            earlier = self._earlier_prompts(new_exchanges, _Room(for_earlier))
            declined = self._declined_lessons(_Room(for_declined))
        oldest_first = reversed(excerpts.values())
        new_messages = [message for excerpt in oldest_first for message in excerpt.messages]
        messages = with_row_names(earlier + new_messages)
        topics = [entry.note.content for entry in notes.values()]
        topics += [message.typed for message in new_messages]
        # The files count as read only once they have stood beside the notes that they concern.
        has_read_the_files = is_for_the_files or len(notes) >= len(self.entries)
        return Task(
            id=uuid.uuid4().hex[:12],
            max_bytes=max_bytes,
            notes=list(notes),
            messages=messages,
            earlier=list(messages)[: len(earlier)],
            declined=declined,
            quotes=self._conflict_quotes(list(notes.values())),
            new_notes=new_note_ids,
            bookmarks={name: excerpt.bookmark for name, excerpt in excerpts.items()},
            files_stamp=self._files.stamp if has_read_the_files else "",
            files=self._files.excerpts(for_files, topics),
        )

    def _notes_for_changed_files(self, room: _Room) -> dict[str, Entry]:
        """Choose the notes to compare with the instruction files, if no model has read those.

        If not all fit, those come first that have the most of their words in the files.
        """
        if self._files.stamp in ("", self._progress.files_read.get(self._subject_key)):
            return {}

        def share_in_the_files(entry: Entry) -> float:
            words = set(content_words(entry.note.content))
            return len(words & self._files.words) / (len(words) + 1)

        ranked = sorted(self.entries, key=share_in_the_files, reverse=True)
        return {entry.id: entry for entry in ranked if room.take(_size_of([entry]))}

    def _bookmark(self, session: PastSession) -> Bookmark:
        return self._progress.bookmarks.get(session.transcript.name, Bookmark())

    def _is_unread(self, session: PastSession) -> bool:
        return self._bookmark(session).modified != session.modified

    def _read_sessions(self) -> list[PastSession]:
        """Return the sessions of which a model has read at least one prompt."""
        return [session for session in self._sessions if self._bookmark(session).prompts]

    def _new_notes(self, room: _Room) -> tuple[dict[str, Entry], list[str]]:
        """Choose notes that no model has seen.

        Returns them by id, each followed by its related notes; and the ids of the unseen alone.
        """
        notes: dict[str, Entry] = {}
        new_ids: list[str] = []
        for entry in reversed(self.entries):
            if entry.id in self._progress.compared or entry.location.in_project_notes:
                continue
            with_related = (entry, *self._snapshot.related(entry))
            group = {member.id: member for member in with_related if member.id not in notes}
            if not room.take(_size_of(group.values())):
                if new_ids:
                    break
                group = {entry.id: entry}  # It goes alone, or it would block the rest for ever.
            notes |= group
            new_ids.append(entry.id)
        return notes, new_ids

    def _excerpts(self, unread: Iterable[PastSession], room: _Room) -> dict[str, _Excerpt]:
        """Return the unread parts that fit, by the name of their session."""
        excerpts = {}
        seen: set[_MessageKey] = set()
        for session in unread:
            all_exchanges = _exchanges(session)
            already_read = min(self._bookmark(session).prompts, len(all_exchanges))
            taken, messages = _take_exchanges(all_exchanges[already_read:], room, seen)
            read = already_read + len(taken)
            is_finished = read == len(all_exchanges)
            bookmark = Bookmark(read, session.modified if is_finished else 0.0)
            if taken:
                excerpts[session.transcript.name] = _Excerpt(taken, messages, bookmark)
            elif is_finished:
                self._progress.bookmarks[session.transcript.name] = bookmark
            if not is_finished:
                break
        return excerpts

    def _known_notes(
        self, notes: Sequence[Entry], new_exchanges: Sequence[Exchange], room: _Room
    ) -> dict[str, Entry]:
        """Choose among `notes` those to show beside the new prompts: all of them, if they fit."""
        enough_to_overflow = int(room.left) // 50 + 1  # No note is smaller than 50 bytes.
        if _size_of(islice(notes, enough_to_overflow)) <= room.left:
            return {entry.id: entry for entry in notes}
        available = {entry.id for entry in notes}
        chosen: dict[str, Entry] = {}
        for entry in self._by_relevance(notes, new_exchanges):
            if entry.id in available and entry.id not in chosen and room.take(_size_of([entry])):
                chosen[entry.id] = entry
        return chosen

    def _by_relevance(
        self, notes: Sequence[Entry], new_exchanges: Sequence[Exchange]
    ) -> Iterator[Entry]:
        """Yield in turns a note that the prompts may repeat or outdate, and an earlier lesson."""
        hits_by_prompt = [
            self._snapshot.recall(exchange.prompt.text[:500], _NOTES_PER_PROMPT)
            for exchange in new_exchanges
        ]
        best_hits_first = chain.from_iterable(zip_longest(*hits_by_prompt))
        lessons = (entry for entry in reversed(notes) if entry.note.said)
        for pair in zip_longest(best_hits_first, lessons):
            yield from filter(None, pair)

    def _earlier_prompts(self, new_exchanges: Sequence[Exchange], room: _Room) -> list[Message]:
        """Return the prompts of earlier tasks that the new ones may repeat, oldest first.

        A habit shows over many days, and a day's task has only that day's sessions.
        """
        earlier: list[Exchange] = []
        for session in self._read_sessions()[:_MAX_EARLIER_SESSIONS]:
            earlier += _exchanges(session)[: self._bookmark(session).prompts]
        messages = []
        for exchange in repeats.likely_repeated(new_exchanges, earlier):
            message = exchange.prompt_message()
            if room.take(message_size(message) + _EARLIER_PROMPT_OVERHEAD):
                messages.append(message)
        return sorted(messages, key=lambda message: message.time)

    def _declined_lessons(self, room: _Room) -> list[str]:
        """Return the lessons that a person took out.

        A model would otherwise find them again in other words.
        """
        texts = []
        for event in self._snapshot.removals_of_lessons():
            is_declined = event.action in ("retract", "revert")
            if is_declined and not event.entry.reasons:
                texts.append(event.entry.note.content)
        return [text for text in dict.fromkeys(texts) if room.take(json_size(text))]

    def _conflict_quotes(self, notes: Sequence[Entry]) -> dict[str, str]:
        """Return, by id, the words that notes in a plain contradiction came from.

        Only what the user or the agent said is quoted.
        """
        in_conflict = [entry for entry in self._snapshot.marked(notes) if entry.conflicts_with]
        memory = Memory(self._snapshot.settings, self._snapshot.project, AGENT)
        quotes = {}
        for result in verify(memory, in_conflict[:_MAX_QUOTED_NOTES]):
            was_said = result.role in (Role.USER, Role.ASSISTANT)
            if was_said and result.quote and result.verdict == VERIFIED:
                quotes[result.id] = f"{result.role}: {result.quote}"
        return quotes


_MessageKey = tuple[str, float, str]


def _key(message: Message) -> _MessageKey:
    """Return what identifies a message, in whichever session it stands."""
    return message.row, message.time, message.text


def _take_exchanges(
    exchanges: Iterable[Exchange], room: _Room, seen: set[_MessageKey]
) -> tuple[list[Exchange], list[Message]]:
    """Return the first exchanges that fit, and their messages, which are added to `seen`.

    Messages that are in `seen` are left out, since a forked session begins with a copy of
    another's rows. The first exchange of a task is taken whatever its size.
    """
    taken: list[Exchange] = []
    messages: list[Message] = []
    for exchange in exchanges:
        unseen = [message for message in exchange.messages() if _key(message) not in seen]
        fits = room.take(sum(map(message_size, unseen)))
        if seen and not fits:
            break
        seen.update(map(_key, unseen))
        taken.append(exchange)
        messages += unseen
    return taken, messages


def _exchanges(session: PastSession) -> list[Exchange]:
    try:
        return digest.exchanges(session.transcript, session.modified)
    except (AfterwitError, OSError):  # A host may delete a transcript at any time.
        return []


def _size_of(notes: Iterable[Entry]) -> int:
    """Return the bytes that notes take in a task, with a typical number for their order."""
    return sum(json_size(note_json(entry, order=100)) for entry in notes)
