"""Which project a file of the drive belongs to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import Workspace, normalise_remote

_COMMIT_PREFIX = "commit:"


class Scope(NamedTuple):
    """The project that a file's notes are about. It is empty for notes about every project.

    `workspace` is never rewritten, because ids are made from it. The other fields are what the
    project is known by at present.
    """

    workspace: str = ""
    remote: str = ""
    commit: str = ""  # The project's first commit.
    folder: str = ""

    @classmethod
    def read(cls, front_matter: Mapping[str, str]) -> Scope:
        """Return the scope that a file's front matter states."""
        workspace = front_matter.get("workspace", "")
        if not workspace:
            return GLOBAL
        stated = {key: value for key, value in front_matter.items() if value}
        fields = _implied_by(workspace) | stated
        return cls(
            workspace,
            remote=_normal_remote(fields.get("remote", "")),
            commit=fields.get("commit", ""),
            folder=fields.get("folder", ""),
        )

    @classmethod
    def of(cls, project: Workspace) -> Scope:
        """Return a new scope for a project, named by its remote, first commit or folder."""
        if project.remote:
            return cls(project.remote, remote=project.remote)
        folder = str(project.main_folder)
        commit = project.root_commit
        workspace = _COMMIT_PREFIX + commit if commit else folder
        return cls(workspace, commit=commit, folder=folder)

    @property
    def front_matter(self) -> dict[str, str]:
        """The fields to write in a file, without those that the workspace implies."""
        implied = _implied_by(self.workspace)
        return {
            key: value
            for key, value in self._asdict().items()
            if value and value != implied.get(key)
        }

    @property
    def name(self) -> str:
        """The project's short name: the last part of its remote or folder."""
        address = self.remote or self.folder or self.workspace
        return re.split(r"[/\\]", address.rstrip("/\\"))[-1]

    def kept_up_with(self, project: Workspace) -> Scope | None:
        """Return this scope with the remote or first commit that its project has gained.

        Returns None for a fork, which may read the scope's notes but not claim them.
        """
        if self.remote:
            return self
        if not project.remote:
            return self._replace(commit=project.root_commit or self.commit)
        if self.folder and not self._is_at(project) and Path(self.folder).exists():
            return None
        return self._replace(remote=project.remote)

    def _is_at(self, project: Workspace) -> bool:
        """Return whether this scope's folder is the project's."""
        if not self.folder:
            return False
        return Path(self.folder).expanduser() in (project.root, project.main_folder)

    def _belongs_to(self, project: Workspace, project_commits: set[str]) -> bool:
        if self.remote:
            return self.remote == project.remote
        if self.commit and self.commit not in project_commits:
            return False
        if self._is_at(project):  # Even when the first commit has been amended since.
            return True
        if not self.commit or self.commit != project.root_commit:
            return False
        # The first folder may have gained a remote that no write has recorded yet.
        return not self.folder or Workspace(Path(self.folder)).remote in ("", project.remote)


GLOBAL = Scope()


def in_reach(project: Workspace | None, scopes: Iterable[Scope]) -> set[Scope]:
    """Return the global scope, and those of `scopes` that are this project's."""
    candidates = set(scopes) - {GLOBAL}
    if not project or not candidates:
        return {GLOBAL}
    first_commits = {
        scope.commit
        for scope in candidates
        if not scope.remote and re.fullmatch("[0-9a-f]+", scope.commit)
    }
    project_commits = project.commits_present(first_commits)
    own = {scope for scope in candidates if scope._belongs_to(project, project_commits)}
    return {GLOBAL} | own


def _implied_by(workspace: str) -> dict[str, str]:
    """Return the field that a workspace's name stands for: a commit, a folder or a remote."""
    if workspace.startswith(_COMMIT_PREFIX):
        return {"commit": workspace.removeprefix(_COMMIT_PREFIX)}
    if re.match(r"[/~\\]|[A-Za-z]:[/\\]", workspace):
        return {"folder": workspace}
    return {"remote": _normal_remote(workspace)}


def _normal_remote(written: str) -> str:
    return normalise_remote(written) or written.lower().rstrip("/").removesuffix(".git")
