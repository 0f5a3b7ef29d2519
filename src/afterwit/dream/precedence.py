"""An entry of the user's yields only to later words of the user's."""

from __future__ import annotations

import time

from afterwit.dream.answer import Refused
from afterwit.memory.model.entry import Entry
from afterwit.memory.snapshot import Snapshot
from afterwit.notes.dates import day_of, iso_date
from afterwit.system.git import Git


def require_yields_to_words(entry: Entry, said: float) -> None:
    """`said` is when the user typed the words; zero if they are not the user's."""
    if entry.note.is_an_agents:
        if said and day_of(said) < entry.note.said:
            raise Refused(f"the note {entry.id} rests on later words of the user's")
        return
    added = iso_date(entry.note.added)
    if not said:
        raise _refusal(entry)
    is_later = (
        day_of(said) > added if added and added != day_of(said) else said >= _first_committed(entry)
    )
    if not is_later:
        raise _refusal(entry)


def require_yields_to_entry(entry: Entry, successor: Entry | None, snapshot: Snapshot) -> None:
    if successor and (successor.note.said or iso_date(successor.note.added)) < entry.note.said:
        raise Refused(f"the note {entry.id} rests on later words of the user's")
    if not entry.note.is_an_agents and not (
        successor and _is_later_and_the_users(successor, entry, snapshot)
    ):
        raise _refusal(entry)


def _is_later_and_the_users(successor: Entry, entry: Entry, snapshot: Snapshot) -> bool:
    added = iso_date(entry.note.added)
    if successor.note.said:
        return successor.note.said > (added or day_of(_first_committed(entry)))
    if not successor.is_the_users:
        return False
    successor_added = iso_date(successor.note.added)
    if added and successor_added and added != successor_added:
        return successor_added > added
    then = _first_committed(entry)
    later = _first_committed(successor)
    # Commits go by the second. Within one, the order of the lines decides.
    return (
        later > then
        if later != then
        else snapshot.with_ids([entry.id, successor.id])[0].id == successor.id
    )


def _first_committed(entry: Entry) -> float:
    """When its text came into the drive; now, if git cannot tell."""
    git = Git(entry.location.store)
    is_committed = not entry.location.in_project_notes and git.head()
    times = (
        git.text("log", "--format=%ct", f"-S{entry.note.content}", "HEAD", "--").split()
        if is_committed
        else []
    )
    return float(times[-1]) if times else time.time()


def _refusal(entry: Entry) -> Refused:
    return Refused(
        f"the note {entry.id} is the user's, and yields only to later words of the user's"
    )
