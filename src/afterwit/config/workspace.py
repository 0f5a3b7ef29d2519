"""Which project this is."""

from __future__ import annotations

import hashlib
import json
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from afterwit.config import settings
from afterwit.system import files
from afterwit.system.errors import BadInput
from afterwit.system.git import Git

NOTES_NAME = "PROJECT_MEMORY.md"
MAX_FILES = 500_000
_ROOT_MARKERS = (".git", NOTES_NAME)  # What shows a folder to be a project, the strongest first.
_MAX_CLONE_DEPTH = 4  # How far a chain of local clones is followed to find a remote.


class Workspace:
    """A project's folder, and the names that it goes by.

    Each name costs a git call, so each is found on demand.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        dot_git = root / ".git"
        is_repository = dot_git.is_file() or (dot_git / "HEAD").exists()
        self.git = Git(root) if is_repository else None

    @classmethod
    def find(cls, start: str | Path | None = None) -> Workspace | None:
        """Return the project around `start`, or around the current folder.

        The home folder and `/` are not projects, so there it returns None.
        """
        folder = Path(start or ".").expanduser().resolve()
        if not folder.is_dir():
            raise BadInput(f"The workspace {folder} is not a folder. Give the path of the project.")
        home = Path.home().resolve()
        candidates = []
        for candidate in (folder, *folder.parents):
            if candidate in (home, candidate.parent):
                break
            candidates.append(candidate)
        for marker in _ROOT_MARKERS:
            for candidate in candidates:
                if (candidate / marker).exists():
                    return cls(candidate)
        return cls(folder) if candidates else None

    @property
    def is_marked(self) -> bool:
        """Whether the folder has a `.git` or project notes, and is not just any folder."""
        return any((self.root / marker).exists() for marker in _ROOT_MARKERS)

    @cached_property
    def main_folder(self) -> Path:
        """For a linked worktree, the main one, which outlives it. Otherwise the root."""
        if self.git and (self.root / ".git").is_file():
            common = (self.root / self.git.text("rev-parse", "--git-common-dir")).resolve()
            if common.name == ".git":
                return common.parent
        return self.root

    @cached_property
    def repository_folder(self) -> Path:
        """The folder that all its worktrees share: the main one, or else a bare repository."""
        if self.git and self.main_folder == self.root and (self.root / ".git").is_file():
            folders = self.git.text("rev-parse", "--git-dir", "--git-common-dir").splitlines()
            own, common = ((self.root / folder).resolve() for folder in folders)
            return self.root if own == common else common
        return self.main_folder

    @cached_property
    def origin(self) -> str:
        """What all worktrees and clones of a project share: its remote, or else a folder.

        A clone of a local repository has that repository's origin.
        """
        folder = self.repository_folder
        git = self.git
        for _ in range(_MAX_CLONE_DEPTH):
            urls = dict(_remote_urls(git)) if git else {}
            urls.pop("remote.upstream.url", None)  # That is what it was made from, and not itself.
            if not (git and urls):
                break
            url = urls.get("remote.origin.url") or next(iter(urls.values()))
            remote = normalise_remote(url)
            if remote:
                return remote
            folder = (git.folder / url.removeprefix("file://")).resolve()
            if (folder / "HEAD").exists():  # It is bare, or a `.git` folder.
                git = Git(folder)
                folder = folder.parent if folder.name == ".git" else folder
            else:
                source = Workspace(folder)
                git = source.git
                folder = source.repository_folder
        return str(folder)

    @property
    def remote(self) -> str:
        """The remote's address, such as `github.com/acme/shop`. Empty if there is none."""
        return "" if Path(self.origin).is_absolute() else self.origin

    @cached_property
    def upstream(self) -> str:
        """The address of the remote named `upstream`, which a fork has beside its own."""
        urls = _remote_urls(self.git) if self.git else {}
        return normalise_remote(urls.get("remote.upstream.url", ""))

    @cached_property
    def root_commit(self) -> str:
        """The first commit's id. This walks the whole history, so try `commits_present`."""
        if not self.git or not self.git.head():
            return ""
        return self.git.text("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")

    def commits_present(self, commits: set[str]) -> set[str]:
        """Return those of these commits that the repository holds."""
        if not self.git or not commits:
            return set()
        listing = self.git.text(
            "cat-file", "--batch-check=%(objectname)", stdin="\n".join(commits).encode()
        )
        return commits.intersection(listing.splitlines())

    @property
    def name(self) -> str:
        """The project's short name, such as `shop`."""
        return self.remote.rpartition("/")[2] or self.main_folder.name


def _remote_urls(git: Git) -> dict[str, str]:
    """Return the remotes' addresses without credentials, by their keys in git's config.

    Every hook and command asks, so the answer is cached by the config file's bytes. A file that
    includes others is not cached, since its own bytes do not decide the answer.
    """
    config = git.folder / ".git" / "config"
    text = config.read_bytes() if config.is_file() else b""
    is_cacheable = text and b"[include" not in text.lower()
    cache = settings.home() / "cache" / "remotes" / hashlib.sha256(text).hexdigest()[:32]
    if is_cacheable:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(cache.read_bytes()))
    urls = git.config(r"^remote\..*\.url$", "--local", "--includes")
    for key, url in urls.items():
        remote = normalise_remote(url)
        urls[key] = f"https://{remote}" if remote else url
    if is_cacheable and cache.parents[1].is_dir():
        with suppress(OSError):
            files.replace(cache, json.dumps(urls).encode(), durable=False)
    return urls


def inside(root: Path, *places: Path) -> list[str]:
    """Return those of the places that lie in the folder `root`, as paths from there."""
    resolved = [place.resolve() for place in places]
    return [place.relative_to(root).as_posix() for place in resolved if root in place.parents]


def normalise_remote(url: str) -> str:
    """Return one spelling for all the addresses of a repository, without credentials.

    It is empty for a local path.
    """
    address = _host_and_path(url.strip())
    without_query = re.split("[?#]", address)[0]
    return without_query.lower().rstrip("/").removesuffix(".git")


def _host_and_path(url: str) -> str:
    """Return `host/path` for a URL or an scp-style address. Empty for a local path."""
    scheme, separator, rest = url.partition("://")
    if separator:
        if scheme.lower() == "file":
            return ""
        without_user = rest.rpartition("@")[2]
        return re.sub(r"^([^/]*):\d+(?=/|$)", r"\1", without_user)  # Drops the port.
    scp_address = re.match(r"(?:[^/]*@)?([^/\\:]{2,}):(.*)", url)
    if not scp_address:
        return ""
    host, path = scp_address.groups()
    return f"{host}/{path.lstrip('/')}"
