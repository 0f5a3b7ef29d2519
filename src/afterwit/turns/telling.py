"""What a session is told of the memory: the worthiest entries at its start, and relevant ones as prompts come."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from afterwit.errors import explained
from afterwit.hosts.host import HookEvent
from afterwit.sessions import Session
from afterwit.settings import Settings
from afterwit.workspace import Workspace

_REMINDER_BYTES = 3000


class Told(NamedTuple):
    text: str = ""
    shown: tuple[str, ...] = ()
    is_whole: bool = False
    faults: tuple[str, ...] = ()


def primed(settings: Settings, session: Session, event: HookEvent, room: int) -> Told:
    from afterwit.memory.prime import BYTES_PER_TOKEN, prime
    from afterwit.memory.view import View

    with closing(View(settings, Workspace.find(event.folder), hurried=True)) as view:
        text, shown, is_whole = prime(view, min(settings.prime_tokens * BYTES_PER_TOKEN, room))
        view.usage.record(shown, workspaces=() if session.turns else view.workspaces)
        return Told(text, tuple(shown), is_whole, tuple(view.notices))


def reminding(settings: Settings, session: Session, event: HookEvent) -> Callable[[], Told]:
    """Start the search, so that it goes on beside the snapshot. Returns the way to wait for it."""
    if not (settings.recalls_at_prompt and session.has_more_to_hear and event.prompt.strip()):
        return Told
    results: list[Told] = []

    def search() -> None:
        try:
            results.append(_reminder(settings, session, event))
        except Exception as error:  # The snapshot's news must get through all the same.
            results.append(Told(faults=(str(explained(error)),)))

    def wait() -> Told:
        thread.join()
        return results[0]

    thread = threading.Thread(target=search)
    thread.start()
    return wait


def _reminder(settings: Settings, session: Session, event: HookEvent) -> Told:
    from afterwit.memory import frame
    from afterwit.memory.entry import Entry
    from afterwit.memory.prime import PREAMBLE
    from afterwit.memory.recall import relevant
    from afterwit.memory.view import View

    with closing(View(settings, Workspace.find(event.folder), hurried=True)) as view:
        found, new = view.marked(relevant(view, event.prompt, session.shown)), list[Entry]()
        for entry in found:
            if frame.size("\n".join(frame.outline([*new, entry]))) < _REMINDER_BYTES:
                new.append(entry)
        shown = tuple(entry.id for entry in new)
        view.usage.record(shown, recalled=shown)
        text = frame.framed([PREAMBLE, *frame.outline(new)]) if new else ""
        return Told(text, shown, faults=tuple(view.notices))
