"""What dreaming over the past sessions will cost, and starting on them."""

from __future__ import annotations

import math
import time
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.dream.budget import Budget
from afterwit.dream.consent import TOKENS_PER_SESSION
from afterwit.dream.llm import client
from afterwit.dream.progress import Progress
from afterwit.dream.schedule import DreamState
from afterwit.dream.task import Bookmark
from afterwit.history import past_sessions
from afterwit.memory import policy
from afterwit.memory.model.actor import Actor
from afterwit.memory.policy import Restricted
from afterwit.system import background
from afterwit.system.background import Job
from afterwit.system.errors import Declined


class Backlog(NamedTuple):
    """The sessions that no model has read, and an estimate of reading them."""

    sessions: int
    first_tokens: int  # Of a dream that starts now.
    days: int  # For all of them, at the daily budget.

    @classmethod
    def find(cls, settings: Settings) -> Backlog:
        bookmarks = Progress(settings).bookmarks
        unread = sum(
            bookmarks.get(session.transcript.name, Bookmark()).modified != session.modified
            for session in past_sessions.find_all(settings.home, None)
        )
        budget = Budget(settings)
        tokens = unread * TOKENS_PER_SESSION
        days = math.ceil((tokens + budget.spent) / max(budget.limit, 1))
        return cls(unread, min(tokens, budget.left), days)


def start(settings: Settings, actor: Actor) -> None:
    """Start a dream with the configured model in the background, whether or not one is due."""
    policy.require(actor, Restricted.DREAM_WITH_A_MODEL)
    budget = Budget(settings)
    if budget.is_paused:
        raise Declined("The dream's model failed lately. `afterwit dream` tries it again.")
    if not client.affordable_bytes(settings, budget):
        raise Declined(budget.exhausted_notice())
    # The worker dreams only if one is due, and today's may have been without a model.
    DreamState.load(settings)._replace(last=0.0, tried=time.time()).save(settings)
    background.start(settings.home, Job.DREAM, str(settings.drive))
