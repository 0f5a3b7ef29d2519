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

SEEN = "refs/afterwit/remote"  # What the remote had at the last contact.
_SECONDS = 300.0
_HOW_TO_CONNECT = (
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
    branch: str
    tip: str  # Empty while it has no commit.


def checked_url(given: str) -> str:
    url = given.strip()
    if not url or url.startswith("-") or not url.isprintable() or re.match(r"\w+::", url):
        raise BadInput(
            "That is no address of a git repository. Give a URL, or the path of a bare repository."
        )
    if secret_kinds(url) or re.match(r"\w+://[^/@]*:[^/@]*@", url):
        raise BadInput(
            "The address holds a password or token. Leave that to git's credential helper, or use SSH."
        )
    return url if re.match(r"[^/\\]{2,}:", url) else str(Path(url).expanduser().resolve())


def fetch(link: RemoteLink) -> Remote:
    git = Git(link.root)
    listing = _run(link, "ls-remote", "--symref", "--", link.url, "HEAD", "refs/heads/*")
    heads = {
        name: tip
        for tip, name in re.findall(r"^([0-9a-f]+)\t(refs/heads/.*)", listing, re.MULTILINE)
    }
    preferred = [*re.findall(r"^ref: (\S+)\tHEAD", listing, re.MULTILINE), git.branch(), *heads]
    if not (branch := next((name for name in preferred if name in heads), "")):
        return Remote(preferred[0], "")
    if heads[branch] != git.resolve(SEEN):
        (link.root / ".git" / f"{SEEN}.lock").unlink(
            missing_ok=True
        )  # Only a sync writes it, and we hold its lock.
        _run(
            link,
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--",
            link.url,
            f"+{branch}:{SEEN}",
        )
    return Remote(branch, git.resolve(SEEN))


def push(link: RemoteLink, commit: str, branch: str) -> None:
    _run(
        link,
        "push",
        "--quiet",
        "--no-follow-tags",
        "--no-signed",
        "--",
        link.url,
        f"{commit}:{branch}",
    )
    (link.root / ".git" / f"{SEEN}.lock").unlink(missing_ok=True)
    Git(link.root).run("update-ref", SEEN, commit)


def _run(link: RemoteLink, *arguments: str) -> str:
    variables = {
        name: value for name, value in os.environ.items() if name.startswith(_HOW_TO_CONNECT)
    }
    settings = (word for setting in _SETTINGS for word in ("-c", setting))
    try:
        return Git(link.root, variables | _NO_PROMPTS, timeout=_SECONDS).text(*settings, *arguments)
    except GitFailed as error:
        cause = str(error).removeprefix(f"git failed in {link.root}: ")[:600]
        raise Unreachable(
            f"{link.url}: {cause} Nothing is lost; the next `afterwit sync` goes on from here."
        ) from None
