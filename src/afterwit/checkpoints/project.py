"""What the project's own git, if it has one, knows. This only reads."""

from __future__ import annotations

from bisect import bisect_left
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from afterwit.config.workspace import Workspace
from afterwit.system.errors import GitFailed


class Project:
    """Its files are read directly where that spares a hook a process."""

    def __init__(self, root: Path) -> None:
        self._root, self.git = root, Workspace(root).git
        self.git_dir = (
            _followed(root / ".git", root, "gitdir:")
            if (root / ".git").is_file()
            else root / ".git"
        )

    @property
    def branch(self) -> str:
        head = _text(self.git_dir / "HEAD")
        if head.endswith("/.invalid") and self.git:  # The refs are in a reftable.
            return self.git.branch()
        return head.removeprefix("ref: ") if head.startswith("ref: ") else ""

    @property
    def exclude_rules(self) -> str:
        """The store's git finds the global ignore file by itself, but not one that is set for this repository."""
        named = ""
        with suppress(GitFailed):
            named = self.git.ask("config", "--path", "core.excludesFile") if self.git else ""
        common = _followed(self.git_dir / "commondir", self.git_dir)
        return f"{_text(self._root / named)}\n{_text(common / 'info/exclude')}".strip("\n")

    def commit_at(self, ref: str) -> str:
        with suppress(GitFailed):
            return self.git.resolve(ref) if self.git else ""
        return ""

    def tracks(self, path: str) -> bool:
        """That file, or one in that folder."""
        tracked = self.tracked
        at, below = bisect_left(tracked, path), bisect_left(tracked, f"{path}/")
        return tracked[at : at + 1] == [path] or (
            below < len(tracked) and tracked[below].startswith(f"{path}/")
        )

    @cached_property
    def tracked(self) -> list[str]:
        with suppress(
            GitFailed
        ):  # A turn that broke the repository is the one most in need of undoing.
            return sorted(self.git.paths("ls-files", "-z")) if self.git else []
        return []


def _followed(pointer: Path, start: Path, prefix: str = "") -> Path:
    return start / _text(pointer).removeprefix(prefix).strip()


def _text(path: Path) -> str:
    return path.read_text("utf-8", "surrogateescape").rstrip("\r\n") if path.is_file() else ""
