"""Telling the agent's changes from the user's, by when the agent's tools ran."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from afterwit.checkpoints.ledger import Turn
from afterwit.checkpoints.messages import listed
from afterwit.checkpoints.worktree import Worktree
from afterwit.transcripts.activity import Stretch

_NO_END_HOOK = "it had no end hook, so its changes may include yours"
_TIMESTAMP_STEP = 0.001  # Hosts cut their times to milliseconds.
_CLOCK_TICK = 0.01  # File times come from a coarser clock than the hosts'.


def is_only_talk(turn: Turn) -> bool:
    """Return whether the agent surely changed no file, so that all changes are someone else's."""
    return not turn.has_background and _stretch(turn).is_only_talk()


def has_run_a_tool(turn: Turn) -> bool:
    return bool(_stretch(turn).tool_runs())


def doubt_without_end_hook(
    worktree: Worktree, turn: Turn, paths: Sequence[str], *, is_asked_by_agent: bool
) -> str:
    """Return why the user may have changed some of these files since the agent stopped, or ""."""
    runs = _stretch(turn).tool_runs()
    # The user's `!` commands run in the agent's shell too, but while no tool is under way.
    if is_asked_by_agent and (not runs or any(run.is_pending for run in runs)):
        return ""
    if not runs:
        return _NO_END_HOOK
    stopped = max(run.finished for run in runs) + _TIMESTAMP_STEP
    later = [path for path in paths if worktree.changed_at(path) > stopped]
    if not later:
        return ""
    return f"it had no end hook, and you may have changed {listed(later)} since it stopped"


def doubt_in_background(worktree: Worktree, turn: Turn, paths: Sequence[str]) -> str:
    """Return why some of these files may be the user's, who was free to work meanwhile, or ""."""
    runs = _stretch(turn).tool_runs()
    unexplained = []
    for path in paths:
        changed = worktree.changed_at(path)
        if not any(
            run.called - _CLOCK_TICK <= changed <= run.finished + _TIMESTAMP_STEP for run in runs
        ):
            unexplained.append(path)
    if not unexplained:
        return ""
    return f"it went on in the background, and you may have changed {listed(unexplained)} meanwhile"


def _stretch(turn: Turn) -> Stretch:
    return Stretch(turn.session, Path(turn.liveness_file), turn.offset, turn.started)
