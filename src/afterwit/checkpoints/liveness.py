"""Whether a turn's agent is still at work.

`afterwit run` holds a lock on its liveness file. A host's liveness file is its transcript.
"""

from __future__ import annotations

import time
from pathlib import Path

from afterwit.checkpoints.ledger import Turn
from afterwit.system.errors import Busy
from afterwit.system.locking import locked

_SILENT_AFTER_SECONDS = 15 * 60  # Longer than a host lets one command run.
_FORGOTTEN_AFTER_SECONDS = 30 * 86_400


def is_run_command(turn: Turn) -> bool:
    """Return whether the turn is that of an `afterwit run`, and not of a host."""
    return turn.liveness_file.endswith(".running")


def is_silent(turn: Turn) -> bool:
    """Return whether the agent is gone, or has long been waiting for the user."""
    if not is_run_command(turn):
        return _seconds_of_silence(turn) > _SILENT_AFTER_SECONDS
    try:
        with locked(Path(turn.liveness_file), timeout=0):
            return True
    except Busy:
        return False


def is_forgotten(turn: Turn) -> bool:
    """Return whether the turn has been silent for so long that it will not go on."""
    return _seconds_of_silence(turn) > _FORGOTTEN_AFTER_SECONDS


def transcript_size(liveness_file: str) -> int:
    transcript = Path(liveness_file)
    return transcript.stat().st_size if transcript.is_file() else 0


def _seconds_of_silence(turn: Turn) -> float:
    transcript = Path(turn.liveness_file)
    last_active = turn.started
    if transcript.is_file():
        last_active = max(last_active, transcript.stat().st_mtime)
    return time.time() - last_active
