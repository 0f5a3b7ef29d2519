"""What the project's own git, if it has one, knows. This only reads."""

from __future__ import annotations

import os
from bisect import bisect_left
from functools import cached_property
from pathlib import Path

from afterwit.config.workspace import Workspace
from afterwit.system.errors import GitFailed


class Project:
    """The project's repository. Git's files are read directly where that spares a process."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.git = Workspace(root).git
        self.git_dir = root / ".git"
        if self.git_dir.is_file():  # A linked work tree or a submodule.
            self.git_dir = root / _read_text(self.git_dir).removeprefix("gitdir:").strip()

    @property
    def branch(self) -> str:
        """The full name of the branch that is checked out, or "" if there is none."""
        head = _read_text(self.git_dir / "HEAD")
        if head.endswith("/.invalid") and self.git:  # The refs are in a reftable.
            return self.git.branch()
        if head.startswith("ref: "):
            return head.removeprefix("ref: ")
        return ""

    @property
    def common_dir(self) -> Path:
        """The git folder that all work trees of the repository share."""
        return self.git_dir / _read_text(self.git_dir / "commondir").strip()

    @property
    def tip(self) -> str:
        """The commit that is checked out, or "" if there is none."""
        if not self.git:
            return ""
        branch = self.branch
        loose = _read_text(self.common_dir / branch if branch else self.git_dir / "HEAD")
        if loose.isalnum():
            return loose
        return self.commit_at("HEAD")

    @property
    def exclude_rules(self) -> str:
        """The ignore rules in `core.excludesFile` and `info/exclude`.

        The store's git finds the global ignore file by itself, but not one that is set for this
        repository.
        """
        configured_rules = _read_text(self._root / self._excludes_file())
        local_rules = _read_text(self.common_dir / "info/exclude")
        return f"{configured_rules}\n{local_rules}".strip("\n")

    def commit_at(self, ref: str) -> str:
        """Return the commit that a ref names, or "" if git cannot tell."""
        if not self.git:
            return ""
        try:
            return self.git.resolve(ref)
        except GitFailed:
            return ""

    def tracks(self, path: str) -> bool:
        """Return whether git tracks this file, or any file in this folder."""
        if self._first_tracked_from(path) == path:
            return True
        following = self._first_tracked_from(f"{path}/")
        return following is not None and following.startswith(f"{path}/")

    @cached_property
    def tracked(self) -> list[str]:
        """The files that git tracks, sorted."""
        if not self.git:
            return []
        try:
            return sorted(self.git.paths("ls-files", "-z"))
        except GitFailed:  # A turn that broke the repository is the one most in need of undoing.
            return []

    def _first_tracked_from(self, path: str) -> str | None:
        """Return the first tracked file that does not sort before `path`."""
        position = bisect_left(self.tracked, path)
        if position == len(self.tracked):
            return None
        return self.tracked[position]

    def _may_name_its_own_excludes_file(self) -> bool:
        """Return whether git has to be asked, which would cost each hook a process."""
        config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        own = (self.common_dir / "config", self.git_dir / "config.worktree")
        users = (Path.home() / ".gitconfig", config_home / "git" / "config")
        own_text = "".join(map(_read_text, own)).lower()
        users_text = "".join(map(_read_text, users)).lower()
        return "excludesfile" in own_text or "[include" in own_text + users_text

    def _excludes_file(self) -> str:
        if not (self.git and self._may_name_its_own_excludes_file()):
            return ""
        try:
            return self.git.text_or_empty("config", "--path", "core.excludesFile")
        except GitFailed:
            return ""


def _read_text(path: Path) -> str:
    """Return a file's text without the line breaks at its end, or "" if it is no file."""
    if not path.is_file():
        return ""
    return path.read_text("utf-8", "surrogateescape").rstrip("\r\n")
