"""What a session is told at its start."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from afterwit import briefing
from afterwit.config.settings import Settings
from afterwit.dream.schedule import take_news
from afterwit.hosts import instruction_files
from afterwit.hosts.host import HookEvent
from afterwit.hosts.sessions import Session
from afterwit.memory import signatures
from afterwit.memory.reader import hook_snapshot
from afterwit.reminders.context import Context
from afterwit.system.errors import AfterwitError

if TYPE_CHECKING:
    from afterwit.memory.snapshot import Snapshot

_STILL_INDEXING = -1  # As `heard_until`: what a worker is about to index is no news.


def prime(settings: Settings, session: Session, event: HookEvent, max_bytes: int) -> Context:
    """Return what a session starts with, including the news of the latest dreams."""
    project = session.project_at(event.folder)
    stamp = signatures.of_notes(settings, project)
    card = briefing.Card() if event.is_resumed else briefing.card_for(settings, project, session)
    with hook_snapshot(settings, project) as snapshot:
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
        return Context(
            text=primed.text,
            shown=shown,
            has_more=not primed.is_whole,
            heard_until=_STILL_INDEXING if snapshot.is_sample else now,
            notes_stamp=stamp,
            faults=[*snapshot.notices, *card.faults],
            for_the_user=" ".join(for_the_user),
            recalled=len(shown) - primed.known,
            sources=["where the work stopped"] if card.text else [],
            dream=dreams.summary,
            waiting=_waiting_ids(snapshot),
        )


def _waiting_ids(snapshot: Snapshot) -> list[str]:
    with suppress(AfterwitError):  # The snapshot has reported a damaged `state.db` already.
        return snapshot.waiting_ids() if snapshot.settings.shows_status else []
    return []
