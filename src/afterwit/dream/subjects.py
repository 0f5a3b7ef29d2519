"""What one task is about: a project with its sessions, and the notes that it is told."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import past_sessions
from afterwit.history.past_sessions import PastSession, identity
from afterwit.memory.model.actor import USER
from afterwit.memory.model.location import Location
from afterwit.memory.reader import Reader
from afterwit.memory.snapshot import Snapshot


class Subject(NamedTuple):
    """A project and its sessions.

    A project that is not on this machine is known only by the `workspace` of its notes.
    """

    project: Workspace | None
    sessions: Sequence[PastSession] = ()
    workspace: str = ""

    @property
    def key(self) -> str:
        """The name under which its waiting task is stored."""
        return self.workspace or identity(self.project)

    @contextmanager
    def snapshot(self, settings: Settings) -> Iterator[Snapshot]:
        """Open a snapshot that reaches this project's notes and the global ones."""
        with Reader(settings, self.project, USER).snapshot() as snapshot:
            reachable = {file.location for file in snapshot.reachable}

            def is_included(location: Location) -> bool:
                if location.owner:  # Other people's drives go to no model.
                    return False
                return location in reachable or location.scope.workspace == self.workspace

            yield snapshot.narrowed(is_included)


def of_project(settings: Settings, project: Workspace | None) -> Subject:
    return Subject(project, past_sessions.of_project(settings.home, project))


def find_all(
    settings: Settings, current: Workspace | None, sessions: Sequence[PastSession]
) -> list[Subject]:
    """Return a subject for the current project, and for each that has sessions or notes.

    The project with the latest session comes first.
    """
    by_project = defaultdict(list)
    for session in sessions:
        by_project[identity(session.project)].append(session)
    subjects = {key: Subject(group[0].project, group) for key, group in by_project.items()}
    subjects.setdefault(identity(current), Subject(current))
    with Reader(settings, None, USER).snapshot() as snapshot:
        workspaces = {file.location.scope.workspace for file in snapshot.drive_files}
    for workspace in sorted(workspaces - {""}):
        subjects.setdefault(workspace, Subject(None, workspace=workspace))
    return list(subjects.values())
