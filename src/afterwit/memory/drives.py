"""Naming remotes, mounting other people's drives, and syncing them all."""

from __future__ import annotations

import re
from contextlib import closing, suppress
from typing import NamedTuple

from afterwit.memory.model.screening import path_reasons
from afterwit.memory.policy import Restricted
from afterwit.memory.read.view import View
from afterwit.memory.reader import Reader
from afterwit.memory.storage import drive, mounts, sources, transport
from afterwit.memory.storage.mounts import RemoteLink
from afterwit.memory.storage.remote_sync import exchange
from afterwit.memory.write import purge
from afterwit.screen.masking import mask
from afterwit.system import files
from afterwit.system.errors import (
    AfterwitError,
    BadDrive,
    BadInput,
    as_afterwit_error,
)
from afterwit.system.git import Git
from afterwit.system.windows_names import is_possible_on_windows

_LAST_FAILURE = f"{sources.WORK_FOLDER}/sync-failure"
_RESERVED = ("drive", "project")


class DriveStatus(NamedTuple):
    name: str
    path: str
    url: str = ""
    writable: bool = True
    revision: str = ""
    unpushed: int = 0
    error: str = ""  # Of the last sync.


class Drives:
    """One's own drive and the mounted ones. `purged` collects the tombstones that syncs bring."""

    def __init__(self, memory: Reader) -> None:
        self._memory = memory
        self._home = memory.settings.home
        self._root = memory.settings.drive
        self.purged: set[str] = set()

    def listing(self) -> list[DriveStatus]:
        own = RemoteLink.of(self._root) or RemoteLink(self._root, "")
        mounted = [link for link in self._links() if link.owner]
        return [_status(link) for link in (own, *mounted)]

    def writable_mounts(self) -> list[str]:
        return [link.owner for link in mounts.mounted(self._home) if link.is_writable]

    def name_remote(self, url: str) -> DriveStatus:
        self._memory.require(Restricted.CHANGE_A_REMOTE)
        return _status(_connected(RemoteLink(self._root, transport.checked_url(url))))

    def forget_remote(self) -> DriveStatus:
        self._memory.require(Restricted.CHANGE_A_REMOTE)
        link = RemoteLink.of(self._root)
        if link:
            link.forget()
        return self.listing()[0]

    def clone(self, url: str) -> DriveStatus:
        self._memory.require(Restricted.CHANGE_A_REMOTE)
        if self._root.exists() and any(self._root.iterdir()):
            raise BadDrive(
                f"{self._root} is not empty. To join it with that drive, use "
                "`afterwit drive remote URL`."
            )
        return self._cloned(RemoteLink(self._root, transport.checked_url(url)))

    def mount(self, name: str, url: str, *, is_writable: bool) -> DriveStatus:
        self._memory.require(Restricted.CHANGE_A_REMOTE)
        name = name.strip().lower()
        if (
            not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name)
            or name in _RESERVED
            or not is_possible_on_windows(name)
            or path_reasons(name)
        ):
            raise BadInput(
                f"{name!r} cannot name a drive. Use up to 40 letters, digits and dashes, "
                "such as `team`."
            )
        link = RemoteLink(
            mounts.folder(self._home) / name, transport.checked_url(url), is_writable, name
        )
        present = RemoteLink.of(link.root, name)
        if not present:
            files.private_folder(self._home, link.root.parent.name)
            return self._cloned(link)
        if present.url != link.url:
            raise BadInput(
                f"{name} is mounted from {present.url}. Unmount it first, or choose another name."
            )
        if not is_writable:
            _refuse_unpushed(present)
        link.save()
        return _status(link)

    def unmount(self, name: str) -> DriveStatus:
        self._memory.require(Restricted.CHANGE_A_REMOTE)
        link = mounts.named(self._home, name)
        status = _status(link)
        aside = link.root.with_name(f".{link.owner}")
        with drive.change(link.root):
            _refuse_unpushed(link)
            files.move(link.root, aside)
        files.remove_tree(aside)
        with closing(View(self._memory.settings, None)) as view:
            view.index.forget(link.root)
        return status

    def sync_each(self, *, only_own: bool = False) -> list[AfterwitError]:
        """Sync the drives that have a remote, and return the failures."""
        links = [link for link in self._links() if not (only_own and link.owner)]
        return list(filter(None, map(self._try_exchange, links)))

    def _try_exchange(self, link: RemoteLink) -> AfterwitError | None:
        """Return the failure, if there is one, and keep it for the listing."""
        try:
            exchange(link, self._on_purge)
        except (AfterwitError, OSError) as error:
            failure = as_afterwit_error(error)
            message = mask(str(failure)).encode(errors="replace")
            files.replace(link.root / _LAST_FAILURE, message, durable=False)
            return failure
        (link.root / _LAST_FAILURE).unlink(missing_ok=True)
        return None

    def _on_purge(self, link: RemoteLink, tombstones: set[str]) -> None:
        """Clear what else has a purged text. A colleague's purge has no say over our own holds."""
        own = set() if link.owner else tombstones
        self.purged |= own
        with closing(View(self._memory.settings, self._memory.project)) as view:
            purge.erase_in_project_notes(view, own)
            purge.erase_holds_and_caches(view, own)

    def _cloned(self, link: RemoteLink) -> DriveStatus:
        """Clone a drive beside its place and then move it, so that a kill leaves no half of one."""
        beside = link.root.with_name(f".{link.root.name}.cloning")
        files.remove_tree(beside)
        try:
            exchange(_connected(link._replace(root=beside, is_writable=False)), self._on_purge)
            link._replace(root=beside).save()
            with suppress(FileNotFoundError):
                link.root.rmdir()
            files.move(beside, link.root)
        finally:
            files.remove_tree(beside)
        return _status(link)

    def _links(self) -> list[RemoteLink]:
        return mounts.linked(self._home, self._root)


def _connected(link: RemoteLink) -> RemoteLink:
    """Record a drive's remote. It also becomes `origin`, unless the user has one of their own."""
    with drive.change(link.root) as change:
        git = change.git
        git.run("config", "core.symlinks", "false")  # A link that arrives is then a plain file.
        before = RemoteLink.of(link.root)
        origin = git.text_or_empty("config", "remote.origin.url")
        if not origin or (before and origin == before.url):
            refspec = "+refs/heads/*:refs/remotes/origin/*"
            git.run("config", "remote.origin.url", link.url)
            git.run("config", "--replace-all", "remote.origin.fetch", refspec)
        if before and before.url != link.url:
            git.run("update-ref", "-d", transport.REMOTE_REF)
        link.save()
    return link


def _status(link: RemoteLink) -> DriveStatus:
    status = DriveStatus(link.owner or "drive", str(link.root), link.url, link.is_writable)
    if not (link.root / ".git" / "HEAD").exists():
        return status
    git = Git(link.root)
    head = git.head()
    status = status._replace(revision=head)
    if head and link.url:
        seen = git.resolve(transport.REMOTE_REF)
        unpushed = git.text("rev-list", "--count", f"{seen}..{head}" if seen else head)
        status = status._replace(unpushed=int(unpushed))
    failure = link.root / _LAST_FAILURE
    if link.url and failure.exists():
        status = status._replace(error=failure.read_text("utf-8"))
    return status


def _refuse_unpushed(link: RemoteLink) -> None:
    if link.is_writable and (_status(link).unpushed or Git(link.root).uncommitted()):
        raise BadDrive(
            f"{link.owner} has changes that its remote lacks. Run `afterwit sync` first, "
            f"or delete {link.root}."
        )
