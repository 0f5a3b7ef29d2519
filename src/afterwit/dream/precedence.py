"""Which of two statements wins. An entry of the user's yields only to later words of the user's."""

from __future__ import annotations

import time
from datetime import datetime

from afterwit.dream.answer import Refused
from afterwit.memory.model.entry import Entry
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.dates import day_of, iso_date


def require_yields_to_words(entry: Entry, said: float, snapshot: Snapshot) -> None:
    """Refuse to replace an entry by words that do not outrank it.

    `said` is when the user typed the words, or zero if they are not the user's.
    """
    if entry.note.is_an_agents:
        if said and day_of(said) < entry.note.said:
            raise _rests_on_later_words(entry)
    elif not said or not _was_said_after(said, entry, snapshot):
        raise _belongs_to_the_user(entry)


def require_yields_to_entry(entry: Entry, successor: Entry | None, snapshot: Snapshot) -> None:
    """Refuse to replace an entry by a successor, or by nothing, unless that outranks it."""
    if successor:
        successors_day = successor.note.said or iso_date(successor.note.added)
        if successors_day < entry.note.said:
            raise _rests_on_later_words(entry)
    if entry.note.is_an_agents:
        return
    if not successor or not _is_later_and_the_users(successor, entry, snapshot):
        raise _belongs_to_the_user(entry)


def _was_said_after(said: float, entry: Entry, snapshot: Snapshot) -> bool:
    """Compare by the day, and by the time of the entry's commit if the days do not tell."""
    added = iso_date(entry.note.added)
    if added and added != day_of(said):
        return day_of(said) > added
    return said >= _first_committed(entry, snapshot)


def _is_later_and_the_users(successor: Entry, entry: Entry, snapshot: Snapshot) -> bool:
    added = iso_date(entry.note.added)
    if successor.note.said:
        return successor.note.said > (added or day_of(_first_committed(entry, snapshot)))
    if not successor.is_the_users:
        return False
    successor_added = iso_date(successor.note.added)
    if added and successor_added and added != successor_added:
        return successor_added > added
    committed = _first_committed(entry, snapshot)
    successor_committed = _first_committed(successor, snapshot)
    if successor_committed != committed:
        return successor_committed > committed
    # Commits go by the second. Within one, the order of the lines decides.
    newest = snapshot.with_ids([entry.id, successor.id])[0]
    return newest.id == successor.id


def _first_committed(entry: Entry, snapshot: Snapshot) -> float:
    """Return when an entry's text came into the drive, or the present time if git cannot tell."""
    times = [
        event.time
        for event in snapshot.additions(entry.id)
        if event.revision and event.entry.note.content == entry.note.content
    ]
    if not times:
        return time.time()
    return datetime.fromisoformat(times[-1]).timestamp()


def _rests_on_later_words(entry: Entry) -> Refused:
    return Refused(f"the note {entry.id} rests on later words of the user's")


def _belongs_to_the_user(entry: Entry) -> Refused:
    return Refused(
        f"the note {entry.id} is the user's, and yields only to later words of the user's"
    )
