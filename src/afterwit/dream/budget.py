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
_MAX_PAUSE_DAYS = 7
_PAUSE_MARGIN = 7200  # A pause is this many seconds short, so that it ends before the next dream.
_MAX_COUNTED_FAILURES = 10


class Budget:
    """This machine's token spending and model failures, over all drives.

    Change it only while holding the dream's lock.
    """

    def __init__(self, settings: Settings) -> None:
        self._file = settings.home / "dreams" / "spending.json"
        self._model = [settings.dream.url, settings.dream.command, settings.dream.model]
        stored = load_versioned(self._file, FORMAT)
        self.limit = settings.dream.daily_tokens
        self.by_day: dict[str, int] = stored.get("by_day", {})
        if stored.get("model") != self._model:
            stored = {}  # The failures were another model's. This one deserves a try at once.
        self.failures: int = stored.get("failures", 0)
        self.failure: str = stored.get("failure", "")  # The cause of the latest.
        self.paused_until: float = stored.get("paused_until", 0.0)

    @property
    def spent(self) -> int:
        """The tokens that were used today."""
        return self.by_day.get(today(), 0)

    @property
    def left(self) -> int:
        """The tokens that may still be used today."""
        return max(0, self.limit - self.spent)

    @property
    def is_paused(self) -> bool:
        return 0 < self.paused_until - time.time() <= _MAX_PAUSE_DAYS * _DAY

    def standing(self) -> str:
        """Return a clause that says how much of today's budget is spent."""
        return f"{self.spent:,} of today's {self.limit:,} tokens are spent"

    def exhausted_notice(self) -> str:
        return (
            f"The day's budget has no room for another task: {self.standing()}. "
            "`dream.daily_tokens` sets it."
        )

    def charge(self, tokens: int) -> None:
        """Add to today's spending. A negative number gives back what was set aside."""
        self.by_day[today()] = max(0, self.spent + tokens)
        self._save()

    def record_failure(self, masked_cause: str) -> None:
        """Pause the model: for about a day at first, and twice as long after each failure."""
        days = min(2**self.failures, _MAX_PAUSE_DAYS)
        self.paused_until = time.time() + days * _DAY - _PAUSE_MARGIN
        self.failures = min(self.failures + 1, _MAX_COUNTED_FAILURES)
        self.failure = masked_cause
        self._save()

    def record_success(self) -> None:
        """Forget the failures, and end the pause."""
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
