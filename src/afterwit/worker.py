"""The one entry point of background work: `python -m afterwit.worker JOB [ARGUMENT…]`.

Hooks start it for what they have no time for. It exits when the job is done. Nobody is watching,
so a failure goes to the error log. Each job imports only what it needs.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from afterwit.config import settings
from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.screen.masking import mask
from afterwit.system import collector, error_log
from afterwit.system.background import Job
from afterwit.system.errors import AfterwitError, as_afterwit_error

Problems = Sequence[str]


def _checkpoint(root: str) -> Problems:
    from afterwit.checkpoints.maintenance import catch_up
    from afterwit.hosts import sessions

    catch_up(Settings.load(), Path(root))
    sessions.forget_old(settings.home())
    return []


def _index_notes(drive: str, root: str) -> Problems:
    from afterwit.memory.model.actor import USER
    from afterwit.memory.reader import Reader

    project = Workspace(Path(root)) if root else None
    Reader(Settings.load(drive), project, USER).catch_up_in_background()
    return []


def _index_code(drive: str, root: str) -> Problems:
    from afterwit.code.service import build_in_background

    build_in_background(Settings.load(drive), Path(root))
    return []


def _index_history(root: str, reach: str) -> Problems:
    from afterwit.history.schedule import EVERYWHERE
    from afterwit.history.upkeep import catch_up

    project = Workspace(Path(root)) if root else None
    return catch_up(Settings.load(), project, everywhere=reach == EVERYWHERE)


def _dream(drive: str) -> Problems:
    from afterwit.dream.service import Dreams
    from afterwit.memory.model.actor import AGENT
    from afterwit.memory.service import Memory

    memory = Memory(Settings.load(drive), None, AGENT)
    Dreams(memory).dream(if_due=True)
    return memory.notices


def _sync(drive: str) -> Problems:
    from afterwit.memory.model.actor import AGENT
    from afterwit.memory.service import Memory
    from afterwit.sharing.remotes import sync_all

    with suppress(AfterwitError):  # Each drive keeps its own failure, for `afterwit doctor`.
        sync_all(Memory(Settings.load(drive), None, AGENT))
    return []


_JOBS: dict[Job, Callable[..., Problems]] = {
    Job.CHECKPOINT: _checkpoint,
    Job.INDEX_NOTES: _index_notes,
    Job.INDEX_CODE: _index_code,
    Job.INDEX_HISTORY: _index_history,
    Job.DREAM: _dream,
    Job.SYNC: _sync,
}
_CAN_WAIT = (Job.INDEX_NOTES, Job.INDEX_CODE, Job.INDEX_HISTORY, Job.DREAM)


def main(name: str, *arguments: str) -> None:
    collector.run_seldom()
    job = Job(name)
    if job in _CAN_WAIT and sys.platform != "win32":
        os.nice(10)  # The agent's own work comes first.
    try:
        problems = _JOBS[job](*arguments)
    except Exception as error:
        problems = [str(as_afterwit_error(error))]
    for problem in problems:
        error_log.record(settings.home(), f"{job.value}: {mask(problem)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
