"""What recent sessions should have remembered. It is only ever proposed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from afterwit import sessions
from afterwit.dream.plan import ADD, Operation
from afterwit.errors import AfterwitError
from afterwit.memory.actor import USER
from afterwit.memory.draft import Draft
from afterwit.memory.operations import Memory
from afterwit.provenance import extract, finding
from afterwit.settings import Settings
from afterwit.transcripts.transcript import Transcript
from afterwit.workspace import Workspace

_RECENT = 7 * 86_400
_MOST_SESSIONS = 30
_MOST_OF_ONE_SESSION = 200


class Sitting(NamedTuple):
    """A recent session."""

    transcript: Transcript
    project: Workspace | None
    seen: float


class Lessons(NamedTuple):
    project: Workspace | None
    drafts: Sequence[Draft]
    reason: str

    def proposed(self, settings: Settings, *, dry_run: bool) -> Iterator[Operation]:
        memory = Memory(settings, self.project, USER)
        entries = memory.propose(self.drafts, _MOST_OF_ONE_SESSION, approving=False, dry_run=dry_run)
        return (Operation(ADD, [entry], self.reason) for entry in entries)


def recent(settings: Settings) -> list[Sitting]:
    """Not those whose project is gone: their lessons would be taken for global ones."""
    known = (each for each in sessions.known(settings.home, _RECENT) if not each.root or Path(each.root).is_dir())
    found = ((finding.of_session(each), each) for each in known)
    return [
        Sitting(transcript, Workspace(Path(each.root)) if each.root else None, each.seen)
        for transcript, each in found
        if transcript
    ][:_MOST_SESSIONS]


def by_rules(sittings: Sequence[Sitting], since: float) -> Iterator[Lessons]:
    for sitting in (each for each in sittings if each.seen >= since):
        with suppress(AfterwitError, OSError):  # A transcript may go at any time.
            if drafts := extract.lessons_of(sitting.transcript):
                yield Lessons(sitting.project, drafts, "a session did not keep this lesson")
