"""The project that a file of the drive names. `storage/membership.py` matches that to a folder."""

import re
from collections.abc import Mapping, Sequence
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
    def read(cls, front_matter: Mapping[str, str]) -> "Scope":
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
    def of(cls, project: Workspace) -> "Scope":
        """Return a new scope for a project, named by its remote, first commit or folder."""
        if project.remote:
            return cls(project.remote, remote=project.remote)
        folder = str(project.repository_folder)
        commit = project.root_commit
        workspace = _COMMIT_PREFIX + commit if commit else folder
        return cls(workspace, commit=commit, folder=folder)

    def renamed(self, suffix: str) -> "Scope":
        """Return this scope under another `workspace`, since its own is another project's."""
        return self._replace(workspace=f"{self.workspace}#{suffix}")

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


GLOBAL = Scope()


def _implied_by(workspace: str) -> dict[str, str]:
    """Return the field that a workspace's name stands for: a commit, a folder or a remote."""
    workspace = re.sub("#[0-9a-f]{8}$", "", workspace)
    if workspace.startswith(_COMMIT_PREFIX):
        return {"commit": workspace.removeprefix(_COMMIT_PREFIX)}
    if re.match(r"[/~\\]|[A-Za-z]:[/\\]", workspace):
        return {"folder": workspace}
    return {"remote": _normal_remote(workspace)}


def _normal_remote(written: str) -> str:
    return normalise_remote(written) or written.lower().rstrip("/").removesuffix(".git")


def question_about(doubtful: Sequence[Scope], *, naming: bool) -> str:
    """Return what to tell the user of notes that may be this project's. Empty if there are none."""
    if not doubtful:
        return ""
    if not naming or len({scope.workspace for scope in doubtful}) > 1:
        return "Some notes may be this project's, and are left out. See `afterwit project`."
    scope = doubtful[0]
    return (
        f"The notes of {scope.remote or scope.folder or scope.workspace} may be this project's, "
        f'and are left out. If they are, run `afterwit project --link "{scope.workspace}"`; '
        "if not, `afterwit project --apart`."
    )
