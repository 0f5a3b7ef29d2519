"""One batch for a model: notes, messages, and the instructions for judging them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from afterwit.dream.digest import Message
from afterwit.memory import policy
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.entry import Entry
from afterwit.notes.dates import day_of, iso_date

BYTES_PER_TOKEN = 4
_SHORT_NAME = 8


class Bookmark(NamedTuple):
    """How far a session has been read. `modified` is zero while prompts are left."""

    prompts: int = 0
    modified: float = 0.0


class Task(NamedTuple):
    """It keeps only the ids of its notes, so that one which is held or removed meanwhile is shown no more."""

    id: str
    max_bytes: int  # What it was made to fit.
    notes: Sequence[str]
    messages: Mapping[str, Message]  # By the name that the model knows its row by.
    earlier: Sequence[str]  # The rows that another task had first.
    declined: Sequence[str]  # Lessons that the user has rejected.
    quotes: Mapping[str, str]  # For the notes in a conflict, the words that each came from.
    # What its answer marks as read:
    new_notes: Sequence[str]
    bookmarks: Mapping[str, Bookmark]

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Task:
        task = cls(**stored)
        return task._replace(
            messages={row: Message(*message) for row, message in stored["messages"].items()},
            bookmarks={
                session: Bookmark(*bookmark) for session, bookmark in stored["bookmarks"].items()
            },
        )

    def as_json(self, oldest_first: Sequence[Entry]) -> dict[str, object]:
        """What the model is given, with the notes as they are now."""
        shown = set(self.notes)
        current = [entry for entry in oldest_first if entry.id in shown]
        notes = {entry.id: note_json(entry, order) for order, entry in enumerate(current, 1)}
        for entry_id in notes.keys() & self.quotes.keys():
            notes[entry_id]["source"] = self.quotes[entry_id]
        return {
            "task": self.id,
            "instructions": instructions(),
            "notes": [notes[entry_id] for entry_id in self.notes if entry_id in notes],
            **({"declined": [*self.declined]} if self.declined else {}),
            "messages": [*self._messages_json()],
        }

    def message(self, row: str) -> Message | None:
        """By its name here, or by the id that its transcript has for it."""
        return self.messages.get(row) or next(
            (each for each in self.messages.values() if each.row == row), None
        )

    def _messages_json(self) -> Iterable[dict[str, object]]:
        sessions = _short_session_names({message.session for message in self.messages.values()})
        previous = None
        for row, message in self.messages.items():
            shown: dict[str, object] = {
                "row": row,
                "session": sessions[message.session],
                "role": message.role,
            }
            if previous != (message.session, day_of(message.time)):
                previous = (message.session, day_of(message.time))
                shown["date"] = day_of(message.time)
            if row in self.earlier:
                shown["earlier"] = True
            yield shown | {"text": message.text}


@cache
def instructions() -> str:
    return Path(__file__).with_name("instructions.md").read_text("utf-8")


def note_json(entry: Entry, order: int) -> dict[str, object]:
    note = entry.note
    about: dict[str, object] = {
        "text": policy.shown_to(AGENT, entry).note.content,
        "under": " › ".join(entry.context),
        "by": note.by if note.is_an_agents else "user",
        "date": note.said or iso_date(note.added),
        "order": order,
        "global": not entry.location.scope.workspace,
        "read_only": entry.location.in_project_notes,
    }
    return {"id": entry.id, **{key: value for key, value in about.items() if value}}


def with_row_names(messages: Iterable[Message]) -> dict[str, Message]:
    """Whole ids would be a quarter of a task."""
    named: dict[str, Message] = {}
    for message in messages:
        name = message.row[:_SHORT_NAME]
        named[f"{name}-{len(named)}" if name in named else name] = message
    return named


def size(data: object) -> int:
    """In bytes, as an item of a JSON list."""
    return len(json.dumps(data, ensure_ascii=False).encode(errors="replace")) + 2


def message_size(message: Message) -> int:
    return (
        size(
            {
                "row": "12345678",
                "session": "claude/12345678",
                "role": message.role,
                "text": message.text,
            }
        )
        + 6
    )


def _short_session_names(names: set[str]) -> dict[str, str]:
    length = _SHORT_NAME
    while True:
        short = {name: name[: name.find("/") + 1 + length] for name in names}
        if len(set(short.values())) == len(names):
            return short
        length += 2
