"""What a session is told of the memory: the worthiest entries at its start; then news, and what a prompt is about."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.dream.schedule import take_news
from afterwit.hosts.host import HookEvent
from afterwit.hosts.sessions import Session, is_named
from afterwit.memory import signatures
from afterwit.system.errors import as_afterwit_error

if TYPE_CHECKING:
    from afterwit.memory.model.entry import Entry
    from afterwit.memory.snapshot import Snapshot

_REMINDER_BYTES, _NEWS_BYTES = 3000, 2200
_MOST_NEWS = 5


class Told(NamedTuple):
    text: str = ""
    shown: Sequence[str] = ()
    has_more: bool = False
    heard_until: int = 0  # Zero if the memory was not looked at.
    notes_stamp: str = ""
    faults: Sequence[str] = ()
    for_the_user: str = ""

    def noted_in(self, session: Session) -> Session:
        return session._replace(
            is_primed=True,
            has_more_to_hear=self.has_more,
            shown=[*dict.fromkeys([*session.shown, *self.shown])],
            heard_until=self.heard_until,
            notes_stamp=self.notes_stamp,
        )


def primed(settings: Settings, session: Session, event: HookEvent, room: int) -> Told:

    project = Workspace.find(event.folder)
    stamp = signatures.of_notes(settings, project)
    with _snapshot(settings, project, in_hook=True) as snapshot:
        now = time.time_ns()
        dreamt = take_news(settings)
        text, shown, is_whole = snapshot.opening(dreamt.news, room)
        snapshot.record_use(shown, begins_a_session=not session.turns)
        # What the background is about to index is no news.
        heard_until = -1 if snapshot.is_sample else now
        for_the_user = dreamt.news if "learned" in dreamt.untold else ""
        return Told(text, shown, not is_whole, heard_until, stamp, snapshot.notices, for_the_user)


def listening(settings: Settings, session: Session, event: HookEvent) -> Callable[[], Told] | None:
    """Start looking, if there can be anything to tell, beside the snapshot. Returns the way to wait for that."""
    if not session.is_primed:
        return None
    project = Workspace(Path(session.root)) if session.root else None
    searches = (
        settings.recalls_at_prompt and session.has_more_to_hear and bool(event.prompt.strip())
    )
    if (stamp := signatures.of_notes(settings, project)) == session.notes_stamp and not searches:
        return None
    results: list[Told] = []

    def look() -> None:
        try:
            told = _at_a_prompt(
                settings, session, Workspace.find(event.folder), event.prompt if searches else ""
            )
            results.append(told._replace(notes_stamp=stamp))
        except Exception as error:  # The snapshot's news must get through all the same.
            results.append(Told(faults=[str(as_afterwit_error(error))]))

    def wait() -> Told:
        thread.join()
        return results[0]

    thread = threading.Thread(target=look)
    thread.start()
    return wait


def _at_a_prompt(
    settings: Settings, session: Session, project: Workspace | None, prompt: str
) -> Told:
    from afterwit.memory.model import prompt_format
    from afterwit.memory.model.prompt_format import PREAMBLE

    with _snapshot(settings, project, in_hook=True) as snapshot:
        if snapshot.is_sample:
            return Told(faults=snapshot.notices)
        now, known = time.time_ns(), set(session.shown)
        come = snapshot.seen_after(session.heard_until) if session.heard_until > 0 else []
        come = [
            each
            for each in come
            if each.id not in known and not is_named(session.name, each.note.source[0])
        ]
        news = prompt_format.fitting(snapshot.marked(come[:_MOST_NEWS]), _NEWS_BYTES)[::-1]
        known.update(entry.id for entry in news)
        recalled = (
            prompt_format.fitting(
                snapshot.marked(snapshot.relevant(prompt, known)), _REMINDER_BYTES
            )
            if prompt
            else []
        )
        shown = [entry.id for entry in (*news, *recalled)]
        snapshot.record_use(shown, recalled=[entry.id for entry in recalled])
        lines = [
            *prompt_format.outline(recalled),
            *_as_news(prompt_format.outline(news), come[len(news) :]),
        ]
        text = prompt_format.framed([PREAMBLE, *lines]) if lines else ""
        return Told(
            text,
            shown,
            session.has_more_to_hear or len(come) > len(news),
            now,
            faults=snapshot.notices,
        )


def _as_news(lines: list[str], untold: Sequence[Entry]) -> list[str]:
    rest = [f"{len(untold)} more; see afterwit's `list`."] if untold else []
    return ["## Added by others since your last prompt", *lines, *rest] if lines or rest else []


def _snapshot(
    settings: Settings, project: Workspace | None, *, in_hook: bool = False
) -> AbstractContextManager[Snapshot]:
    from afterwit.memory.model.actor import AGENT
    from afterwit.memory.reader import Reader  # Most prompts have nothing to look up.

    return Reader(settings, project, AGENT).snapshot(in_hook=in_hook)
