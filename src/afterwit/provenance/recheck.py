"""A second look at the writes that were stored before their transcript had caught up."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts.sessions import Session
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.draft import Origin
from afterwit.memory.service import Memory
from afterwit.provenance import origin
from afterwit.screen.masking import mask
from afterwit.system import files
from afterwit.system.errors import AfterwitError, as_afterwit_error


def traced_memory(settings: Settings, project: Workspace | None) -> Memory:
    """The memory as an agent has it: whatever it writes is traced first."""

    root = str(project.root) if project else ""

    def trace(text: str) -> Origin | None:
        found = origin.trace(settings.home, text := mask(text), root)
        if found and found.unsettled_in and not found.hold:
            note = [str(settings.drive), root, text, found.unsettled_in]
            files.replace(
                settings.home / f"sessions/{time.time_ns()}-{os.getpid()}.unsettled",
                json.dumps(note).encode(),
            )
        return found

    return Memory(settings, project, AGENT, trace)


def recheck(settings: Settings) -> list[str]:
    """At the end of a turn, and before any session is primed. Returns what failed, which is tried again next time."""
    faults = []
    # Newest first: holding an entry brings back the one that it replaced, which may be due for a look itself.
    for file in sorted((settings.home / "sessions").glob("*.unsettled"), reverse=True):
        try:
            with suppress(FileNotFoundError):
                _recheck(settings, file)
        except (AfterwitError, OSError) as error:
            faults.append(str(as_afterwit_error(error)))
    return faults


def _recheck(settings: Settings, file: Path) -> None:
    drive, root, text, names = json.loads(file.read_bytes())
    seen = [Session.load(settings.home, name) for name in names]
    late = [
        found
        for each in seen
        if (found := origin.trace_again(each, text)).hold == origin.FROM_OUTSIDE
    ]
    if late:
        memory = Memory(
            settings._replace(drive=Path(drive)), Workspace(Path(root)) if root else None, AGENT
        )
        memory.take_back(text, late[0])
    if (
        late
        or not any(each.is_open for each in seen)
        or time.time() - file.stat().st_mtime > origin.LONGEST_TURN
    ):
        file.unlink()
