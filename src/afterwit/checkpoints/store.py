"""A project's private store: its folder, its lock, and the small files beside its git objects."""

from __future__ import annotations

import hashlib
import json
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from afterwit.checkpoints import object_ids
from afterwit.checkpoints.objects import Objects
from afterwit.checkpoints.paths import store_folder
from afterwit.config.settings import Settings
from afterwit.system import files
from afterwit.system.errors import BadState, Declined
from afterwit.system.git import DEFAULT_AUTHOR, DEFAULT_EMAIL, Git
from afterwit.system.locking import locked

# Whatever the project and the user's own settings say, a snapshot is the bytes on the disk.
_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding !diff\n"
_CONFIG = f"""[core]
autocrlf = false
checkStat = default
fsyncMethod = batch
ignoreStat = false
looseCompression = 1
bigFileThreshold = 1024g
logAllRefUpdates = false
precomposeUnicode = false
protectNTFS = {os.name == "nt"}
quotePath = false
sparseCheckout = false
splitIndex = false
trustctime = true
untrackedCache = false
[diff]
orderFile = {os.devnull}
[gc]
auto = 0
"""
# On a Mac git would take `Button.tsx` for the `button.tsx` that it has in the index.
_EXACT_NAMES = "'core.ignorecase=false'"
_GIT_LOCK_FILES = ("*.lock", "scratch/*.lock", "refs/*.lock", "refs/turns/*.lock")


class Store:
    """The bare git repository, in afterwit's home, that holds the checkpoints of `root`."""

    def __init__(self, settings: Settings, root: Path) -> None:
        self.settings = settings
        self.root = root
        self.options = settings.checkpoints
        self.folder = store_folder(settings.home, root)
        self.index = self.folder / "index"
        self.inbox = self.folder / "inbox"
        git = Git(self.folder, {"GIT_DIR": str(self.folder), "GIT_CONFIG_PARAMETERS": _EXACT_NAMES})
        self.objects = Objects(git, scratch=self.folder / "scratch")
        self.was_interrupted = False  # Whether a killed git had left a lock behind.

    @property
    def git(self) -> Git:
        """The store's git, with the project as its work tree."""
        in_project = self.objects.git._replace(folder=self.root)
        return in_project.using(GIT_WORK_TREE=str(self.root), GIT_FLUSH="0")

    @property
    def git_for_rules(self) -> Git:
        """The same for asking what is ignored, where case counts as it does for the user's git."""
        return self.git.using(GIT_CONFIG_PARAMETERS="")

    def has_object(self, object_id: str) -> bool:
        """Return whether the store holds an object. None is ever packed."""
        return self._object_file(object_id).exists()

    def write_commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        """Store a commit, and return its id. `git commit-tree` would cost a hook a process each."""
        signature = f"{DEFAULT_AUTHOR} <{DEFAULT_EMAIL}> {int(time.time())} +0000"
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {signature}", f"committer {signature}", "", message]
        body = "\n".join(lines).encode()
        commit = object_ids.id_of(b"commit", body)
        stored = object_ids.header(b"commit", body) + body
        self._replace_file(self._object_file(commit), zlib.compress(stored))
        return commit

    def make_folder(self) -> None:
        """Make the store's folder, or raise `Declined` if this project gets no checkpoints."""
        if self.options.mode == "off":
            raise Declined(
                "Checkpoints are off. `afterwit config checkpoints.mode --unset` turns them on."
            )
        if self.root.is_relative_to(self.settings.home.resolve()):
            raise Declined(f"{self.root} is afterwit's own folder, so it gets no checkpoints.")
        for folder in (self.settings.home, self.folder.parent, self.folder, self.inbox):
            files.private_folder(folder)

    @contextmanager
    def locked(self, timeout: float) -> Iterator[None]:
        """Hold the store's lock, making the store first if there is none."""
        self.make_folder()
        with locked(self.folder / "lock", timeout) as lock:
            git_with_lock = self.objects.git._replace(lock=lock)
            self.objects = self.objects._replace(git=git_with_lock)
            self._remove_stale_git_locks()
            if not (self.folder / "project").exists():
                self._initialise()
            elif self.read("project") != str(self.root):  # The folder has been renamed.
                self.write("project", str(self.root))
            yield

    def write_record(self, data: object) -> str:
        """Store a value as JSON under a name that is made from its hash, and return that name."""
        text = json.dumps(data).encode()
        name = hashlib.sha256(text).hexdigest()[:20]
        file = self.folder / "records" / name
        if not file.exists():
            self._replace_file(file, text)
        return name

    def read_record(self, name: str) -> Any:
        """Return the value that `write_record` stored under this name."""
        data = self.read(f"records/{name}")
        if data is None:
            raise self.damaged(f"records/{name}")
        return data

    def read(self, name: str) -> Any:
        """Return the value in one of the store's JSON files, or None if there is no such file."""
        try:
            return json.loads((self.folder / name).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            raise self.damaged(name) from None

    def write(self, name: str, data: object) -> None:
        """Replace one of the store's JSON files atomically."""
        self._replace_file(self.folder / name, json.dumps(data).encode())

    def damaged(self, what: str) -> BadState:
        """Return the error to raise when a part of the store is damaged."""
        return BadState(
            f"The checkpoints in {self.folder} are damaged ({what}), and have been left alone. "
            "Move that folder aside to start afresh."
        )

    def _object_file(self, object_id: str) -> Path:
        return self.folder / "objects" / object_id[:2] / object_id[2:]

    def _replace_file(self, file: Path, contents: bytes) -> None:
        files.replace(file, contents, scratch=self.objects.scratch / "next")

    def _remove_stale_git_locks(self) -> None:
        """Remove git's own lock files.

        Every git of ours inherits the store's lock, so once we hold that, these have no holder.
        """
        for pattern in _GIT_LOCK_FILES:
            for stale in list(self.folder.glob(pattern)):
                stale.unlink()
                self.was_interrupted = True

    def _initialise(self) -> None:
        Git(self.folder).run(
            "init", "--quiet", "--bare", "--template=", "--object-format=sha1", "."
        )
        for name in ("info", "records", "scratch"):
            (self.folder / name).mkdir(exist_ok=True)
        (self.folder / "info/attributes").write_text(_ATTRIBUTES)
        with (self.folder / "config").open("a") as config:
            config.write(_CONFIG)
        self.write("project", str(self.root))
