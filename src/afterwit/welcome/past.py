"""The sessions that this machine has had."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from afterwit.config.settings import Settings
from afterwit.config.workspace import Workspace
from afterwit.history import upkeep
from afterwit.history.past_sessions import PastSession


class Past(NamedTuple):
    """The sessions of all projects that are not excluded. Only their first rows are read."""

    by_host: Counter[str]
    project_count: int
    roots: Sequence[Path]  # Of this project, and of each clone or worktree that has sessions.
    here: Sequence[PastSession]  # This project's, newest first.

    @classmethod
    def find(cls, settings: Settings, project: Workspace | None) -> Past:
        groups = upkeep.by_project(settings, project)
        _, here = groups[0]
        sessions = [session for _, found in groups for session in found]
        projects = [project, *(session.project for session in sessions)]
        return cls(
            by_host=Counter(session.transcript.host for session in sessions),
            project_count=sum(1 for each, found in groups if each and found),
            roots=list(dict.fromkeys(each.root for each in projects if each)),
            here=here,
        )
