"""Getting a prompt's context: from a server that has the model loaded, or else in this process."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from afterwit.checkpoints.messages import request_in
from afterwit.config.settings import Settings
from afterwit.hosts.host import HookEvent
from afterwit.hosts.sessions import Session
from afterwit.reminders import by_server
from afterwit.reminders.context import Context, save_watchlist, watchlist_file
from afterwit.system.errors import as_afterwit_error

# Both count from the hook's start.
_SECONDS_FOR_A_SERVER = 2.5  # At first it has to load the model.
_SECONDS_TO_SPARE_FOR_THE_MODEL = 1.5


def look_up(settings: Settings, session: Session, event: HookEvent, began: float) -> Context:
    """Return the entries that others have added, and what the event's prompt is about.

    `began` is when the hook did, by `time.monotonic`.
    """
    try:
        context = _from_a_server_or_here(settings, session, event, began)
        save_watchlist(watchlist_file(settings, session), context.watchlist)
        if context.shown:
            from afterwit.memory import uses

            uses.record(settings.home, context.shown, context.relevant)
    except Exception as error:  # The hook's other news must get through all the same.
        return Context(faults=[str(as_afterwit_error(error))])
    return context


def start(
    settings: Settings, session: Session, event: HookEvent, began: float
) -> Callable[[], Context]:
    """Start `look_up` in a thread, and return a function that waits for its result."""
    results: list[Context] = []

    def run() -> None:
        results.append(look_up(settings, session, event, began))

    def wait() -> Context:
        thread.join()
        return results[0]

    thread = threading.Thread(target=run)
    thread.start()
    return wait


def _from_a_server_or_here(
    settings: Settings, session: Session, event: HookEvent, began: float
) -> Context:
    prompt = request_in(event.prompt)
    project = session.project_at(event.folder)
    seconds_left = began + _SECONDS_FOR_A_SERVER - time.monotonic()
    context = by_server.ask(settings, session, project, prompt, seconds_left)
    if context:
        return context
    from afterwit.reminders import lookup

    if time.monotonic() - began > _SECONDS_TO_SPARE_FOR_THE_MODEL:
        settings = settings._replace(model="off")
    return lookup.look_up(settings, session, project, prompt)
