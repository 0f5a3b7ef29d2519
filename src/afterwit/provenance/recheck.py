"""A second look at the writes that were stored before their transcript had caught up."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.hosts.sessions import Session
from afterwit.memory.model.actor import AGENT
from afterwit.memory.model.origin import Origin, Source
from afterwit.memory.service import Memory
from afterwit.provenance import trace
from afterwit.screen.masking import mask
from afterwit.system import files
from afterwit.system.errors import AfterwitError, as_afterwit_error


def traced_memory(settings: Settings, project: Workspace | None) -> Memory:
    """Return the memory as an agent has it: whatever it writes is traced first."""
    root = str(project.root) if project else ""

    def tracer(text: str) -> Origin:
        text = mask(text)
        origin = trace.trace(settings, text, root)
        if origin.unsettled_in and not origin.source.is_outside:
            file = settings.home / f"sessions/{time.time_ns()}-{os.getpid()}.unsettled"
            write = [str(settings.drive), root, text, origin.unsettled_in, origin.source.name]
            files.replace(file, json.dumps(write).encode())
        return origin

    return Memory(settings, project, AGENT, tracer)


def recheck(settings: Settings) -> list[str]:
    """Look again at each unsettled write. Returns what failed, which is tried again next time."""
    faults = []
    # Newest first: holding an entry brings back the one that it replaced, which may be due too.
    for file in sorted((settings.home / "sessions").glob("*.unsettled"), reverse=True):
        try:
            with suppress(FileNotFoundError):
                _recheck(settings, file)
        except (AfterwitError, OSError) as error:
            faults.append(str(as_afterwit_error(error)))
    return faults


def forget(home: Path, is_purged: Callable[[str], bool]) -> None:
    """Delete the records of writes whose text was purged."""
    for file in (home / "sessions").glob("*.unsettled"):
        with suppress(FileNotFoundError):
            _, _, text, *_ = json.loads(file.read_bytes())
            if is_purged(text):
                file.unlink()


def _recheck(settings: Settings, file: Path) -> None:
    drive, root, text, names, *judged_as = json.loads(file.read_bytes())
    origin = trace.trace_again(settings, text, root, names)
    is_news = [origin.source.name] != judged_as  # Else a person may have approved it since.
    if is_news and origin.source not in (Source.USER, Source.UNKNOWN):
        project = Workspace(Path(root)) if root else None
        Memory(settings._replace(drive=Path(drive)), project, AGENT).reconsider(text, origin)
    is_open = any(Session.load(settings.home, name).is_open for name in names)
    is_old = time.time() - file.stat().st_mtime > trace.LONGEST_TURN
    if origin.source.is_outside or is_old or not is_open:
        file.unlink()
