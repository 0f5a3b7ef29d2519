"""One project folder's private store: where it is, its lock, and the small files beside its git objects."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from afterwit.checkpoints.objects import Objects
from afterwit.checkpoints.paths import store_folder
from afterwit.config.settings import Settings
from afterwit.system import files
from afterwit.system.errors import BadState, Declined
from afterwit.system.git import Git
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
_LOCK_PLACES = ("", "scratch/", "refs/", "refs/turns/")


class Store:
    def __init__(self, settings: Settings, root: Path) -> None:
        self.settings, self.root, self.options = settings, root, settings.checkpoints
        self.folder = store_folder(settings.home, root)
        self.index = self.folder / "index"
        self.inbox = self.folder / "inbox"
        self.objects = Objects(
            Git(self.folder, {"GIT_DIR": str(self.folder)}), self.folder / "scratch"
        )
        self.was_interrupted = False

    @property
    def git(self) -> Git:
        """The store, with the project as its work tree."""
        return self.objects.git._replace(folder=self.root).using(
            GIT_WORK_TREE=str(self.root), GIT_FLUSH="0"
        )

    def make_folder(self) -> None:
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
        self.make_folder()
        with locked(self.folder / "lock", timeout) as lock:
            self.objects = self.objects._replace(git=self.objects.git._replace(lock=lock))
            # Every git of ours inherits that lock, so one of git's own that is still there has no holder.
            for stale in [
                path for place in _LOCK_PLACES for path in self.folder.glob(f"{place}*.lock")
            ]:
                stale.unlink()
                self.was_interrupted = True
            if not (self.folder / "project").exists():
                self._initialise()
            yield

    def record(self, data: object) -> str:
        """Keep a value under a name made from it."""
        text = json.dumps(data).encode()
        name = hashlib.sha256(text).hexdigest()[:20]
        if not (self.folder / "records" / name).exists():
            files.replace(
                self.folder / "records" / name, text, scratch=self.objects.scratch / "next"
            )
        return name

    def recorded(self, name: str) -> Any:
        if (data := self.read(f"records/{name}")) is None:
            raise self.damaged(f"records/{name}")
        return data

    def read(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            raise self.damaged(name) from None

    def write(self, name: str, data: object) -> None:
        files.replace(
            self.folder / name, json.dumps(data).encode(), scratch=self.objects.scratch / "next"
        )

    def damaged(self, what: str) -> BadState:
        return BadState(
            f"The checkpoints in {self.folder} are damaged ({what}), and have been left alone. "
            "Move that folder aside to start afresh."
        )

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
