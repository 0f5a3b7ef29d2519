"""Which notes are this project's, and the user's word on those that may be."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from afterwit.memory import policy
from afterwit.memory.model.scope import GLOBAL, Scope
from afterwit.memory.policy import Restricted
from afterwit.memory.read.view import View
from afterwit.memory.reader import Reader
from afterwit.system.errors import BadInput, NoProject, NothingToDo


class ProjectStatus(NamedTuple):
    """The last two fields hold the `workspace` names of notes."""

    folder: str
    origin: str
    notes: Sequence[str]
    doubtful: Sequence[str]


class Projects:
    def __init__(self, memory: Reader) -> None:
        if not memory.project:
            raise NoProject("This folder is no project. Name one with --workspace.")
        self._memory = memory
        self._project = memory.project

    def status(self) -> ProjectStatus:
        with closing(View(self._memory.settings, self._project)) as view:
            own = sorted({scope.workspace for scope in view.scopes - {GLOBAL}})
            doubtful = sorted({scope.workspace for scope in view.doubtful_scopes()})
        if not policy.reaches_every_project(self._memory.actor):
            doubtful = ["(withheld)" for _ in doubtful]
        return ProjectStatus(str(self._project.main_folder), self._project.origin, own, doubtful)

    def link(self, name: str) -> ProjectStatus:
        """Have this project told the notes of that workspace, on this machine."""
        self._memory.require(Restricted.SETTLE_A_PROJECT)
        with closing(View(self._memory.settings, self._project)) as view:
            assert view.membership
            view.membership.link(_named(view, name))
        return self.status()

    def keep_apart(self, name: str = "") -> ProjectStatus:
        """Keep the notes of that workspace from this project; or with no name, all in doubt."""
        self._memory.require(Restricted.SETTLE_A_PROJECT)
        with closing(View(self._memory.settings, self._project)) as view:
            assert view.membership
            scopes = [_named(view, name)] if name else view.doubtful_scopes()
            if not scopes:
                raise NothingToDo("No notes are in doubt. Name those to keep from this project.")
            view.membership.keep_apart(scopes)
        return self.status()


def _named(view: View, name: str) -> Scope:
    """Return the one scope with this workspace, or else with this remote, folder or short name."""
    scopes = sorted(view.scopes_of_files() - {GLOBAL})
    found = {scope.workspace: scope for scope in scopes if scope.workspace == name} or {
        scope.workspace: scope
        for scope in scopes
        if name in (scope.remote, scope.folder, scope.name)
    }
    if len(found) != 1:
        known = ", ".join(dict.fromkeys(found or (scope.workspace for scope in scopes))) or "none"
        raise BadInput(f"{name!r} does not name one project's notes. Choose from: {known}.")
    return found.popitem()[1]
