"""When a dream is due, and what the next session is to hear of the last. Hooks ask, so this loads little."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.system import background, files
from afterwit.system.background import Job

_DAY = 23 * 3600  # A little less, or a daily cron job would find it due only every other day.
_BETWEEN_TRIES = 6 * 3600


class DreamState(NamedTuple):
    """This machine's notes on its dreams of one drive. Losing them costs one needless dream."""

    last: float = 0.0
    tried: float = 0.0
    extracted: float = 0.0  # Rules have looked for lessons in the sessions that had ended by then.
    untold: Mapping[
        str, int
    ] = {}  # How many entries were merged, learned and so on since a session last heard.

    @classmethod
    def load(cls, settings: Settings) -> DreamState:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return cls(**json.loads(state_file(settings, "schedule").read_bytes()))
        return cls()

    def save(self, settings: Settings) -> None:
        files.private_folder(settings.home, "dreams")
        files.replace(
            state_file(settings, "schedule"), json.dumps(self._asdict()).encode(), durable=False
        )

    @property
    def news(self) -> str:
        counts = ", ".join(f"{count} {done}" for done, count in self.untold.items())
        return (
            counts
            and f"afterwit tidied the memory in a dream: {counts}. See `afterwit dream --last`."
        )

    @property
    def is_due(self) -> bool:
        return not 0 <= time.time() - self.last < _DAY


def start_if_due(settings: Settings) -> None:
    """Never from afterwit's own work, such as the agent that a dream has started as its model."""
    if not settings.dream.is_daily or os.environ.get(background.NESTED):
        return
    state = DreamState.load(settings)
    is_resting = 0 <= time.time() - state.tried < _BETWEEN_TRIES
    if (
        state.is_due
        and not is_resting
        and (state.last or settings.dream.has_a_model or _is_a_day_old(settings.drive))
    ):
        state._replace(tried=time.time()).save(settings)
        background.start(settings.home, Job.DREAM, str(settings.drive))


def take_news(settings: Settings) -> DreamState:
    """The state as it was, with what is untold now marked as told."""
    state = DreamState.load(settings)
    if state.untold:
        state._replace(untold={}).save(settings)
    return state


def state_file(settings: Settings, name: str) -> Path:
    return (
        settings.home
        / "dreams"
        / f"{hashlib.sha256(os.fsencode(settings.drive)).hexdigest()[:12]}-{name}.json"
    )


def _is_a_day_old(drive: Path) -> bool:
    with suppress(FileNotFoundError, NotADirectoryError):
        return time.time() - (drive / ".git" / "HEAD").stat().st_mtime > _DAY
    return False
