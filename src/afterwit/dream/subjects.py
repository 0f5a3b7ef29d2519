"""What one task is about: a project with its sessions, and the notes that it is told."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.memory.read.view import View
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
    def view(self, settings: Settings) -> Iterator[View]:
        """Its own notes and the global ones. Other people's drives go to no model."""
        with closing(View(settings, self.project)) as view:
            own = {file.location for file in view.reachable}
            yield view.narrowed(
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
    with closing(View(settings, None)) as view:
        for workspace in sorted(
            {file.location.scope.workspace for file in view.files_in(settings.drive)} - {""}
        ):
            subjects.setdefault(workspace, Subject(None, workspace=workspace))
    return [*subjects.values()]
