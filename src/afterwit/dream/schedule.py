"""When a dream is due, and what the next session is to hear of the last. Hooks ask, so this loads little."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit import background, files
from afterwit.settings import Settings

_DAY = 23 * 3600  # A little less, or a daily cron job would find it due only every other day.
_BETWEEN_TRIES = 6 * 3600  # A dream that fails may have cost a model's answers.


class Diary(NamedTuple):
    """This machine's notes on its dreams of one drive. Losing them costs one needless dream."""

    last: float = 0.0
    tried: float = 0.0
    untold: str = ""
    read_until: float = 0.0  # By the model: the sessions that were last seen before then.
    compared: Sequence[str] = ()  # By the model: these entries, with those like them.

    @classmethod
    def load(cls, settings: Settings) -> Diary:
        with suppress(FileNotFoundError, ValueError, TypeError):
            return cls(**json.loads(_file(settings).read_bytes()))
        return cls()

    def save(self, settings: Settings) -> None:
        files.private_folder(settings.home)
        files.replace(_file(settings), json.dumps(self._asdict()).encode(), durable=False)

    @property
    def news(self) -> str:
        return self.untold and f"afterwit tidied the memory in a dream: {self.untold}. See `afterwit dream --last`."

    @property
    def is_due(self) -> bool:
        return not 0 <= time.time() - self.last < _DAY


def start_if_due(settings: Settings) -> None:
    """Never from afterwit's own work, such as the agent that a dream has started as its model."""
    if not settings.dream.is_daily or os.environ.get(background.NESTED):
        return
    with suppress(FileNotFoundError, NotADirectoryError):
        is_old_enough = time.time() - (settings.drive / ".git" / "HEAD").stat().st_mtime > _DAY
        diary = Diary.load(settings)
        if (diary.last or is_old_enough) and diary.is_due and not 0 <= time.time() - diary.tried < _BETWEEN_TRIES:
            diary._replace(tried=time.time()).save(settings)
            background.start(settings.home, "afterwit.dream.worker", str(settings.drive))


def take_news(settings: Settings) -> str:
    if (diary := Diary.load(settings)).untold:
        diary._replace(untold="").save(settings)
    return diary.news


def _file(settings: Settings) -> Path:
    return settings.home / "dreams" / f"{hashlib.sha256(os.fsencode(settings.drive)).hexdigest()[:12]}.json"
