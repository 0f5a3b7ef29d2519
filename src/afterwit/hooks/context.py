"""What a session is told of the memory.

At its start, that is the most useful entries, and where the last session stopped. At a prompt, it
is the entries that others have added since, and what the prompt is about. At a file, what is known
of that.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, NamedTuple

from afterwit.checkpoints.messages import request_in
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.dream.schedule import take_news
from afterwit.hooks import status_line
from afterwit.hooks.reminders import Reminders, file_of
from afterwit.hosts import instruction_files
from afterwit.hosts.host import MAX_CONTEXT_BYTES, HookEvent
from afterwit.hosts.sessions import Session, is_named
from afterwit.memory import signatures
from afterwit.system import files
from afterwit.system.errors import AfterwitError, as_afterwit_error
from afterwit.transcripts import tool_files

if TYPE_CHECKING:
    from afterwit.memory.model.entry import Entry
    from afterwit.memory.snapshot import Snapshot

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
    status: Sequence[str] = ()  # Parts of the status line.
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


def prime(settings: Settings, session: Session, event: HookEvent, max_bytes: int) -> Context:
    """Return what a session starts with, including the news of the latest dreams."""
    from afterwit import briefing

    project = _project_of(session, event)
    stamp = signatures.of_notes(settings, project)
    card = briefing.Card() if event.is_resumed else briefing.card_for(settings, project, session)
    with _snapshot(settings, project) as snapshot:
        now = time.time_ns()
        dreams = take_news(settings)
        loaded = instruction_files.loaded_by(session.name, event.folder)
        primed = briefing.compose(snapshot, dreams.news, card, max_bytes, loaded)
        shown = primed.shown
        # Where a host needs it for each call of the model, it counts as used only once.
        new_to_it = [entry_id for entry_id in shown if entry_id not in session.shown]
        snapshot.record_use(new_to_it, begins_a_session=not (session.turns or session.is_primed))
        question = snapshot.question_for_the_user
        for_the_user = [f"afterwit: {question}"] if question else []
        if "learned" in dreams.untold and not settings.shows_status:
            for_the_user.append(dreams.news)  # What a model has added is never added in silence.
        recalled = status_line.recalled(
            len(shown) - primed.known, ["where the work stopped"] if card.text else []
        )
        return Context(
            text=primed.text,
            shown=shown,
            has_more=not primed.is_whole,
            heard_until=_STILL_INDEXING if snapshot.is_sample else now,
            notes_stamp=stamp,
            faults=[*snapshot.notices, *card.faults],
            for_the_user=" ".join(for_the_user),
            status=[*recalled, *filter(None, [dreams.summary])],
            waiting=_waiting_ids(snapshot),
        )


def prime_subagent(settings: Settings, session: Session, event: HookEvent) -> Context:
    """Return the memory for a subagent, which has nothing of its session's context."""
    project = _project_of(session, event)
    reminders = Reminders(settings, session, event.subagent)
    with _snapshot(settings, project) as snapshot:
        primed = snapshot.opening("", MAX_CONTEXT_BYTES)
        if event.subagent:
            reminders.note_told(primed.shown)
            reminders.inherit(Reminders(settings, session))
            reminders.watch_notes(snapshot, signatures.of_notes(settings, project))
            reminders.watch_commits()
            reminders.save()
        return Context(primed.text if primed.shown else "", faults=snapshot.notices)


def at_tool(settings: Settings, session: Session, event: HookEvent) -> Context:
    """Return what is known of the files that a tool's call names, and has not been said."""
    from afterwit.system.locking import locked

    project = session.project
    file = file_of(settings, session, event.subagent)
    files.private_folder(settings.home, "sessions")
    # An agent may open several files at once.
    with locked(file.with_suffix(".lock"), timeout=3), _snapshot(settings, project) as snapshot:
        reminders = Reminders(settings, session, event.subagent)
        reminders.watch_notes(snapshot, signatures.of_notes(settings, project))
        given = tool_files.named(event.tool_input)
        reminder = reminders.at_files(snapshot, event.folder or session.root, given)
        reminders.save()
        snapshot.record_use([entry.id for entry in reminder.entries])
        return Context(_framed(reminder.lines), faults=snapshot.notices, status=reminder.status)


def start_lookup(settings: Settings, session: Session, event: HookEvent) -> Callable[[], Context]:
    """Start looking up a prompt's context in a thread, so that it runs beside the checkpoint.

    Return a function that waits for the result.
    """
    results: list[Context] = []

    def run() -> None:
        try:
            results.append(look_up(settings, session, event))
        except Exception as error:  # The checkpoint's news must get through all the same.
            results.append(Context(faults=[str(as_afterwit_error(error))]))

    def wait() -> Context:
        thread.join()
        return results[0]

    thread = threading.Thread(target=run)
    thread.start()
    return wait


def look_up(settings: Settings, session: Session, event: HookEvent) -> Context:
    """Return the entries that others have added, and what the event's prompt is about."""
    prompt = request_in(event.prompt)
    reminders = Reminders(settings, session)
    stamp = signatures.of_notes(settings, session.project)
    query = prompt if settings.recalls_at_prompt and session.has_more_to_hear else ""
    has_changed = session.is_primed and stamp != session.notes_stamp
    if query or has_changed or (session.has_more_to_hear and reminders.lacks_notes(stamp)):
        with _snapshot(settings, _project_of(session, event)) as snapshot:
            context = _with_notes(snapshot, session, reminders, prompt, query)
            reminders.watch_notes(snapshot, stamp)
    else:
        reminder = reminders.at_prompt(prompt, ())
        context = Context(_framed(reminder.lines) if reminder.past else "", status=reminder.status)
    reminders.watch_commits()
    if session.is_primed or context.text:
        reminders.save()
    return context._replace(notes_stamp=stamp)


def _with_notes(
    snapshot: Snapshot, session: Session, reminders: Reminders, prompt: str, query: str
) -> Context:
    from afterwit.memory.model import prompt_format

    if snapshot.is_sample:
        reminder = reminders.at_prompt(prompt, ())
        return Context(_framed(reminder.lines), faults=snapshot.notices, status=reminder.status)
    now = time.time_ns()
    added = _added_by_others(snapshot, session, reminders.told)
    latest = snapshot.marked(added[:_MAX_NEWS_ENTRIES])
    news = prompt_format.entries_that_fit(latest, _MAX_NEWS_BYTES)[::-1]  # Oldest first.
    left_out = len(added) - len(news)
    reminders.note_told([entry.id for entry in news])

    relevant = snapshot.marked(snapshot.relevant(query, reminders.told)) if query else []
    reminder = reminders.at_prompt(prompt, relevant)
    recalled_ids = [entry.id for entry in reminder.entries]
    shown = [entry.id for entry in news] + recalled_ids
    snapshot.record_use(shown, recalled=recalled_ids)
    return Context(
        text=_framed([*reminder.lines, *_news_lines(news, left_out)]),
        shown=shown,
        has_more=session.has_more_to_hear or left_out > 0,
        heard_until=now,
        faults=snapshot.notices,
        status=status_line.recalled(len(shown), reminder.sources),
    )


def _project_of(session: Session, event: HookEvent) -> Workspace | None:
    return session.project_at(event.folder) if event.folder else None


def _waiting_ids(snapshot: Snapshot) -> list[str]:
    with suppress(AfterwitError):  # The snapshot has reported a damaged `state.db` already.
        return snapshot.waiting_ids() if snapshot.settings.shows_status else []
    return []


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


def _news_lines(news: Sequence[Entry], left_out: int) -> list[str]:
    from afterwit.memory.model import prompt_format

    lines = prompt_format.outline(news)
    if left_out:
        lines.append(f"{left_out} more; see afterwit's `list`.")
    return ["## Added by others since your last prompt", *lines] if lines else []


def _framed(lines: Sequence[str]) -> str:
    from afterwit.memory.model import prompt_format

    return prompt_format.framed([prompt_format.PREAMBLE, *lines]) if lines else ""


def _snapshot(settings: Settings, project: Workspace | None) -> AbstractContextManager[Snapshot]:
    # Imported late, since most prompts have nothing to look up.
    from afterwit.memory.model.actor import AGENT
    from afterwit.memory.reader import Reader

    return Reader(settings, project, AGENT).snapshot(in_hook=True)
