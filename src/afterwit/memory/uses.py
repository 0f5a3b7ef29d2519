"""Recording a use of some entries, for a hook that has not opened the memory."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from afterwit.memory.index.limits import lock_timeout
from afterwit.memory.storage.usage import Usage


def record(home: Path, shown: Sequence[str], recalled: Sequence[str]) -> None:
    Usage(home, lock_timeout(in_hook=True)).record(shown, recalled)
