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
_SHORT_ID_LENGTH = 8  # How many characters of a row's or a session's id a model is shown.


class Bookmark(NamedTuple):
    """How far a session has been read. `modified` is zero while prompts are left."""

    prompts: int = 0
    modified: float = 0.0


class Task(NamedTuple):
    """A task as it is stored while it waits for an answer.

    It keeps only the ids of its notes, so that one which is held or removed meanwhile is shown
    no more.
    """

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
    files_stamp: str = ""  # The state of the instruction files.
    files: Mapping[str, Sequence[str]] = {}  # The lines that it shows of each, by its path.

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Task:
        """Rebuild a task from its JSON, in which tuples have become lists."""
        messages = {row: Message(*fields) for row, fields in stored["messages"].items()}
        bookmarks = {session: Bookmark(*fields) for session, fields in stored["bookmarks"].items()}
        return cls(**stored)._replace(messages=messages, bookmarks=bookmarks)

    def as_json(self, oldest_first: Sequence[Entry]) -> dict[str, object]:
        """Return what the model is given, with the notes as `oldest_first` has them."""
        shown = set(self.notes)
        current = [entry for entry in oldest_first if entry.id in shown]
        notes = {entry.id: note_json(entry, order) for order, entry in enumerate(current, 1)}
        for entry_id in notes.keys() & self.quotes.keys():
            notes[entry_id]["source"] = self.quotes[entry_id]
        result: dict[str, object] = {
            "task": self.id,
            "instructions": instructions(),
            "notes": [notes[entry_id] for entry_id in self.notes if entry_id in notes],
        }
        if self.declined:
            result["declined"] = list(self.declined)
        if self.files:
            result["files"] = [file_json(name, lines) for name, lines in self.files.items()]
        result["messages"] = list(self._messages_json())
        return result

    def message(self, row: str) -> Message | None:
        """Find a message by its name in this task, or by the id that its transcript has for it."""
        if row in self.messages:
            return self.messages[row]
        return next((message for message in self.messages.values() if message.row == row), None)

    def _messages_json(self) -> Iterable[dict[str, object]]:
        """Yield the messages. Only the first of each session and day has a date."""
        sessions = _short_session_names({message.session for message in self.messages.values()})
        previous = None
        for row, message in self.messages.items():
            shown: dict[str, object] = {
                "row": row,
                "session": sessions[message.session],
                "role": message.role,
            }
            day = day_of(message.time)
            if previous != (message.session, day):
                previous = (message.session, day)
                shown["date"] = day
            if row in self.earlier:
                shown["earlier"] = True
            shown["text"] = message.text
            yield shown


@cache
def instructions() -> str:
    """Return the text that tells a model how to answer a task."""
    return Path(__file__).with_name("instructions.md").read_text("utf-8")


def note_json(entry: Entry, order: int) -> dict[str, object]:
    """Return a note as a model is shown it, without its empty fields."""
    note = entry.note
    fields: dict[str, object] = {
        "text": policy.shown_to(AGENT, entry).note.content,
        "under": " › ".join(entry.context),
        "by": note.by if note.is_an_agents else "user",
        "date": note.said or iso_date(note.added),
        "order": order,
        "global": not entry.location.scope.workspace,
        "read_only": entry.location.in_project_notes,
    }
    return {"id": entry.id, **{key: value for key, value in fields.items() if value}}


def file_json(name: str, lines: Sequence[str]) -> dict[str, object]:
    """Return an instruction file as a model is shown it."""
    return {"file": name, "text": "\n".join(lines)}


def with_row_names(messages: Iterable[Message]) -> dict[str, Message]:
    """Return messages by a short, distinct name. Whole ids would be a quarter of a task."""
    named: dict[str, Message] = {}
    for message in messages:
        name = message.row[:_SHORT_ID_LENGTH]
        if name in named:
            name = f"{name}-{len(named)}"
        named[name] = message
    return named


def json_size(data: object) -> int:
    """Return the bytes that data takes as an item of a JSON list."""
    return len(json.dumps(data, ensure_ascii=False).encode(errors="replace")) + len(", ")


def message_size(message: Message) -> int:
    """Estimate the bytes that a message takes in a task."""
    typical = {
        "row": "12345678",
        "session": "claude/12345678",
        "role": message.role,
        "text": message.text,
    }
    return json_size(typical) + 6  # Some have a date, or longer names.


def _short_session_names(names: set[str]) -> dict[str, str]:
    """Map each `HOST/ID` to a name with only as much of the id as keeps all distinct."""
    length = _SHORT_ID_LENGTH
    while True:
        short = {name: name[: name.find("/") + 1 + length] for name in names}
        if len(set(short.values())) == len(names):
            return short
        length += 2
