"""What a session is told of the memory.

At its start, that is the most useful entries. At a prompt, it is the entries that others have
added since, and those that the prompt is about.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Sequence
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

_MAX_RECALLED_BYTES = 3000
_MAX_NEWS_BYTES = 2200
_MAX_NEWS_ENTRIES = 5
_STILL_INDEXING = -1  # As `heard_until`: what a worker is about to index is no news.


class Context(NamedTuple):
    """A text for the model, and what the session has to remember about it."""

    text: str = ""
    shown: Sequence[str] = ()  # The ids of the entries in the text.
    has_more: bool = False  # Whether entries were left out.
    heard_until: int = 0  # When the memory was read, in nanoseconds. Zero if it was not.
    notes_stamp: str = ""  # The state of the notes files at that time.
    faults: Sequence[str] = ()
    for_the_user: str = ""

    def recorded_in(self, session: Session) -> Session:
        """Return the session as it is once it has been told this."""
        return session._replace(
            is_primed=True,
            has_more_to_hear=self.has_more,
            shown=list(dict.fromkeys([*session.shown, *self.shown])),
            heard_until=self.heard_until,
            notes_stamp=self.notes_stamp,
        )


def prime(settings: Settings, session: Session, event: HookEvent, max_bytes: int) -> Context:
    """Return what a session starts with, including the news of the latest dreams."""
    project = session.project_at(event.folder)
    stamp = signatures.of_notes(settings, project)
    with _snapshot(settings, project) as snapshot:
        now = time.time_ns()
        dreams = take_news(settings)
        text, shown, is_whole = snapshot.opening(dreams.news, max_bytes)
        snapshot.record_use(shown, begins_a_session=not session.turns)
        question = snapshot.question_for_the_user
        for_the_user = [f"afterwit: {question}"] if question else []
        if "learned" in dreams.untold:
            for_the_user.append(dreams.news)
        return Context(
            text=text,
            shown=shown,
            has_more=not is_whole,
            heard_until=_STILL_INDEXING if snapshot.is_sample else now,
            notes_stamp=stamp,
            faults=snapshot.notices,
            for_the_user=" ".join(for_the_user),
        )


def start_lookup(
    settings: Settings, session: Session, event: HookEvent
) -> Callable[[], Context] | None:
    """Start looking up a prompt's context in a thread, so that it runs beside the checkpoint.

    Return a function that waits for the result, or None if there can be nothing to tell.
    """
    if not session.is_primed:
        return None
    project = Workspace(Path(session.root)) if session.root else None
    query = ""
    if settings.recalls_at_prompt and session.has_more_to_hear and event.prompt.strip():
        query = event.prompt
    stamp = signatures.of_notes(settings, project)
    if stamp == session.notes_stamp and not query:
        return None
    results: list[Context] = []

    def look_up() -> None:
        try:
            context = _prompt_context(settings, session, session.project_at(event.folder), query)
            results.append(context._replace(notes_stamp=stamp))
        except Exception as error:  # The checkpoint's news must get through all the same.
            results.append(Context(faults=[str(as_afterwit_error(error))]))

    def wait() -> Context:
        thread.join()
        return results[0]

    thread = threading.Thread(target=look_up)
    thread.start()
    return wait


def _prompt_context(
    settings: Settings, session: Session, project: Workspace | None, query: str
) -> Context:
    """Return the entries that others have added, and those that are relevant to `query`."""
    from afterwit.memory.model import prompt_format

    with _snapshot(settings, project) as snapshot:
        if snapshot.is_sample:
            return Context(faults=snapshot.notices)
        now = time.time_ns()
        known_ids = set(session.shown)

        added = _added_by_others(snapshot, session, known_ids)
        latest = snapshot.marked(added[:_MAX_NEWS_ENTRIES])
        news = prompt_format.entries_that_fit(latest, _MAX_NEWS_BYTES)[::-1]  # Oldest first.
        left_out = len(added) - len(news)
        known_ids.update(entry.id for entry in news)

        recalled = []
        if query:
            relevant = snapshot.marked(snapshot.relevant(query, known_ids))
            recalled = prompt_format.entries_that_fit(relevant, _MAX_RECALLED_BYTES)

        recalled_ids = [entry.id for entry in recalled]
        shown = [entry.id for entry in news] + recalled_ids
        snapshot.record_use(shown, recalled=recalled_ids)
        return Context(
            text=_prompt_text(recalled, news, left_out),
            shown=shown,
            has_more=session.has_more_to_hear or left_out > 0,
            heard_until=now,
            faults=snapshot.notices,
        )


def _added_by_others(
    snapshot: Snapshot, session: Session, known_ids: Collection[str]
) -> list[Entry]:
    """Return the entries that came from elsewhere since the session was last told, latest first."""
    if session.heard_until <= 0:
        return []
    added = []
    for entry in snapshot.seen_after(session.heard_until):
        source_session, _ = entry.note.source
        if entry.id not in known_ids and not is_named(session.name, source_session):
            added.append(entry)
    return added


def _prompt_text(recalled: Sequence[Entry], news: Sequence[Entry], left_out: int) -> str:
    from afterwit.memory.model import prompt_format

    lines = list(prompt_format.outline(recalled))
    news_lines = list(prompt_format.outline(news))
    if left_out:
        news_lines.append(f"{left_out} more; see afterwit's `list`.")
    if news_lines:
        lines.append("## Added by others since your last prompt")
        lines += news_lines
    if not lines:
        return ""
    return prompt_format.framed([prompt_format.PREAMBLE, *lines])


def _snapshot(settings: Settings, project: Workspace | None) -> AbstractContextManager[Snapshot]:
    # Imported late, since most prompts have nothing to look up.
    from afterwit.memory.model.actor import AGENT
    from afterwit.memory.reader import Reader

    return Reader(settings, project, AGENT).snapshot(in_hook=True)
