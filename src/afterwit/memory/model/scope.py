"""Which project a file of the drive belongs to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from afterwit.config.workspace import Workspace, normalise_remote

_COMMIT_PREFIX = "commit:"


class Scope(NamedTuple):
    """`workspace` is never rewritten, because ids are made from it. The rest is what the project is known by now."""

    workspace: str = ""
    remote: str = ""
    commit: str = ""
    folder: str = ""

    @classmethod
    def read(cls, front_matter: Mapping[str, str]) -> Scope:
        if not (workspace := front_matter.get("workspace", "")):
            return GLOBAL
        known = {
            **_implied_by(workspace),
            **{key: value for key, value in front_matter.items() if value},
        }
        return cls(
            workspace,
            _remote(known.get("remote", "")),
            known.get("commit", ""),
            known.get("folder", ""),
        )

    @classmethod
    def of(cls, project: Workspace) -> Scope:
        if project.remote:
            return cls(project.remote, remote=project.remote)
        folder, commit = str(project.main_folder), project.root_commit
        return cls(_COMMIT_PREFIX + commit if commit else folder, commit=commit, folder=folder)

    @property
    def front_matter(self) -> dict[str, str]:
        implied = _implied_by(self.workspace)
        return {
            key: value
            for key, value in self._asdict().items()
            if value and value != implied.get(key)
        }

    @property
    def name(self) -> str:
        return re.split(r"[/\\]", (self.remote or self.folder or self.workspace).rstrip("/\\"))[-1]

    def kept_up_with(self, project: Workspace) -> Scope | None:
        """This scope with the names that its project has gained. None for a fork, which may read but not claim it."""
        if self.remote:
            return self
        if not project.remote:
            return self._replace(commit=project.root_commit or self.commit)
        if self.folder and not self._is_at(project) and Path(self.folder).exists():
            return None
        return self._replace(remote=project.remote)

    def _is_at(self, project: Workspace) -> bool:
        return bool(self.folder) and Path(self.folder).expanduser() in (
            project.root,
            project.main_folder,
        )

    def _belongs_to(self, project: Workspace, commits_held: set[str]) -> bool:
        if self.remote:
            return self.remote == project.remote
        if self.commit and self.commit not in commits_held:
            return False
        if self._is_at(project):  # Even when the first commit has been amended since.
            return True
        if not self.commit or self.commit != project.root_commit:
            return False
        # The first folder may have gained a remote that no write has recorded yet.
        return not self.folder or Workspace(Path(self.folder)).remote in ("", project.remote)


GLOBAL = Scope()


def in_reach(project: Workspace | None, scopes: Iterable[Scope]) -> set[Scope]:
    """The global scope, and those of `scopes` that are this project's."""
    candidates = set(scopes) - {GLOBAL}
    if not project or not candidates:
        return {GLOBAL}
    unclaimed = {
        scope.commit
        for scope in candidates
        if not scope.remote and re.fullmatch("[0-9a-f]+", scope.commit)
    }
    held = project.commits_present(unclaimed)
    return {GLOBAL, *(scope for scope in candidates if scope._belongs_to(project, held))}


def _implied_by(workspace: str) -> dict[str, str]:
    if workspace.startswith(_COMMIT_PREFIX):
        return {"commit": workspace.removeprefix(_COMMIT_PREFIX)}
    if re.match(r"[/~\\]|[A-Za-z]:[/\\]", workspace):
        return {"folder": workspace}
    return {"remote": _remote(workspace)}


def _remote(written: str) -> str:
    return normalise_remote(written) or written.lower().rstrip("/").removesuffix(".git")
