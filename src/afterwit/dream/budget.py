"""What the daily dream's model has used, and when it may be asked again after a failure."""

from __future__ import annotations

import json
import time

from afterwit.config.settings import Settings
from afterwit.dream.progress import load_versioned
from afterwit.notes.dates import days_before, today
from afterwit.system import files

FORMAT = 1
DAYS_KEPT = 30
_DAY = 86_400
_LONGEST_PAUSE = 7  # Days.


class Budget:
    """Of this machine, over all drives. It is changed only under the dream's lock."""

    def __init__(self, settings: Settings) -> None:
        self._file = settings.home / "dreams" / "spending.json"
        self._model = [settings.dream.url, settings.dream.command, settings.dream.model]
        stored = load_versioned(self._file, FORMAT)
        self.limit = settings.dream.daily_tokens
        self.by_day: dict[str, int] = stored.get("by_day", {})
        is_same_model = stored.get("model") == self._model  # Another deserves a try at once.
        self.failures: int = stored.get("failures", 0) if is_same_model else 0
        self.failure: str = stored.get("failure", "") if is_same_model else ""
        self.paused_until: float = stored.get("paused_until", 0.0) if is_same_model else 0.0

    @property
    def spent(self) -> int:
        return self.by_day.get(today(), 0)

    @property
    def left(self) -> int:
        return max(0, self.limit - self.spent)

    @property
    def is_paused(self) -> bool:
        return 0 < self.paused_until - time.time() <= _LONGEST_PAUSE * _DAY

    def standing(self) -> str:
        return f"{self.spent:,} of today's {self.limit:,} tokens are spent"

    def exhaustion(self) -> str:
        return f"The day's budget has no room for another task: {self.standing()}. `dream.daily_tokens` sets it."

    def charge(self, tokens: int) -> None:
        """A negative number gives back what was set aside."""
        self.by_day[today()] = max(0, self.spent + tokens)
        self._save()

    def record_failure(self, masked_cause: str) -> None:
        """The pause doubles each time. It begins a little short of a day, so as to end before the next dream."""
        self.paused_until = time.time() + min(2**self.failures, _LONGEST_PAUSE) * _DAY - 7200
        self.failures = min(self.failures + 1, 10)
        self.failure = masked_cause
        self._save()

    def record_success(self) -> None:
        self.failures = 0
        self.failure = ""
        self.paused_until = 0.0
        self._save()

    def _save(self) -> None:
        oldest = days_before(today(), DAYS_KEPT)
        stored = {
            "format": FORMAT,
            "by_day": {day: tokens for day, tokens in self.by_day.items() if day > oldest},
            "model": self._model,
            "failures": self.failures,
            "failure": self.failure,
            "paused_until": self.paused_until,
        }
        files.replace(self._file, json.dumps(stored).encode(), new_mode=0o600)
