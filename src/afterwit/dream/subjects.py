"""What one task is about: a project with its sessions, and the notes that it is told."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.model.actor import USER
from afterwit.memory.reader import Reader
from afterwit.memory.snapshot import Snapshot
from afterwit.provenance import past_sessions
from afterwit.provenance.past_sessions import PastSession, identity


class Subject(NamedTuple):
    """A project that is not on this machine is known only by the `workspace` of its notes."""

    project: Workspace | None
    sessions: Sequence[PastSession] = ()
    workspace: str = ""

    @property
    def key(self) -> str:
        return self.workspace or identity(self.project)

    @contextmanager
    def snapshot(self, settings: Settings) -> Iterator[Snapshot]:
        """Its own notes and the global ones. Other people's drives go to no model."""
        with Reader(settings, self.project, USER).snapshot() as snapshot:
            own = {file.location for file in snapshot.reachable}
            yield snapshot.narrowed(
                lambda place: (
                    not place.owner and (place in own or place.scope.workspace == self.workspace)
                )
            )


def of_project(settings: Settings, project: Workspace | None) -> Subject:
    return Subject(project, past_sessions.of_project(settings.home, project))


def every(
    settings: Settings, here: Workspace | None, sessions: Sequence[PastSession]
) -> list[Subject]:
    """The project with the latest session first."""
    by_project = defaultdict(list)
    for session in sessions:
        by_project[identity(session.project)].append(session)
    subjects = {key: Subject(own[0].project, own) for key, own in by_project.items()}
    subjects.setdefault(identity(here), Subject(here))
    with Reader(settings, None, USER).snapshot() as snapshot:
        for workspace in sorted(
            {file.location.scope.workspace for file in snapshot.drive_files} - {""}
        ):
            subjects.setdefault(workspace, Subject(None, workspace=workspace))
    return [*subjects.values()]
