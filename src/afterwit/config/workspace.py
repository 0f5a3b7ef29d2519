"""Which project this is."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path

from afterwit.system.errors import BadInput
from afterwit.system.git import Git

NOTES_NAME = "PROJECT_MEMORY.md"
MAX_FILES = 500_000
_MARKS = (".git", NOTES_NAME)
_MAX_HOPS = 4
_urls_by_config: dict[bytes, dict[str, str]] = {}


class Workspace:
    """A project's folder, and the names that it goes by. Each name costs a git call, so each is found on demand."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = (
            Git(root) if (root / ".git").is_file() or (root / ".git" / "HEAD").exists() else None
        )

    @classmethod
    def find(cls, start: str | Path | None = None) -> Workspace | None:
        """The project around `start` or the current folder. The home folder and `/` are none."""
        folder = Path(start or ".").expanduser().resolve()
        if not folder.is_dir():
            raise BadInput(f"The workspace {folder} is not a folder. Give the path of the project.")
        home = Path.home().resolve()
        candidates = []
        for candidate in (folder, *folder.parents):
            if candidate in (home, candidate.parent):
                break
            candidates.append(candidate)
        for mark in _MARKS:
            for candidate in candidates:
                if (candidate / mark).exists():
                    return cls(candidate)
        return cls(folder) if candidates else None

    @property
    def is_marked(self) -> bool:
        return any((self.root / mark).exists() for mark in _MARKS)

    @cached_property
    def main_folder(self) -> Path:
        """The folder that outlives this one, if this is a linked worktree."""
        if self.git and (self.root / ".git").is_file():
            common = (self.root / self.git.text("rev-parse", "--git-common-dir")).resolve()
            if common.name == ".git":
                return common.parent
        return self.root

    @cached_property
    def remote(self) -> str:
        """Such as `github.com/acme/shop`. A clone of a local repository has that repository's remote, if any."""
        git = self.git
        for _ in range(_MAX_HOPS):
            if not git or not (urls := _remote_urls(git)):
                break
            url = urls.get("remote.origin.url") or next(iter(urls.values()))
            if remote := normalise_remote(url):
                return remote
            source = (git.folder / url.removeprefix("file://")).resolve()
            git = Git(source) if (source / "HEAD").exists() else Workspace(source).git
        return ""

    @cached_property
    def root_commit(self) -> str:
        """This walks the whole history, so ask `has_commits` first."""
        if not self.git or not self.git.head():
            return ""
        return self.git.text("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")

    def has_commits(self, commits: set[str]) -> set[str]:
        """Those of these commits that the repository holds."""
        if not self.git or not commits:
            return set()
        listing = self.git.text(
            "cat-file", "--batch-check=%(objectname)", stdin="\n".join(commits).encode()
        )
        return commits.intersection(listing.splitlines())

    @property
    def identity(self) -> str:
        """The same for all worktrees and clones of one project."""
        return self.remote or str(self.main_folder)

    @property
    def name(self) -> str:
        return self.remote.rpartition("/")[2] or self.main_folder.name


def _remote_urls(git: Git) -> dict[str, str]:
    """A server asks at every call, so the answer is kept for as long as it can only have come from the same bytes."""
    config = git.folder / ".git" / "config"
    text = config.read_bytes() if config.is_file() else b""
    urls = _urls_by_config.get(text)
    if urls is None:
        urls = git.config(r"^remote\..*\.url$", "--local", "--includes")
        if text and b"[include" not in text.lower():
            _urls_by_config[text] = urls
    return urls


def inside(root: Path, *places: Path) -> list[str]:
    """Those of the places that lie in the folder `root`, as paths from there."""
    return [
        place.relative_to(root).as_posix()
        for place in map(Path.resolve, places)
        if root in place.parents
    ]


def normalise_remote(url: str) -> str:
    """One spelling for all the addresses of a repository, without credentials. Empty for a local path."""
    scheme, separator, rest = url.strip().partition("://")
    if separator and scheme.lower() != "file":
        address = re.sub(r"^([^/]*):\d+(?=/|$)", r"\1", rest.rpartition("@")[2])
    elif not separator and (scp := re.match(r"(?:[^/]*@)?([^/\\:]{2,}):(.*)", url.strip())):
        address = f"{scp[1]}/{scp[2].lstrip('/')}"
    else:
        return ""
    return re.split("[?#]", address)[0].lower().rstrip("/").removesuffix(".git")
