"""Talking to a remote. Nothing here asks for a password, forces a push, or waits for ever."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from afterwit.memory.storage.mounts import RemoteLink
from afterwit.screen.masking import secret_kinds
from afterwit.system.errors import BadInput, GitFailed, Unreachable
from afterwit.system.git import Git

REMOTE_REF = "refs/afterwit/remote"  # What the remote had at the last contact.
_TIMEOUT_SECONDS = 300.0
_MAX_ERROR_LENGTH = 600
# The prefixes of the user's `GIT_*` variables that say how to connect, and so are passed on.
_CONNECTION_VARIABLES = (
    "GIT_SSH",
    "GIT_SSL_",
    "GIT_PROXY_",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
)
_NO_PROMPTS = {
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_SETTINGS = (
    "credential.interactive=false",
    "transfer.fsckObjects=true",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=30",
)


class Remote(NamedTuple):
    """The branch of a remote that the drive syncs with."""

    branch: str
    tip: str  # Empty while it has no commit.


def checked_url(given: str) -> str:
    """Return a remote's URL, or its absolute path. Raise `BadInput` if it is not safe to use."""
    url = given.strip()
    if not url or url.startswith("-") or not url.isprintable() or re.match(r"\w+::", url):
        raise BadInput(
            "That is no address of a git repository. Give a URL, or the path of a bare repository."
        )
    if secret_kinds(url) or re.match(r"\w+://[^/@]*:[^/@]*@", url):
        raise BadInput(
            "The address holds a password or token. "
            "Leave that to git's credential helper, or use SSH."
        )
    has_scheme_or_host = re.match(r"[^/\\]{2,}:", url)  # One letter would be a drive on Windows.
    if has_scheme_or_host:
        return url
    return str(Path(url).expanduser().resolve())


def fetch(link: RemoteLink) -> Remote:
    """Fetch the remote's branch into `REMOTE_REF`, and return it.

    That branch is the remote's default, or else the one with our branch's name, or else its first.
    """
    git = Git(link.root)
    listing = _run(link, "ls-remote", "--symref", "--", link.url, "HEAD", "refs/heads/*")
    tips_and_names = re.findall(r"^([0-9a-f]+)\t(refs/heads/.*)", listing, re.MULTILINE)
    tips = {name: tip for tip, name in tips_and_names}
    default_branch = re.findall(r"^ref: (\S+)\tHEAD", listing, re.MULTILINE)
    preferred = [*default_branch, git.branch(), *tips]
    branch = next((name for name in preferred if name in tips), "")
    if not branch:
        return Remote(preferred[0], "")
    if tips[branch] != git.resolve(REMOTE_REF):
        _unlock_remote_ref(link)
        options = ("--quiet", "--no-tags", "--no-recurse-submodules")
        _run(link, "fetch", *options, "--", link.url, f"+{branch}:{REMOTE_REF}")
    return Remote(branch, git.resolve(REMOTE_REF))


def push(link: RemoteLink, commit: str, branch: str) -> None:
    """Push a commit to a branch of the remote, and record it in `REMOTE_REF`."""
    options = ("--quiet", "--no-follow-tags", "--no-signed")
    _run(link, "push", *options, "--", link.url, f"{commit}:{branch}")
    _unlock_remote_ref(link)
    Git(link.root).run("update-ref", REMOTE_REF, commit)


def _unlock_remote_ref(link: RemoteLink) -> None:
    """Remove a leftover lock on `REMOTE_REF`. Only a sync writes it, and we hold its lock."""
    (link.root / ".git" / f"{REMOTE_REF}.lock").unlink(missing_ok=True)


def _run(link: RemoteLink, *arguments: str) -> str:
    """Run a git command that contacts the remote. Raise `Unreachable` if it fails."""
    variables = {
        name: value for name, value in os.environ.items() if name.startswith(_CONNECTION_VARIABLES)
    }
    options = []
    for setting in _SETTINGS:
        options += ["-c", setting]
    git = Git(link.root, variables | _NO_PROMPTS, timeout=_TIMEOUT_SECONDS)
    try:
        return git.text(*options, *arguments)
    except GitFailed as error:
        cause = str(error).removeprefix(f"git failed in {link.root}: ")[:_MAX_ERROR_LENGTH]
        raise Unreachable(
            f"{link.url}: {cause} Nothing is lost; the next `afterwit sync` goes on from here."
        ) from None
