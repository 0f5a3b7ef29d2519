"""What a session is told of the memory: the worthiest entries at its start; then news, and what a prompt is about."""

from __future__ import annotations

import hashlib
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import NOTES_NAME, Workspace
from afterwit.dream.schedule import DreamState, take_news
from afterwit.hosts.host import MAX_CONTEXT_BYTES, HookEvent
from afterwit.hosts.sessions import Session, is_named
from afterwit.memory.storage import sources
from afterwit.system.errors import as_afterwit_error

if TYPE_CHECKING:
    from afterwit.memory.model.entry import Entry
    from afterwit.memory.read.prime import Primed
    from afterwit.memory.read.view import View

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
    from afterwit.memory.read.view import View

    project = Workspace.find(event.folder)
    stamp = _stamp(settings, project)
    with closing(View(settings, project, in_hook=True)) as view:
        now = time.time_ns()
        dreamt = take_news(settings)
        text, shown, is_whole = _opening(view, dreamt.news, room)
        view.usage.record(shown, workspaces=() if session.turns else view.workspaces)
        # What the background is about to index is no news.
        heard_until = -1 if view.is_sample else now
        for_the_user = dreamt.news if "learned" in dreamt.untold else ""
        return Told(text, shown, not is_whole, heard_until, stamp, view.notices, for_the_user)


def preview(settings: Settings, project: Workspace | None) -> str:
    """What `primed` would tell, with nothing recorded."""
    from afterwit.memory.read.view import View

    with closing(View(settings, project)) as view:
        return _opening(view, DreamState.load(settings).news, MAX_CONTEXT_BYTES).text


def _opening(view: View, of_a_dream: str, room: int) -> Primed:
    from afterwit.memory.read.prime import BYTES_PER_TOKEN, prime

    block = prime(
        view, min(view.settings.prime_tokens * BYTES_PER_TOKEN, room - len(of_a_dream) - 1)
    )
    return block._replace(text=f"{block.text}\n{of_a_dream}".strip())


def listening(settings: Settings, session: Session, event: HookEvent) -> Callable[[], Told] | None:
    """Start looking, if there can be anything to tell, beside the snapshot. Returns the way to wait for that."""
    if not session.is_primed:
        return None
    project = Workspace(Path(session.root)) if session.root else None
    searches = (
        settings.recalls_at_prompt and session.has_more_to_hear and bool(event.prompt.strip())
    )
    if (stamp := _stamp(settings, project)) == session.notes_stamp and not searches:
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
    from afterwit.memory.read import prompt_format
    from afterwit.memory.read.prime import PREAMBLE
    from afterwit.memory.read.recall import relevant
    from afterwit.memory.read.view import View

    with closing(View(settings, project, in_hook=True)) as view:
        if view.is_sample:
            return Told(faults=view.notices)
        now, known = time.time_ns(), set(session.shown)
        come = view.seen_after(session.heard_until) if session.heard_until > 0 else []
        come = [
            each
            for each in come
            if each.id not in known and not is_named(session.name, each.note.source[0])
        ]
        news = prompt_format.fitting(view.marked(come[:_MOST_NEWS]), _NEWS_BYTES)[::-1]
        known.update(entry.id for entry in news)
        recalled = (
            prompt_format.fitting(view.marked(relevant(view, prompt, known)), _REMINDER_BYTES)
            if prompt
            else []
        )
        shown = [entry.id for entry in (*news, *recalled)]
        view.usage.record(shown, recalled=[entry.id for entry in recalled])
        lines = [
            *prompt_format.outline(recalled),
            *_as_news(prompt_format.outline(news), come[len(news) :]),
        ]
        text = prompt_format.framed([PREAMBLE, *lines]) if lines else ""
        return Told(
            text, shown, session.has_more_to_hear or len(come) > len(news), now, faults=view.notices
        )


def _as_news(lines: list[str], untold: Sequence[Entry]) -> list[str]:
    rest = [f"{len(untold)} more; see afterwit's `list`."] if untold else []
    return ["## Added by others since your last prompt", *lines, *rest] if lines or rest else []


def _stamp(settings: Settings, project: Workspace | None) -> str:
    """Of the files that could hold news. Only their stats are read."""
    notes = [project.root / name for name in (NOTES_NAME, sources.PRIVATE_NOTES)] if project else []
    found = sources.scan(sources.drives(settings.home, settings.drive), [])
    return hashlib.sha256(
        ascii(([each.signature for each in found], [*map(sources.signature, notes)])).encode()
    ).hexdigest()
