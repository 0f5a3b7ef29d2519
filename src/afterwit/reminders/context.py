"""What a session is told at one moment, and the record of that."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.hosts.sessions import Session
from afterwit.reminders import watchlist
from afterwit.system import files

MAX_REMINDER_BYTES = 2000


class Context(NamedTuple):
    """A text for the model, and what the session has to remember about it."""

    text: str = ""
    shown: Sequence[str] = ()  # The ids of the entries in the text.
    relevant: Sequence[str] = ()  # Those of them that a prompt has brought up.
    has_more: bool = False  # Whether entries were left out.
    heard_until: int = 0  # When the memory was read, in nanoseconds. Zero if it was not.
    notes_stamp: str = ""  # The state of the notes files at that time.
    faults: Sequence[str] = ()
    for_the_user: str = ""
    recalled: int = 0  # How many notes the text has.
    sources: Sequence[str] = ()  # What else it draws on, such as "a session of 2026-03-01".
    dream: str = ""  # What the latest dreams did, in a few words.
    watchlist: str = ""  # The session's list as it is once this has been told, if that is new.
    waiting: Sequence[str] = ()  # The ids of the held entries.

    def recorded_in(self, session: Session) -> Session:
        """Return the session as it is once it has been told this."""
        return session._replace(
            is_primed=True,
            has_more_to_hear=self.has_more,
            shown=list(dict.fromkeys([*session.shown, *self.shown])),
            heard_until=self.heard_until,
            notes_stamp=self.notes_stamp,
            waiting=self.waiting or session.waiting,
        )


def watchlist_file(settings: Settings, session: Session, subagent: str = "") -> Path:
    return Path(watchlist.file_of(str(settings.home), session.name.partition("/")[2], subagent))


def save_watchlist(file: Path, text: str) -> None:
    if text:
        files.replace(file, text.encode(), durable=False)
