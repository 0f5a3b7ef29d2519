"""When a dream is due, and what the next session is to hear of the last.

Hooks import this module, so it loads little.
"""

import hashlib
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.system import NESTED, background, files
from afterwit.system.background import Job

_DAY = 23 * 3600  # A little less, or a daily cron job would find it due only every other day.
_BETWEEN_TRIES = 6 * 3600


class DreamState(NamedTuple):
    """This machine's record of its dreams of one drive. Losing it costs one needless dream."""

    last: float = 0.0  # When the latest finished dream began.
    tried: float = 0.0  # When one was last started in the background.
    extracted: float = 0.0  # Rules have looked for lessons in the sessions that had ended by then.
    # How many entries were merged, learned and so on since a session was last told.
    untold: Mapping[str, int] = {}
    untold_tokens: int = 0  # What the model has used since then, whether or not it answered.
    untold_disagreements: int = 0  # Between entries and instruction files.

    @classmethod
    def load(cls, settings: Settings) -> "DreamState":
        try:
            return cls(**json.loads(state_file(settings, "schedule").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return cls()

    def save(self, settings: Settings) -> None:
        files.private_folder(settings.home, "dreams")
        data = json.dumps(self._asdict()).encode()
        files.replace(state_file(settings, "schedule"), data, durable=False)

    @property
    def news(self) -> str:
        """The line that tells a session what dreams have done, or "" if there is nothing new."""
        sentences = []
        if self.untold:
            counts = ", ".join(f"{count} {outcome}" for outcome, count in self.untold.items())
            sentences.append(f"afterwit tidied the memory in a dream: {counts}.")
        if self.untold_disagreements:
            sentences.append(f"A dream {self._disagreements_found}.")
        if not sentences:
            return ""
        return " ".join([*sentences, "See `afterwit dream --last`."])

    @property
    def summary(self) -> str:
        """A few words for a status line, or "" if nothing has happened and nothing was spent."""
        deeds = [f"{outcome} {count:,}" for outcome, count in self.untold.items()]
        if self.untold_disagreements:
            deeds.append(self._disagreements_found)
        if not (deeds or self.untold_tokens):
            return ""
        *others, last = deeds or ["changed nothing"]
        done = f"{', '.join(others)} and {last}" if others else last
        cost = f", for {self.untold_tokens:,} tokens" if self.untold_tokens else ""
        return f"a dream {done}{cost}"

    @property
    def _disagreements_found(self) -> str:
        plural = "" if self.untold_disagreements == 1 else "s"
        return f"found {self.untold_disagreements} disagreement{plural} with instruction files"

    @property
    def is_due(self) -> bool:
        return not _is_within(self.last, _DAY)


def start_if_due(settings: Settings) -> None:
    """Start the daily dream in the background, if one is due.

    It never starts from afterwit's own work, such as the agent that a dream runs as its model.
    """
    if not settings.dream.is_daily or os.environ.get(NESTED):
        return
    state = DreamState.load(settings)
    if not state.is_due or _is_within(state.tried, _BETWEEN_TRIES):
        return
    if state.last or settings.dream.has_a_model or _is_a_day_old(settings.drive):
        state._replace(tried=time.time()).save(settings)
        background.start(settings.home, Job.DREAM, str(settings.drive))


def take_news(settings: Settings) -> DreamState:
    """Mark the news as told, and return the state as it was before."""
    state = DreamState.load(settings)
    if state.summary:
        with suppress(OSError):  # The news is then told again, which beats no memory at all.
            state._replace(untold={}, untold_tokens=0, untold_disagreements=0).save(settings)
    return state


def state_file(settings: Settings, name: str) -> Path:
    """Return the path of a file in which this machine keeps dream state for this drive."""
    drive_hash = hashlib.sha256(os.fsencode(settings.drive)).hexdigest()[:12]
    return settings.home / "dreams" / f"{drive_hash}-{name}.json"


def _is_within(moment: float, seconds: int) -> bool:
    """Return whether a moment is less than `seconds` ago. One in the future is not."""
    return 0 <= time.time() - moment < seconds


def _is_a_day_old(drive: Path) -> bool:
    try:
        return time.time() - (drive / ".git" / "HEAD").stat().st_mtime > _DAY
    except (FileNotFoundError, NotADirectoryError):
        return False
